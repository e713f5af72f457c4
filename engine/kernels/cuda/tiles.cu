// A weighted sum on the tensor cores, from the format of graph/tiles.h. A block gathers four groups' rows of the input
// into shared memory, 64 columns at a time, and each warp multiplies them by its strip's tiles. The next stage's loads
// are under way meanwhile.
#include "engine/kernels/cuda/launch.cuh"

namespace gnnscope::cuda {
namespace {

constexpr int tileThreads = stripsInPanel * warpLanes;
constexpr int stageGroups = 4;
constexpr int chunkColumns = 64;
constexpr int chunkSteps = chunkColumns / 8;
constexpr int packsInRow = chunkColumns / 4;
/// Eight more than a multiple of 32, so that the lanes of one fragment read 32 different banks.
constexpr int stagedStride = chunkColumns + 8;

using Fragment = std::array<float, 4>;
using Staged = std::array<std::array<Pack<4>, stagedStride / 4>, std::size_t{stageGroups} * groupColumns>;

#ifdef __CUDACC__
__device__ float roundedToTf32(float value)
{
    unsigned bits = 0;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
}

/// sums += tile × input, across the warp. With g = lane / 4 and t = lane % 4, a lane holds the input's rows t and t + 4
/// of column g, and the sums' columns 2t and 2t + 1 of rows g and g + 8.
__device__ void multiplyOnTensorCores(const Fragment& tile, float upper, float lower, Fragment& sums)
{
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                 "{%0,%1,%2,%3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(__float_as_uint(tile[0])), "r"(__float_as_uint(tile[1])), "r"(__float_as_uint(tile[2])),
                   "r"(__float_as_uint(tile[3])), "r"(__float_as_uint(upper)), "r"(__float_as_uint(lower)));
}
#endif

struct TileJob {
    TileArrays tiles;
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
};

/// The columns of a panel that are being summed.
struct Chunk {
    int panel;
    int begin;
    int end;
};

/// One thread's share of a stage, for each of its groups.
struct Stage {
    std::array<Pack<4>, stageGroups> inputs;
    std::array<Fragment, stageGroups> tiles;
    std::array<bool, stageGroups> multiplies;
};

/// Padding is zero and never a stray row, since zero times infinity would spoil a whole tile.
__device__ Pack<4> loadInput(ConstMatrix input, NodeId source, int column, int end)
{
    Pack<4> numbers{};
    if (source != Tiles::padding && column < end) {
        if (input.columns % 4 == 0) {
            return Pack<4>::at(input.row(source) + column);
        }
#pragma unroll
        for (int index = 0; index < 4; ++index) {
            numbers[index] = column + index < end ? input.row(source)[column + index] : 0;
        }
    }
    return numbers;
}

__device__ Fragment loadTile(const TileMask& mask, const float* weights)
{
    const unsigned ownBit = 1U << (threadIdx.x % warpLanes);
    Fragment tile;
#pragma unroll
    for (int word = 0; word < 4; ++word) {
        const unsigned bits = mask.words[word];
        tile[word] = (bits & ownBit) != 0 ? weights[__popc(bits & (ownBit - 1))] : 0;
        weights += __popc(bits);
    }
    return tile;
}

__device__ Stage fetch(const TileJob& job, const Chunk& chunk, int firstGroup, int endGroup)
{
    const TileArrays& tiles = job.tiles;
    const auto thread = static_cast<int>(threadIdx.x);
    Stage stage{};
#pragma unroll
    for (int index = 0; index < stageGroups; ++index) {
        const std::int64_t group = firstGroup + index;
        if (group < endGroup) {
            stage.inputs[index] = loadInput(job.input, tiles.sources[(group * groupColumns) + (thread / packsInRow)],
                                            chunk.begin + (thread % packsInRow * 4), chunk.end);
            const std::int64_t tile = (group * stripsInPanel) + (thread / warpLanes);
            const TileMask mask = tiles.masks[tile];
            stage.multiplies[index] = !tiles.skipsZeros || !mask.empty();
            if (stage.multiplies[index]) {
                stage.tiles[index] = loadTile(mask, tiles.weights + tiles.weightStarts[tile]);
            }
        }
    }
    return stage;
}

__device__ void share(const Stage& stage, Staged& staged)
{
#pragma unroll
    for (int index = 0; index < stageGroups; ++index) {
        const Pack<4>& own = stage.inputs[index];
        staged[(index * groupColumns) + (threadIdx.x / packsInRow)][threadIdx.x % packsInRow] = {
            {roundedToTf32(own[0]), roundedToTf32(own[1]), roundedToTf32(own[2]), roundedToTf32(own[3])}};
    }
}

__device__ void multiply(const Stage& stage, const Staged& staged, int columns, std::array<Fragment, chunkSteps>& sums)
{
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
#pragma unroll
    for (int index = 0; index < stageGroups; ++index) {
        if (!stage.multiplies[index]) {
            continue;
        }
        const Fragment& own = stage.tiles[index];
        const Fragment tile{roundedToTf32(own[0]), roundedToTf32(own[1]), roundedToTf32(own[2]), roundedToTf32(own[3])};
        const int row = (index * groupColumns) + (lane % 4);
#pragma unroll
        for (int step = 0; step < chunkSteps; ++step) {
            if (8 * step < columns) {
                const int column = (8 * step) + (lane / 4);
                multiplyOnTensorCores(tile, staged[row][column / 4][column % 4],
                                      staged[row + 4][column / 4][column % 4], sums[step]);
            }
        }
    }
}

__device__ void store(const TileJob& job, const Chunk& chunk, const std::array<Fragment, chunkSteps>& sums)
{
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const NodeId* targets = job.tiles.targets + (std::int64_t{chunk.panel} * panelRows) +
                            (std::int64_t{threadIdx.x} / warpLanes * stripRows) + (lane / 4);
#pragma unroll
    for (std::size_t half = 0; half < 2; ++half) {
        const NodeId target = targets[8 * half];
#pragma unroll
        for (int step = 0; step < chunkSteps; ++step) {
            const int column = chunk.begin + (8 * step) + (2 * (lane % 4));
            const Pack<2> pair{{sums[step][2 * half], sums[step][(2 * half) + 1]}};
            if (target == Tiles::padding || column >= chunk.end) {
                continue;
            }
            if (job.output.columns % 2 == 0) {
                storeResult(pair, job.epilogue, job.output, target, column);
                continue;
            }
            storeResult(pair[0], job.epilogue, job.output, target, column);
            if (column + 1 < chunk.end) {
                storeResult(pair[1], job.epilogue, job.output, target, column + 1);
            }
        }
    }
}

__global__ void __launch_bounds__(tileThreads, BlockSchedule::blocksAtOnce) tilesKernel(TileJob job)
{
    __shared__ Staged staged;
    for (int index = job.tiles.blockStarts[blockIdx.x]; index < job.tiles.blockStarts[blockIdx.x + 1]; ++index) {
        const PanelPart part = job.tiles.parts[index];
        const int firstGroup = job.tiles.groupStarts[part.panel];
        const int endGroup = job.tiles.groupStarts[part.panel + 1];
        const int endColumn = part.firstColumn + part.columns;
        for (int column = part.firstColumn; column < endColumn; column += chunkColumns) {
            const Chunk chunk{part.panel, column, std::min(column + chunkColumns, endColumn)};
            std::array<Fragment, chunkSteps> sums{};
            Stage next = fetch(job, chunk, firstGroup, endGroup);
            for (int group = firstGroup; group < endGroup; group += stageGroups) {
                const Stage stage = next;
                // A warp that skips its tiles still gathers for the others, and meets both barriers.
                share(stage, staged);
                __syncthreads();
                next = fetch(job, chunk, group + stageGroups, endGroup);
                multiply(stage, staged, chunk.end - chunk.begin, sums);
                __syncthreads();
            }
            store(job, chunk, sums);
        }
    }
}

} // namespace

void CudaGpu::aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    launchGrid(tilesKernel, dim3(static_cast<unsigned>(tiles.blocks)), tileThreads, {tiles, input, epilogue, output});
}

} // namespace gnnscope::cuda
