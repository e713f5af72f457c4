// Stands in for CUDA's header, so that the kernels' own source runs on the host. It checks indexing, barriers, races
// within a block, and the host's hands off device memory. It says nothing of speed.
#pragma once

#include "tests/gpu/shim/shim.h"

#include <math.h> // NOLINT(modernize-deprecated-headers): CUDA has these functions outside std

#include <bit>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size): the names are CUDA's
#define __device__
#define __global__
#define __launch_bounds__(...)
// One block runs at a time. The section lets the shim poison all shared memory before each.
#define __shared__ __attribute__((section("shim_shared"))) static

struct dim3 {
    constexpr dim3(unsigned across = 1, unsigned down = 1) : x(across), y(down) {}
    unsigned x;
    unsigned y;
};

inline dim3 threadIdx;
inline dim3 blockIdx;

inline int __popc(unsigned bits)
{
    return std::popcount(bits);
}

void __syncthreads();

// One thread runs at a time, and it never gives way within these.
float atomicAdd(float* place, float more);
unsigned atomicAdd(unsigned* place, unsigned more);
unsigned long long atomicAdd(unsigned long long* place, unsigned long long more);
unsigned atomicOr(unsigned* place, unsigned bits);

unsigned __ballot_sync(unsigned mask, bool own);
unsigned __match_any_sync(unsigned mask, unsigned own);
int __reduce_max_sync(unsigned mask, int own);

template <class Value>
Value __shfl_sync(unsigned mask, Value own, int from, int width = 32)
{
    return std::bit_cast<Value>(gnnscope::shim::shuffle(mask, std::bit_cast<std::uint32_t>(own), from, width));
}

enum cudaError_t {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidValue,
    cudaErrorLaunchFailure,
    cudaErrorStreamCaptureUnsupported
};
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDataType { CUDA_R_32F };

using cudaStream_t = gnnscope::shim::Stream*;
using cudaGraph_t = std::vector<std::function<void()>>*;
using cudaGraphExec_t = cudaGraph_t;

struct cudaDeviceProp {
    const char* name;
    int major;
    int minor;
    int multiProcessorCount;
};

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    cudaStream_t stream;
};

template <class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* configuration, void (*kernel)(Arguments...),
                               const std::type_identity_t<Arguments>&... arguments)
{
    ++gnnscope::shim::counts.launches;
    const auto launch = [=, grid = configuration->gridDim, threads = configuration->blockDim.x] {
        gnnscope::shim::runGrid(grid.x, grid.y, threads, [&] { kernel(arguments...); });
    };
    return gnnscope::shim::enqueue(configuration->stream, launch) ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaMalloc(void** start, std::size_t bytes);
cudaError_t cudaFree(void* start);
cudaError_t cudaMallocHost(void** start, std::size_t bytes);
cudaError_t cudaFreeHost(void* start);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* all);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* start, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, int flags);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaDeviceSynchronize();
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size)

// The instructions that tiles.cu writes in PTX.
template <int bytes>
void startCopy(void* toShared, const void* from, bool present)
{
    gnnscope::shim::startCopy(toShared, from, bytes, present);
}
void awaitCopies();
float roundedToTf32(float value);
void multiplyOnTensorCores(const std::array<float, 4>& tile, float upper, float lower, std::array<float, 4>& sums);
