#pragma once

#include "engine/ir/flow.h"

#include <span>

namespace gnnscope {

/// Merges formulas into their only readers where one instruction can do both, such as a product with its bias and its
/// ReLU. The numbers of `results` stay right, and what was merged is left without a reader.
void mergeFormulas(Flow& flow, std::span<const int> results, int firstBackward);

} // namespace gnnscope
