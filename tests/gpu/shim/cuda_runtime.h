// Stands in for CUDA's header, so that the kernels' own source runs on the host. It checks indexing, barriers and the
// host's hands off device memory; it says nothing of memory ordering or speed.
#pragma once

#include "tests/gpu/shim/shim.h"

#include <math.h> // NOLINT(modernize-deprecated-headers): CUDA has these functions outside std

#include <bit>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size): the names are CUDA's
#define __device__
#define __global__
#define __launch_bounds__(threads, blocks)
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

// One thread runs at a time, and gives way only at a barrier.

template <class Number>
Number atomicAdd(Number* place, Number more)
{
    return std::exchange(*place, *place + more);
}

inline unsigned atomicOr(unsigned* place, unsigned bits)
{
    return std::exchange(*place, *place | bits);
}

template <class Value>
Value __shfl_sync(unsigned mask, Value own, int from, int width)
{
    return std::bit_cast<Value>(gnnscope::shim::shuffle(mask, std::bit_cast<std::uint32_t>(own), from, width));
}

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorInvalidValue, cudaErrorLaunchFailure };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDataType { CUDA_R_32F };

struct cudaDeviceProp {
    const char* name;
    int major;
    int minor;
    int multiProcessorCount;
};

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
};

template <class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* configuration, void (*kernel)(Arguments...),
                               const std::type_identity_t<Arguments>&... arguments)
{
    gnnscope::shim::enqueue([=, grid = configuration->gridDim, threads = configuration->blockDim.x] {
        gnnscope::shim::runGrid(grid.x, grid.y, threads, [&] { kernel(arguments...); });
    });
    return cudaSuccess;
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
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemsetAsync(void* start, int value, std::size_t bytes);
cudaError_t cudaDeviceSynchronize();
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size)

// The two instructions that tiles.cu writes in PTX.
float roundedToTf32(float value);
void multiplyOnTensorCores(const std::array<float, 4>& tile, float upper, float lower, std::array<float, 4>& sums);
