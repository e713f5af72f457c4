#pragma once

#include "engine/plan/plan.h"

namespace gnnscope {

/// Operators that one attention step can carry out, whoever wrote them.
struct AttentionMatch {
    Attention attention;
    double dropRate = 0;
    std::vector<int> inner; ///< besides the sum; nothing else reads them
    // Operators, as the step's inputs of the same names.
    int input = none;
    int other = none;
    int third = none;
    int weight = none; ///< a parameter
};

/// If operator `index` is the sum, over each node's edges, of a number for each head times the source's row.
std::optional<AttentionMatch> matchAttention(const Model& model, const std::vector<std::vector<int>>& consumers,
                                             int index);

} // namespace gnnscope
