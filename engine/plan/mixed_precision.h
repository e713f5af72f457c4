#pragma once

#include "engine/plan/plan.h"

namespace gnnscope {

/// Keeps each value in bfloat16 where the step that gives it and all that read it have kernels for that. The output
/// stays float32.
void mixPrecision(Plan& plan, const Model& model, const Tuning& tuning, const DataFacts& facts);

} // namespace gnnscope
