#pragma once

#include "engine/plan/problem.h"
#include "engine/sampling/sampler.h"

namespace gnnscope {

/// One rank's share of a batch: some of its seeds or pairs, and all of the batch that those depend on. So the shares'
/// gradients add up to the batch's.
struct BatchShare {
    Batch batch;
    std::vector<NodeId> placesOfSeeds; ///< in the whole batch
    std::int64_t lossTerms = 0;        ///< of the whole batch
    /// False where the batch has fewer seeds than there are ranks. The rank then repeats another's, and adds nothing.
    bool counts = true;

    std::string packed() const;
    static BatchShare unpacked(const std::string& bytes);
};

/// Batch norm's statistics are those of the whole batch, so with it every share has all the nodes.
bool sharesHaveAllNodes(const Model& model);

/// Equal shares, in which seeds go to their owners as far as that allows.
std::vector<BatchShare> sharesOf(const Batch& batch, const Problem& whole, const Ownership& ownership);

} // namespace gnnscope
