#pragma once

#include "engine/kernels/interface/gpu.h"

#include <cuda_runtime.h>

namespace gnnscope::cuda {

/// Throws std::runtime_error, which says what was being done.
void check(cudaError_t status, const char* doing);

/// Everything runs on this one, so a buffer can be reused as soon as its last kernel has been launched. The default
/// stream could not be recorded. Copies on that one still wait for this.
cudaStream_t stream();

/// If there is no room, the error has the sizes.
void* allocateBytes(std::size_t bytes);
GpuMemory allocateOnDevice(std::size_t bytes);
std::shared_ptr<char> allocatePinned(std::size_t bytes);

void startUpload(void* to, const void* pinned, std::size_t bytes);

/// Room that kernels need during one call. It grows, and is kept for the next call.
class Scratch {
public:
    explicit Scratch(GpuAllocator allocator = allocateOnDevice) : m_allocate(std::move(allocator)) {}

    template <class Item>
    Item* reserve(std::int64_t count)
    {
        return static_cast<Item*>(reserveBytes(count * sizeof(Item)));
    }

    std::int64_t heldBytes() const { return static_cast<std::int64_t>(m_bytes); }

private:
    void* reserveBytes(std::size_t bytes);

    GpuAllocator m_allocate;
    GpuMemory m_memory;
    std::size_t m_bytes = 0;
};

} // namespace gnnscope::cuda
