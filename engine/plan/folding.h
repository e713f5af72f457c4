#pragma once

#include "engine/ir/folding.h"

namespace gnnscope {

struct FoldingMatch {
    Folding folding;
    int query = none;
    std::vector<int> parameters = std::vector<int>(Folding::ParameterCount, none);
    std::vector<int> inner; ///< the operators that it replaces, but for the sum
};

/// Whether operator `index` is sum(edge_softmax(score) * linear(z)), where the score is head_sum(target(q) *
/// linear(z)), perhaps scaled and through a leaky ReLU, and nothing else reads the steps between. With `takesApart`, z
/// is not stored either where it is a concatenation.
std::optional<FoldingMatch> matchFolding(const Model& model, const std::vector<std::vector<int>>& consumers, int index,
                                         bool takesApart);

} // namespace gnnscope
