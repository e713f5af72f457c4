// What every kernel shares: launching, teams of lanes, and wide loads.
#pragma once

#include "engine/kernels/cuda/cuda_gpu.h"

#include <algorithm>
#include <bit>

namespace gnnscope::cuda {

inline constexpr int warpLanes = 32;
inline constexpr int blockThreads = 256;
inline constexpr unsigned allLanes = 0xffffffffU;

constexpr std::int64_t dividedUp(std::int64_t count, std::int64_t by)
{
    return (count + by - 1) / by;
}

template <class... Arguments>
void launchGrid(void (*kernel)(Arguments...), dim3 grid, int threads,
                const std::type_identity_t<Arguments>&... arguments)
{
    if (grid.x > 0 && grid.y > 0) {
        cudaLaunchConfig_t configuration{};
        configuration.gridDim = grid;
        configuration.blockDim = dim3(threads);
        configuration.stream = stream();
        check(cudaLaunchKernelEx(&configuration, kernel, arguments...), "launching a kernel");
    }
}

inline dim3 gridFor(std::int64_t threads, std::int64_t layers = 1)
{
    return {static_cast<unsigned>(dividedUp(threads, blockThreads)), static_cast<unsigned>(layers)};
}

__device__ inline std::int64_t threadNumber()
{
    return (std::int64_t{blockIdx.x} * blockThreads) + threadIdx.x;
}

__device__ inline std::int64_t teamNumber(int lanes)
{
    return threadNumber() >> __popc(lanes - 1);
}

/// Neighbouring lanes of a warp that share one row. Narrow rows get small teams, so that few lanes idle.
struct Team {
    /// A power of two with a lane for each of these, as far as a warp has them.
    static int sizeFor(std::int64_t items)
    {
        return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(items, 1, warpLanes))));
    }

    __device__ explicit Team(int lanes)
        : size(lanes),
          lane(static_cast<int>(threadIdx.x) & (lanes - 1)),
          number(teamNumber(lanes)),
          mask((allLanes >> (warpLanes - lanes)) << ((threadIdx.x % warpLanes) - lane))
    {
    }

    template <class Value>
    __device__ Value from(int other, Value own) const
    {
        return __shfl_sync(mask, own, other, size);
    }

    __device__ float sum(float own) const
    {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            own += from(lane ^ distance, own);
        }
        return own;
    }

    __device__ float largest(float own) const
    {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            own = fmaxf(own, from(lane ^ distance, own));
        }
        return own;
    }

    int size;
    int lane;
    std::int64_t number;
    unsigned mask;
};

template <class Body>
__global__ void eachRowKernel(std::int64_t rows, int teamSize, Body body)
{
    if (const Team team(teamSize); team.number < rows) {
        body(team, team.number);
    }
}

/// Calls body(team, row) in every lane of a team that suits that many columns.
template <class Body>
void forEachRow(std::int64_t rows, std::int64_t columns, const Body& body)
{
    const int teamSize = Team::sizeFor(columns);
    launchGrid(eachRowKernel<Body>, gridFor(rows * teamSize), blockThreads, rows, teamSize, body);
}

template <class Body>
__global__ void eachNumberKernel(std::int64_t count, Body body)
{
    if (threadNumber() < count) {
        body(threadNumber());
    }
}

template <class Body>
void forEachNumber(std::int64_t count, const Body& body)
{
    launchGrid(eachNumberKernel<Body>, gridFor(count), blockThreads, count, body);
}

/// Numbers that one instruction loads. Buffers start aligned, so four will do wherever a width is a multiple of four.
template <int count>
struct alignas(sizeof(float) * count) Pack {
    std::array<float, count> numbers;

    __device__ static Pack at(const float* from) { return *reinterpret_cast<const Pack*>(from); }
    __device__ float& operator[](int index) { return numbers[index]; }
    __device__ float operator[](int index) const { return numbers[index]; }

    __device__ Pack operator*(float factor) const
    {
        Pack product;
        for (int index = 0; index < count; ++index) {
            product[index] = numbers[index] * factor;
        }
        return product;
    }
};

template <int count>
__device__ void storeResult(Pack<count> result, const Epilogue& epilogue, Matrix output, std::int64_t row,
                            std::int64_t column)
{
    const std::int64_t place = (row * output.columns) + column;
    const Pack<count> bias = epilogue.bias != nullptr ? Pack<count>::at(epilogue.bias + column) : Pack<count>{};
    const Pack<count> addend = epilogue.addend != nullptr ? Pack<count>::at(epilogue.addend + place) : Pack<count>{};
    for (int index = 0; index < count; ++index) {
        const float sum = result[index] + bias[index] + addend[index];
        result[index] = epilogue.relu && sum < 0 ? 0 : sum;
    }
    *reinterpret_cast<Pack<count>*>(output.data + place) = result;
}

__device__ inline void storeResult(float result, const Epilogue& epilogue, Matrix output, std::int64_t row,
                                   std::int64_t column)
{
    storeResult(Pack<1>{{result}}, epilogue, output, row, column);
}

} // namespace gnnscope::cuda
