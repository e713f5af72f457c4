#pragma once

#include "engine/backends/step_runner.h"

namespace gnnscope {

/// `forward`'s result, recorded for autograd with `backward` as the way from its gradient to the input's.
at::Tensor withBackward(const at::Tensor& input, const std::function<at::Tensor()>& forward,
                        std::function<at::Tensor(const at::Tensor&)> backward);

Tensors backpropagate(const at::Tensor& loss, const Tensors& parameters);

} // namespace gnnscope
