// The device's memory and queue. An allocation starts as NaN and ends at a guard page, and outside launches and copies
// it cannot be touched at all. So a host that reads a device pointer crashes here as it would with a GPU.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace gnnscope::shim {

/// All share the device's one queue.
struct Stream {};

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
    std::map<const char*, std::size_t> pinned;
    Stream stream;
    std::unique_ptr<std::vector<std::function<void()>>> capture;
    bool captureSpoiled = false; ///< by a call that a capture forbids

    bool isPinned(const void* start, std::size_t bytes) const
    {
        const auto* first = static_cast<const char*>(start);
        const auto after = pinned.upper_bound(first);
        return after != pinned.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
    }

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

bool enqueue(Stream* stream, std::function<void()> launch)
{
    if (device().capture && stream == nullptr) {
        device().captureSpoiled = true;
        return false;
    }
    (device().capture ? *device().capture : device().queue).push_back(std::move(launch));
    return true;
}

} // namespace gnnscope::shim

using gnnscope::shim::counts;
using gnnscope::shim::device;
using gnnscope::shim::enqueue;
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
    if (status == cudaErrorStreamCaptureUnsupported) {
        return "that is not permitted while a stream is being captured";
    }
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
    device().pinned[static_cast<char*>(*start)] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void* start)
{
    cudaDeviceSynchronize();
    device().pinned.erase(static_cast<char*>(start));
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
    counts.uploads += kind == cudaMemcpyHostToDevice ? 1 : 0;
    counts.downloadedBytes += kind == cudaMemcpyDeviceToHost ? bytes : 0;
    allocation->open(true);
    std::memcpy(to, from, bytes);
    allocation->open(false);
    return status;
}

/// The host's side is read or written only when the queue runs, so a buffer that is reused too soon shows.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    const bool goesUp = kind == cudaMemcpyHostToDevice;
    // From memory that is not pinned, a GPU's copy would wait.
    if (device().find(goesUp ? to : from, bytes) == nullptr || !device().isPinned(goesUp ? from : to, bytes)) {
        return cudaErrorInvalidValue;
    }
    counts.uploads += goesUp ? 1 : 0;
    return enqueue(stream, [=] { std::memcpy(to, from, bytes); }) ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaMemsetAsync(void* start, int value, std::size_t bytes, cudaStream_t stream)
{
    if (device().find(start, bytes) == nullptr) {
        return cudaErrorInvalidValue;
    }
    return enqueue(stream, [=] { std::memset(start, value, bytes); }) ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream)
{
    *stream = &device().stream;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/)
{
    if (stream == nullptr || device().capture) {
        return cudaErrorStreamCaptureUnsupported;
    }
    device().capture = std::make_unique<std::vector<std::function<void()>>>();
    device().captureSpoiled = false;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph)
{
    if (device().captureSpoiled) {
        device().capture.reset();
    }
    *graph = device().capture.release();
    return *graph != nullptr ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, int /*flags*/)
{
    *executable = new std::vector(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return cudaGraphDestroy(executable);
}

/// Each launch has the parameters that it was captured with.
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t /*stream*/)
{
    ++counts.replays;
    device().queue.insert(device().queue.end(), executable->begin(), executable->end());
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
    if (device().capture) {
        device().captureSpoiled = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    if (device().queue.empty()) {
        return cudaSuccess;
    }
    ++counts.waits;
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
