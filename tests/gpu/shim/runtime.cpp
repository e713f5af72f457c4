// The device's memory and queue. An allocation starts as NaN and ends at a guard page, and outside launches and copies
// it cannot be touched at all. So a host that reads a device pointer crashes here as it would with a GPU.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace gnnscope::shim {
namespace {

struct Allocation {
    char* pages;
    std::size_t pageBytes; ///< without the guard
    std::size_t bytes;

    void open(bool accessible) const { mprotect(pages, pageBytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE); }
};

struct Device {
    std::size_t memoryBytes = std::size_t{1} << 32;
    std::size_t allocatedBytes = 0;
    std::map<const char*, Allocation> allocations;
    std::vector<std::function<void()>> queue;
    std::string fault;

    /// The one that holds all these bytes.
    const Allocation* find(const void* start, std::size_t bytes) const
    {
        const auto* first = static_cast<const char*>(start);
        auto found = allocations.upper_bound(first);
        if (found == allocations.begin()) {
            return nullptr;
        }
        --found;
        return first + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
    }

    void openAll(bool accessible) const
    {
        for (const auto& [start, allocation] : allocations) {
            allocation.open(accessible);
        }
    }
};

/// Never destroyed, like the GPU module that frees into it.
Device& device()
{
    static Device& only = *new Device;
    return only;
}

std::size_t pageSize()
{
    return sysconf(_SC_PAGESIZE);
}

} // namespace

void setMemoryBytes(std::size_t bytes)
{
    device().memoryBytes = bytes;
}

std::size_t allocatedBytes()
{
    return device().allocatedBytes;
}

std::size_t queuedLaunches()
{
    return device().queue.size();
}

void enqueue(std::function<void()> launch)
{
    device().queue.push_back(std::move(launch));
}

} // namespace gnnscope::shim

using gnnscope::shim::device;
using gnnscope::shim::pageSize;

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/)
{
    *properties = {.name = "host shim", .major = 8, .minor = 0, .multiProcessorCount = 2};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int /*length*/, int /*device*/)
{
    *text = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int /*device*/)
{
    return cudaSuccess;
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t status)
{
    return status == cudaErrorLaunchFailure ? device().fault.c_str()
                                            : "a pointer is on the wrong side, or out of bounds";
}

cudaError_t cudaMalloc(void** start, std::size_t bytes)
{
    if (device().allocatedBytes + bytes > device().memoryBytes) {
        return cudaErrorMemoryAllocation;
    }
    const std::size_t pageBytes = (bytes + pageSize() - 1) / pageSize() * pageSize();
    auto* pages =
        static_cast<char*>(mmap(nullptr, pageBytes + pageSize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    char* first = pages + ((pageBytes - bytes) / 16 * 16);
    const auto& allocation = device().allocations[first] = {pages, pageBytes, bytes};
    allocation.open(true);
    std::memset(pages, 0xff, pageBytes);
    allocation.open(false);
    device().allocatedBytes += bytes;
    *start = first;
    return cudaSuccess;
}

cudaError_t cudaFree(void* start)
{
    const cudaError_t status = cudaDeviceSynchronize();
    if (const auto freed = device().allocations.extract(static_cast<char*>(start))) {
        munmap(freed.mapped().pages, freed.mapped().pageBytes + pageSize());
        device().allocatedBytes -= freed.mapped().bytes;
    }
    return status;
}

cudaError_t cudaMallocHost(void** start, std::size_t bytes)
{
    *start = std::malloc(bytes);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void* start)
{
    std::free(start);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* all)
{
    *all = device().memoryBytes;
    *free = *all - device().allocatedBytes;
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind)
{
    const cudaError_t status = cudaDeviceSynchronize();
    const auto* allocation = device().find(kind == cudaMemcpyHostToDevice ? to : from, bytes);
    if (allocation == nullptr) {
        return cudaErrorInvalidValue;
    }
    allocation->open(true);
    std::memcpy(to, from, bytes);
    allocation->open(false);
    return status;
}

/// The host's side is read or written only when the queue runs, so a buffer that is reused too soon shows.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind)
{
    if (device().find(kind == cudaMemcpyHostToDevice ? to : from, bytes) == nullptr) {
        return cudaErrorInvalidValue;
    }
    gnnscope::shim::enqueue([=] { std::memcpy(to, from, bytes); });
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* start, int value, std::size_t bytes)
{
    if (device().find(start, bytes) == nullptr) {
        return cudaErrorInvalidValue;
    }
    gnnscope::shim::enqueue([=] { std::memset(start, value, bytes); });
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
    if (device().queue.empty()) {
        return cudaSuccess;
    }
    cudaError_t status = cudaSuccess;
    device().openAll(true);
    try {
        for (const std::function<void()>& launch : std::exchange(device().queue, {})) {
            launch();
        }
    } catch (const std::runtime_error& error) {
        device().fault = error.what();
        status = cudaErrorLaunchFailure;
    }
    device().openAll(false);
    return status;
}
