#pragma once

#include "engine/backends/step_runner.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <functional>

namespace gnnscope {

/// A vector in the arena in scope, with the items converted to `Stored`.
template <class Stored, class Items>
at::Tensor toTensor(const Items& items)
{
    at::Tensor tensor = at::empty({std::ssize(items)}, c10::CppTypeToScalarType<Stored>::value);
    std::ranges::transform(items, tensor.data_ptr<Stored>(), [](auto item) { return static_cast<Stored>(item); });
    return tensor;
}

/// An operation whose backward pass we supply.
struct Differentiable {
    Tensors inputs; ///< may hold undefined ones
    /// Fills in what is kept for the backward pass, and freed right after it.
    std::function<at::Tensor(Tensors& saved)> forward;
    /// Returns a gradient for each input, undefined where none is needed.
    std::function<Tensors(const at::Tensor& gradient, const Tensors& saved)> backward;
};

/// Runs the forward pass, and records it for autograd.
at::Tensor runRecorded(const Differentiable& operation);

/// The gradients of the parameters, by autograd.
Tensors backpropagate(const Loss& loss, const Tensors& parameters);

} // namespace gnnscope
