#pragma once

#include "engine/ir/flow.h"

namespace gnnscope {

/// Appends the backward pass to the flow, as more formulas. `gradients` has an entry for each formula: the gradient
/// that arrives from outside, or none. Returns the same with the gradient of every formula that varies.
std::vector<int> differentiate(Flow& flow, std::vector<int> gradients);

} // namespace gnnscope
