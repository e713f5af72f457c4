#pragma once

#include "engine/graph/graph.h"

#include <memory>
#include <vector>

namespace gnnscope {

/// What a variant computed in one pass with dropout off, for the check.
struct Evidence {
    std::vector<NodeId> positionOf;   ///< the variant's row for each node of the file
    std::vector<const float*> values; ///< by operator; null where the variant never holds that value

    // Only in training.
    std::vector<const float*> gradients; ///< likewise
    std::vector<const float*> parameterGradients;
    double loss = 0;

    std::shared_ptr<const void> owner; ///< keeps the arrays alive
};

} // namespace gnnscope
