// A weighted sum on the tensor cores, from the format of graph/tiles.h. A block takes a panel's groups in stages of
// four, 64 columns at a time, and each warp multiplies a stage's rows of the input by its strip's tiles. Meanwhile the
// next stage's rows and weights are on their way, and the indices of the stage after that. So a stage waits for memory
// once, and no load waits for another.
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

struct alignas(16) Words {
    std::array<std::uint32_t, 4> bits;
};

/// Where a stage's rows and weights lie.
struct alignas(16) Indices {
    std::array<Words, std::size_t{stageGroups} * stripsInPanel> masks;
    std::array<NodeId, std::size_t{stageGroups} * groupColumns> sources;
    std::array<std::int32_t, std::size_t{stageGroups} * stripsInPanel> weightStarts;
};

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

/// From global into shared memory, without passing through registers. If the source is not present, it gives zeros.
template <int bytes>
__device__ void startCopy(void* toShared, const void* from, bool present)
{
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(toShared));
    if constexpr (bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(present ? 16 : 0)
                     : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(to), "l"(from), "r"(present ? 4 : 0)
                     : "memory");
    }
}

/// This thread's own. Other threads see them after a barrier.
__device__ void awaitCopies()
{
    asm volatile("cp.async.wait_all;" ::: "memory");
}
#endif

struct TileJob {
    TileArrays tiles;
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
    Matrix partials; ///< a panel's rows for each
};

/// A lane's share of its warp's tile in each group of a stage.
struct WarpTiles {
    std::array<Fragment, stageGroups> weights;
    unsigned multiplied; ///< a bit for each group
};

/// A group has four masks, two packs of sources and one of starts, and each is one thread's copy.
__device__ void fetchIndices(const TileArrays& tiles, int firstGroup, int endGroup, Indices& indices)
{
    constexpr int threadsOfGroup = 8;
    const std::size_t index = threadIdx.x / threadsOfGroup;
    const std::size_t piece = threadIdx.x % threadsOfGroup;
    const std::size_t group = firstGroup + index;
    const std::size_t end = endGroup;
    if (index >= stageGroups || group >= end) {
        return;
    }
    if (piece < stripsInPanel) {
        startCopy<16>(&indices.masks[(index * stripsInPanel) + piece], tiles.masks + (group * stripsInPanel) + piece,
                      true);
    } else if (piece < stripsInPanel + 2) {
        const std::size_t first = (piece - stripsInPanel) * 4;
        startCopy<16>(&indices.sources[(index * groupColumns) + first], tiles.sources + (group * groupColumns) + first,
                      true);
    } else if (piece == stripsInPanel + 2) {
        startCopy<16>(&indices.weightStarts[index * stripsInPanel], tiles.weightStarts + (group * stripsInPanel), true);
    }
}

/// Padding is zero and never a stray row, since zero times infinity would spoil a whole tile.
template <bool inFours>
__device__ void gatherRows(ConstMatrix input, const Indices& indices, int groups, int firstColumn, Staged& staged)
{
    const auto width = static_cast<int>(input.columns);
    const int column = firstColumn + static_cast<int>(threadIdx.x % packsInRow * 4);
#pragma unroll
    for (int index = 0; index < stageGroups; ++index) {
        if (index >= groups) {
            break;
        }
        const unsigned row = (index * groupColumns) + (threadIdx.x / packsInRow);
        const NodeId source = indices.sources[row];
        Pack<4>& to = staged[row][threadIdx.x % packsInRow];
#pragma unroll
        for (int number = 0; number < (inFours ? 1 : 4); ++number) {
            const bool present = source != Tiles::padding && column + number < width;
            const std::int64_t place = present ? (std::int64_t{source} * width) + column + number : 0;
            startCopy<inFours ? 16 : 4>(&to[number], input.data + place, present);
        }
    }
}

__device__ void loadTile(const TileArrays& tiles, const Indices& indices, int groups, int index, WarpTiles& own)
{
    own.multiplied &= ~(1U << index);
    if (index >= groups) {
        return;
    }
    const unsigned tile = (index * stripsInPanel) + (threadIdx.x / warpLanes);
    const Words mask = indices.masks[tile];
    if (tiles.skipsZeros && (mask.bits[0] | mask.bits[1] | mask.bits[2] | mask.bits[3]) == 0) {
        return;
    }
    own.multiplied |= 1U << index;
    const unsigned ownBit = 1U << (threadIdx.x % warpLanes);
    int next = indices.weightStarts[tile];
#pragma unroll
    for (int word = 0; word < 4; ++word) {
        const unsigned bits = mask.bits[word];
        own.weights[index][word] = (bits & ownBit) != 0 ? tiles.weights[next + __popc(bits & (ownBit - 1))] : 0;
        next += __popc(bits);
    }
}

__device__ void multiply(const Fragment& own, const Staged& staged, int index, int columns,
                         std::array<Fragment, chunkSteps>& sums)
{
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const Fragment tile{roundedToTf32(own[0]), roundedToTf32(own[1]), roundedToTf32(own[2]), roundedToTf32(own[3])};
    const float* upper = staged[(index * groupColumns) + (lane % 4)].data()->numbers.data() + (lane / 4);
#pragma unroll
    for (int step = 0; step < chunkSteps; ++step) {
        if (const int column = 8 * step; column < columns) {
            multiplyOnTensorCores(tile, roundedToTf32(upper[column]), roundedToTf32(upper[(4 * stagedStride) + column]),
                                  sums[step]);
        }
    }
}

