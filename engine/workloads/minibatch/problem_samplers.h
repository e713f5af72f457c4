#pragma once

#include "engine/plan/problem.h"
#include "engine/sampling/sampler.h"

#include <memory>

namespace gnnscope {

// The problem must outlive each sampler.

/// For training. Only a plain graph's nodes have a choice of `kind`.
std::unique_ptr<Sampler> samplerFor(const Problem& problem, SamplerKind kind);

/// The start of the first epoch's first batch. It is small, since the reference holds all its values.
Batch batchToCheck(const Sampler& sampler, std::uint64_t seed);

/// The whole graph would show a node its future, or would need far more memory than training does.
bool evaluatesInBatches(const Problem& problem);

/// Its seeds are all the nodes that have a label or a link to score.
std::unique_ptr<Sampler> evaluationSamplerFor(const Problem& problem);

} // namespace gnnscope
