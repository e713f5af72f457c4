#pragma once

#include "engine/backends/step_runner.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <functional>

namespace gnnscope {

// A tensor lies where the arena in scope puts it. On our own GPU back end libtorch takes it for the host's, so that
// either build of libtorch will do: it may count references and take views, but must never compute on it.

/// A vector, which `fill` writes in the host's memory.
at::Tensor filledTensor(std::int64_t count, at::ScalarType type, const std::function<void(void*)>& fill);

/// With the items converted to `Stored`.
template <class Stored, class Items>
at::Tensor toTensor(const Items& items)
{
    return filledTensor(std::ssize(items), c10::CppTypeToScalarType<Stored>::value, [&](void* start) {
        std::ranges::transform(items, static_cast<Stored*>(start), [](auto item) { return static_cast<Stored>(item); });
    });
}

template <class Item>
at::Tensor bytesToTensor(const std::vector<Item>& items)
{
    return filledTensor(std::ssize(items) * sizeof(Item), at::kByte,
                        [&](void* start) { std::ranges::copy(items, static_cast<Item*>(start)); });
}

/// Contiguous, and a copy only if it must be.
at::Tensor onHost(const at::Tensor& tensor);
std::vector<float> copyOf(const at::Tensor& tensor);
void overwrite(const at::Tensor& tensor, std::span<const float> numbers);

} // namespace gnnscope
