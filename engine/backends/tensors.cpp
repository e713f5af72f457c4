#include "engine/backends/tensors.h"

#include "engine/backends/arena.h"

#include <ATen/ops/from_blob.h>

namespace gnnscope {

at::Tensor filledTensor(std::int64_t count, at::ScalarType type, const std::function<void(void*)>& fill)
{
    Arena* arena = Arena::inScope();
    const Place place = arena != nullptr ? arena->place() : Place::Host;
    const Arena::Scope staging(place == Place::Host ? arena : nullptr);
    at::Tensor filled = at::empty({count}, type);
    fill(filled.data_ptr());
    if (place == Place::Host) {
        return filled;
    }
    const Arena::Scope placed(arena);
    const at::Tensor tensor =
        at::empty({count}, filled.options().device(place == Place::TorchGpu ? at::kCUDA : at::kCPU));
    arena->wait();
    const Stopwatch stopwatch;
    if (place == Place::TorchGpu) {
        tensor.copy_(filled);
    } else {
        gpuModule().gpu->upload(tensor.data_ptr(), filled.data_ptr(), filled.nbytes());
    }
    arena->wait();
    arena->uploaded.milliseconds += stopwatch.milliseconds();
    arena->uploaded.bytes += static_cast<std::int64_t>(filled.nbytes());
    return tensor;
}

at::Tensor onHost(const at::Tensor& tensor)
{
    if (!Arena::isOnOwnGpu(tensor.storage().data())) {
        return tensor.cpu().contiguous();
    }
    const Arena::Scope host(nullptr);
    const at::Tensor copy = at::empty(tensor.sizes(), tensor.options());
    gpuModule().gpu->download(copy.data_ptr(), tensor.data_ptr(), copy.nbytes());
    return copy;
}

std::vector<float> copyOf(const at::Tensor& tensor)
{
    const at::Tensor here = onHost(tensor.detach());
    return {here.data_ptr<float>(), here.data_ptr<float>() + here.numel()};
}

void overwrite(const at::Tensor& tensor, std::span<const float> numbers)
{
    if (Arena::isOnOwnGpu(tensor.storage().data())) {
        gpuModule().gpu->upload(tensor.data_ptr(), numbers.data(), numbers.size_bytes());
    } else {
        tensor.detach().copy_(at::from_blob(const_cast<float*>(numbers.data()), tensor.sizes()));
    }
}

} // namespace gnnscope
