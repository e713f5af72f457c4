#pragma once

#include "app/findings/estimates.h"
#include "app/findings/findings.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

// Each is defined in a file of rules/, and listed in allRules().
namespace gnnscope::rule {

std::optional<Advice> bandwidthBound(const Subject& subject);
std::optional<Advice> latencyBound(const Subject& subject);
std::optional<Advice> computeBound(const Subject& subject);
std::optional<Advice> threadImbalance(const Subject& subject);
std::optional<Advice> pageFaults(const Subject& subject);
std::optional<Advice> edgeTemporaries(const Subject& subject);
std::optional<Advice> workOnEdges(const Subject& subject);
std::optional<Advice> nodeTemporaries(const Subject& subject);
std::optional<Advice> storedActivations(const Subject& subject);
std::optional<Advice> overhead(const Subject& subject);
std::optional<Advice> tinyRelations(const Subject& subject);
std::optional<Advice> samplingBound(const Subject& subject);
std::optional<Advice> coldFeatureCache(const Subject& subject);
std::optional<Advice> transferBound(const Subject& subject);
std::optional<Advice> gpuIdle(const Subject& subject);
std::optional<Advice> poorCut(const Subject& subject);
std::optional<Advice> straggler(const Subject& subject);
std::optional<Advice> exposedWait(const Subject& subject);
std::optional<Advice> sparseTiles(const Subject& subject);
std::optional<Advice> temporalRedundancy(const Subject& subject);
std::optional<Advice> edgeList(const Subject& subject);
std::optional<Advice> repeatedNormalization(const Subject& subject);
std::optional<Advice> scatteredNeighbours(const Subject& subject);
std::optional<Advice> eagerEdgeOperators(const Subject& subject);
std::optional<Advice> fullPrecision(const Subject& subject);
std::optional<Advice> loaderBound(const Subject& subject);
std::optional<Advice> unfusedOptimizer(const Subject& subject);
std::optional<Advice> hostWaits(const Subject& subject);
std::optional<Advice> embeddingTables(const Subject& subject);
std::optional<Advice> dropoutMasks(const Subject& subject);
std::optional<Advice> denseProducts(const Subject& subject);
std::optional<Advice> elementwisePasses(const Subject& subject);
std::optional<Advice> wrongDirection(const Subject& subject);
std::optional<Advice> unpaidPreparation(const Subject& subject);
std::optional<Advice> noisyMachine(const Subject& subject);

} // namespace gnnscope::rule
