#pragma once

#include "engine/graph/graph.h"
#include "engine/model/model.h"

#include <memory>
#include <vector>

namespace gnnscope {

/// What a variant computed in one pass with dropout off, for the check.
struct Evidence {
    /// The variant's row for each of the file's, by Domain. Only that of the nodes is never empty; an empty one means
    /// the same order.
    std::array<std::vector<NodeId>, 4> positions;
    std::vector<const float*> values; ///< by operator; null where the variant never holds that value
    bool outputAlone = false;         ///< as from a framework, whose inner values cannot be seen

    // Only in training.
    std::vector<const float*> gradients; ///< likewise
    std::vector<const float*> parameterGradients;
    double loss = 0;

    std::shared_ptr<const void> owner; ///< keeps the arrays alive

    const std::vector<NodeId>& nodePositions() const { return positions.front(); }

    /// Within one of the arrays above.
    const float* rowIn(const float* held, const Operator& op, std::int64_t row) const
    {
        const std::vector<NodeId>& moved = positions.at(static_cast<std::size_t>(op.domain));
        return held + ((moved.empty() ? row : moved[row]) * op.width);
    }
};

} // namespace gnnscope
