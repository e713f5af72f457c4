#pragma once

#include "engine/bundles/bundle.h"
#include "engine/runtime/parameters.h"

namespace gnnscope {

// Checkpoints hold these names, so none may change.
GNNSCOPE_BUNDLED(TrainingSnapshot, weights, means, meanSquares, steps, draws)

} // namespace gnnscope