template <bool inFours>
__device__ void store(const TileJob& job, const PanelPart& part, int firstColumn,
                      const std::array<Fragment, chunkSteps>& sums)
{
    const bool isWhole = part.partial == PanelPart::whole;
    const Epilogue epilogue = isWhole ? job.epilogue : Epilogue();
    const Matrix output = isWhole ? job.output : job.partials;
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
#pragma unroll
    for (std::size_t half = 0; half < 2; ++half) {
        const auto row = static_cast<int>((threadIdx.x / warpLanes * stripRows) + (lane / 4) + (8 * half));
        const NodeId target = isWhole ? job.tiles.targets[(std::int64_t{part.panel} * panelRows) + row]
                                      : (part.partial * panelRows) + row;
#pragma unroll
        for (int step = 0; step < chunkSteps; ++step) {
            const int column = firstColumn + (8 * step) + (2 * (lane % 4));
            const Pack<2> pair{{sums[step][2 * half], sums[step][(2 * half) + 1]}};
            if (target == Tiles::padding || column >= output.columns) {
                continue;
            }
            if (inFours) {
                storeResult(pair, epilogue, output, target, column);
                continue;
            }
            storeResult(pair[0], epilogue, output, target, column);
            if (column + 1 < output.columns) {
                storeResult(pair[1], epilogue, output, target, column + 1);
            }
        }
    }
}

template <bool inFours>
__device__ void sumChunk(const TileJob& job, const PanelPart& part, int firstColumn, std::array<Indices, 2>& indices,
                         std::array<Staged, 2>& staged)
{
    fetchIndices(job.tiles, part.firstGroup, part.endGroup, indices[0]);
    fetchIndices(job.tiles, part.firstGroup + stageGroups, part.endGroup, indices[1]);
    awaitCopies();
    __syncthreads();
    gatherRows<inFours>(job.input, indices[0], part.endGroup - part.firstGroup, firstColumn, staged[0]);
    WarpTiles tiles{};
#pragma unroll
    for (int index = 0; index < stageGroups; ++index) {
        loadTile(job.tiles, indices[0], part.endGroup - part.firstGroup, index, tiles);
    }

    std::array<Fragment, chunkSteps> sums{};
    for (int group = part.firstGroup, now = 0; group < part.endGroup; group += stageGroups, now ^= 1) {
        // After this, the stage's rows and the next one's indices are there, and no warp still reads the stage before.
        // A warp that skips its tiles still gathers for the others.
        awaitCopies();
        __syncthreads();
        const int groupsAfter = part.endGroup - group - stageGroups;
        fetchIndices(job.tiles, group + (2 * stageGroups), part.endGroup, indices[now]);
        gatherRows<inFours>(job.input, indices[now ^ 1], groupsAfter, firstColumn, staged[now ^ 1]);
#pragma unroll
        for (int index = 0; index < stageGroups; ++index) {
            if ((tiles.multiplied >> index & 1) != 0) {
                multiply(tiles.weights[index], staged[now], index, static_cast<int>(job.input.columns) - firstColumn,
                         sums);
            }
            loadTile(job.tiles, indices[now ^ 1], groupsAfter, index, tiles);
        }
    }
    store<inFours>(job, part, firstColumn, sums);
}

template <bool inFours>
__global__ void __launch_bounds__(tileThreads, BlockSchedule::blocksAtOnce) tilesKernel(TileJob job)
{
    __shared__ std::array<Indices, 2> indices;
    __shared__ std::array<Staged, 2> staged;
    for (int index = job.tiles.blockStarts[blockIdx.x]; index < job.tiles.blockStarts[blockIdx.x + 1]; ++index) {
        for (int column = 0; column < job.input.columns; column += chunkColumns) {
            sumChunk<inFours>(job, job.tiles.parts[index], column, indices, staged);
        }
    }
}

/// In the order of the parts, so that a result is the same in every run.
void mergePanels(const TileJob& job)
{
    forEachRow(
        job.tiles.splitCount * panelRows, job.output.columns, [=] __device__(const Team& team, std::int64_t number) {
            const SplitPanel split = job.tiles.splitPanels[number / panelRows];
            const std::int64_t row = number % panelRows;
            const NodeId target = job.tiles.targets[(std::int64_t{split.panel} * panelRows) + row];
            for (int column = team.lane; target != Tiles::padding && column < job.output.columns; column += team.size) {
                float sum = 0;
                for (std::int64_t partial = split.firstPartial; partial < split.endPartial; ++partial) {
                    sum += job.partials.row((partial * panelRows) + row)[column];
                }
                storeResult(sum, job.epilogue, job.output, target, column);
            }
        });
}

} // namespace

void CudaGpu::aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    const std::int64_t partialRows = tiles.partialCount * panelRows;
    const TileJob job{tiles,
                      input,
                      epilogue,
                      output,
                      {m_partials.reserve<float>(partialRows * output.columns), partialRows, output.columns}};
    launchGrid(input.columns % 4 == 0 ? tilesKernel<true> : tilesKernel<false>,
               dim3(static_cast<unsigned>(tiles.blocks)), tileThreads, job);
    mergePanels(job);
}

} // namespace gnnscope::cuda
