#pragma once

#include "engine/ir/model.h"
#include "engine/plan/objective.h"
#include "profiling/records.h"

namespace gnnscope {

/// For the data as it was read. Throws InputError.
LinkTask linkTaskFor(const Dataset& dataset, const Workload& workload);

/// Takes the validation and test links out of a plain graph, in both directions. Links are undirected.
Objective linkObjective(Dataset& dataset, std::uint64_t seed, const LinkTask& task = {});

/// Likewise for the links of those edge types of a flat typed graph, which keep their direction and relation. With
/// none, it takes all that are not the reverse of another. A held-out link's reverse goes too, whatever its type.
Objective typedLinkObjective(Dataset& flat, std::vector<int> edgeTypes, std::uint64_t seed, const LinkTask& task);

/// Replaces the unlinked pairs by new ones, none of which is an edge of the graph.
void redrawUnlinked(Pairs& pairs, const Dataset& dataset, const NegativeDraws& draws, std::uint64_t seed);

/// Appends the decoder's parameters to the model's, for rows as wide as its output.
void addDecoder(LinkTask& task, Model& model);

/// The graph without the edges that are marked.
Graph withoutEdges(const Graph& graph, const std::vector<bool>& dropped);

} // namespace gnnscope
