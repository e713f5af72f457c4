#pragma once

#include "engine/baselines/tensors.h"
#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// `forward`'s result, recorded for autograd with `backward` as the way from its gradient to the input's.
at::Tensor withBackward(const at::Tensor& input, const std::function<at::Tensor()>& forward,
                        std::function<at::Tensor(const at::Tensor&)> backward);

/// libtorch's. A parameter that the loss does not depend on gets zeros.
Autograd& torchAutograd();

} // namespace gnnscope
