#pragma once

#include "engine/runtime/step_runner.h"

#include <ATen/ops/empty.h>
#include <algorithm>

namespace gnnscope {

using Tensors = std::vector<at::Tensor>;

// Between a tensor and the Buffer that holds it. Autograd follows both ways, and nothing is copied.
const at::Tensor& tensorOf(const Buffer& buffer);
Buffer bufferOf(const at::Tensor& tensor);
Tensors tensorsOf(const Buffers& buffers);

/// A copy only if that device is a GPU.
at::Tensor onEnteredDevice(const at::Tensor& onHost);

/// A vector on the device that was entered, with the items converted to `Stored`.
template <class Stored, class Items>
at::Tensor toTensor(const Items& items)
{
    const at::Tensor tensor = at::empty({std::ssize(items)}, c10::CppTypeToScalarType<Stored>::value);
    std::ranges::transform(items, tensor.data_ptr<Stored>(), [](auto item) { return static_cast<Stored>(item); });
    return onEnteredDevice(tensor);
}

} // namespace gnnscope
