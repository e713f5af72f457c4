#pragma once

#include "engine/temporal/stream_plan.h"

namespace gnnscope {

struct FoldingMatch {
    Folding folding;
    std::vector<int> inner; ///< the operators that it replaces, but for the sum
};

/// Whether operator `index` is sum(edge_softmax(score) * linear(z)), where the score is head_sum(target(q) *
/// linear(z)), perhaps scaled and through a leaky ReLU, and nothing else reads the steps between. With `takesApart`, z
/// is not stored either where it is a concatenation.
std::optional<FoldingMatch> matchFolding(const Model& model, const std::vector<std::vector<int>>& consumers, int index,
                                         bool takesApart);

} // namespace gnnscope
