// Fused operators without products, in one kernel. As on the CPU, a tile of rows goes through one instruction after
// another while what they compute stays close by, here in shared memory.
//
// Each block takes an equal stretch of the rows, so a hub is shared like any other edges. A block whose first edges
// belong to a node that began in an earlier block keeps their result apart, and a second kernel merges those in order.
#include "engine/kernels/cuda/row_formulas.cuh"

#include <functional>
#include <vector>

namespace gnnscope::cuda {
namespace {

constexpr int fusedThreads = 128;
constexpr int fusedBlocksAtOnce = 6;
constexpr int scratchNumbers = 3584;
constexpr int mostInstructions = 80;
constexpr int mostTileRows = 128;

/// A RowView that can lie in shared memory.
struct TileView {
    float* base;
    const std::int32_t* index;
    int stride;
    int width;

    __device__ float* row(std::int64_t number) const
    {
        return base + ((index != nullptr ? index[number] : number) * stride);
    }
};

/// Where an instruction's rows lie in any tile.
struct MovingView {
    TileView ofFirstTile;
    // How far each moves with a row.
    int baseStep;
    int indexStep;
    // Where each lies in the scratch, or none.
    int baseInScratch;
    int indexInScratch;

    __device__ TileView at(std::int64_t first, float* scratch) const
    {
        return {baseInScratch != none ? scratch + baseInScratch : ofFirstTile.base + (first * baseStep),
                indexInScratch != none ? reinterpret_cast<const std::int32_t*>(scratch + indexInScratch)
                                       : ofFirstTile.index + (first * indexStep),
                ofFirstTile.stride, ofFirstTile.width};
    }
};

struct FusedInstruction {
    Formula formula;
    MovingView view;
    PassDropout dropout;
    bool inFours;
    int lanes; ///< that share a row
    // Of a reduction.
    float* ties;
    float* ofBlocks; ///< a row of results for each block, and then one of ties for each
};

struct FusedLoop {
    const FusedInstruction* instructions;
    int count;
    int tileRows;
    int blocks;
    std::int64_t rowsOfBlock;
    std::int64_t rows;
    const EdgeIndex* offsets;
    const NodeId* nodes; ///< of each edge: the one that reductions go into
    const EdgeRow* numbers;
};

struct TileCall {
    const Formula& formula;
    std::int64_t first;
    int rows;
    const TileView& a;
    const TileView& b;
    const TileView& c;
    const TileView& d;
    const TileView& out;
    const PassDropout& dropout;
    const EdgeRow* numbers;
    bool inFours;
};

/// The team of a node's first edge in the tile reduces all of them.
__device__ void reduceRun(const FusedLoop& loop, const FusedInstruction& instruction, const TileCall& call, int row,
                          int lane)
{
    const std::int64_t edge = call.first + row;
    const NodeId node = loop.nodes[edge];
    if (row > 0 && loop.nodes[edge - 1] == node) {
        return;
    }
    const std::int64_t firstOfBlock = blockIdx.x * loop.rowsOfBlock;
    const bool beganEarlier = loop.offsets[node] < firstOfBlock;
    const std::int64_t start = std::int64_t{call.out.width} * (beganEarlier ? static_cast<NodeId>(blockIdx.x) : node);
    float* const results = beganEarlier ? instruction.ofBlocks : call.out.base;
    float* const ties =
        beganEarlier ? instruction.ofBlocks + (std::int64_t{loop.blocks} * call.out.width) : instruction.ties;
    const bool fresh = edge == firstOfBlock || edge == loop.offsets[node];
    const std::int64_t end = std::min(loop.offsets[node + 1] - call.first, std::int64_t{call.rows});
    for (int column = lane; column < call.out.width; column += instruction.lanes) {
        reduceColumn(call, row, end, column, fresh, results + start, ties != nullptr ? ties + start : nullptr);
    }
}

__device__ void runOnTile(const FusedLoop& loop, const FusedInstruction& instruction, const TileCall& call)
{
    const auto thread = static_cast<int>(threadIdx.x);
    if (call.formula.kind == Primitive::ColumnSum) {
        for (int column = thread; column < call.out.width; column += fusedThreads) {
            reduceColumn(call, 0, call.rows, column, call.first == blockIdx.x * loop.rowsOfBlock,
                         instruction.ofBlocks + (std::int64_t{blockIdx.x} * call.out.width), nullptr);
        }
        return;
    }
    const int lanes = instruction.lanes;
    const int shift = __popc(lanes - 1);
    for (int row = thread >> shift; row < call.rows; row += fusedThreads >> shift) {
        if (reducesByNode(call.formula.kind)) {
            reduceRun(loop, instruction, call, row, thread & (lanes - 1));
        } else {
            computeRow(call, row, thread & (lanes - 1), lanes);
        }
    }
}

__global__ void __launch_bounds__(fusedThreads, fusedBlocksAtOnce) fusedLoopKernel(FusedLoop loop)
{
    __shared__ std::array<Pack<4>, scratchNumbers / 4> scratch;
    // The first stands for a missing operand, whose number is none.
    __shared__ std::array<TileView, mostInstructions + 1> allViews;
    static_assert(none == -1 && mostInstructions < fusedThreads);
    const TileView* const views = allViews.data() + 1;

    const std::int64_t begin = blockIdx.x * loop.rowsOfBlock;
    const std::int64_t end = std::min(begin + loop.rowsOfBlock, std::int64_t{loop.rows});
    for (std::int64_t first = begin; first < end; first += loop.tileRows) {
        if (const auto thread = static_cast<int>(threadIdx.x); thread <= loop.count) {
            allViews[thread] = thread == 0 ? TileView{} : loop.instructions[thread - 1].view.at(first, &scratch[0][0]);
        }
        __syncthreads();
        const auto rows = static_cast<int>(std::min(std::int64_t{loop.tileRows}, end - first));
        for (int index = 0; index < loop.count; ++index) {
            const FusedInstruction& instruction = loop.instructions[index];
            const std::array<int, 4>& reads = instruction.formula.reads;
            if (doesWork(instruction.formula.kind)) {
                runOnTile(loop, instruction,
                          {instruction.formula, first, rows, views[reads[0]], views[reads[1]], views[reads[2]],
                           views[reads[3]], views[index], instruction.dropout, loop.numbers, instruction.inFours});
                __syncthreads();
            }
        }
    }
}

/// The first block that has kept a result apart for a node merges those of all blocks into the node's row.
void mergeBlocks(const FusedLoop& loop, const FusedInstruction& instruction)
{
    const Primitive kind = instruction.formula.kind;
    const std::int64_t width = instruction.formula.width;
    float* const results = instruction.view.ofFirstTile.base;
    float* const ties = instruction.ties;
    const float* const ofBlocks = instruction.ofBlocks;
    forEachNumber((loop.blocks - 1) * width, [=] __device__(std::int64_t number) {
        std::int64_t place = width + number;
        std::int64_t edge = place / width * loop.rowsOfBlock;
        const NodeId node = loop.nodes[edge];
        if (loop.offsets[node] == edge || loop.offsets[node] < edge - loop.rowsOfBlock) {
            return;
        }
        const std::int64_t own = (node * width) + (place % width);
        float* const ownTies = ties != nullptr ? ties + own : nullptr;
        Reduced total(kind, false, results + own, ownTies);
        for (; edge < loop.offsets[node + 1]; edge += loop.rowsOfBlock, place += width) {
            total.take(ofBlocks[place], ofBlocks[(loop.blocks * width) + place]);
        }
        total.store(results + own, ownTies);
    });
}

/// It finds how a view moves by asking where it lies in two tiles, with a scratch that stands in for the kernel's.
std::vector<FusedInstruction> instructionsFor(const CudaGpu& gpu, const BlockLoop& loop, const LoopData& data,
                                              const FusedLoop& shape)
{
    static std::array<Pack<4>, scratchNumbers / 4> standIn;
    float* const scratch = standIn.front().numbers.data();
    const auto placeInScratch = [&](const void* start) {
        const bool within = std::less_equal()(scratch, start) && std::less()(start, scratch + scratchNumbers);
        return within ? static_cast<int>(static_cast<const float*>(start) - scratch) : none;
    };
    std::vector<RowView> views;
    std::vector<RowView> oneRowOn;
    std::vector<FusedInstruction> fused;
    for (const Instruction& instruction : loop.instructions) {
        const Formula& formula = instruction.formula;
        views.push_back(viewOf(instruction, data, {0, shape.tileRows, scratch, shape.tileRows}, views));
        oneRowOn.push_back(viewOf(instruction, data, {1, shape.tileRows, scratch, shape.tileRows}, oneRowOn));
        const RowView& view = views.back();
        std::array<RowView, 4> operands;
        std::ranges::transform(formula.reads, operands.begin(),
                               [&](int read) { return read != none ? views[read] : RowView(); });
        const bool inFours = goesByPlace(formula.kind) && fitsInFours(view, operands);
        const bool keepsApart = reducesByNode(formula.kind) || formula.kind == Primitive::ColumnSum;
        fused.push_back({formula,
                         {{view.base, view.index, static_cast<int>(view.stride), static_cast<int>(view.width)},
                          static_cast<int>(oneRowOn.back().base - view.base),
                          static_cast<int>(oneRowOn.back().index - view.index),
                          placeInScratch(view.base),
                          placeInScratch(view.index)},
                         gpu.dropoutFor(dropoutOf(formula, data), data.seed),
                         inFours,
                         Team::sizeFor(view.width / (inFours ? 4 : 1)),
                         instruction.ties != none ? data.arrays[instruction.ties].data : nullptr,
                         keepsApart ? data.room(2 * view.width * shape.blocks) : nullptr});
    }
    return fused;
}

} // namespace

bool CudaGpu::runAsOneKernel(const BlockLoop& loop, const LoopData& data)
{
    const auto multiplies = [](const Instruction& instruction) {
        return instruction.formula.kind == Primitive::Product || instruction.formula.kind == Primitive::OuterSum;
    };
    // A multiple of four, so that every column of the scratch starts on a boundary that wide loads allow.
    const int rowsThatFit = std::min(mostTileRows, scratchNumbers / std::max(loop.scratchWidth, 1)) / 4 * 4;
    if (rowsThatFit == 0 || std::ssize(loop.instructions) > mostInstructions ||
        std::ranges::any_of(loop.instructions, multiplies)) {
        return false;
    }
    constexpr std::int64_t fewestRowsOfBlock = 32;
    FusedLoop fused{};
    fused.count = static_cast<int>(loop.instructions.size());
    fused.tileRows = static_cast<int>(std::min<std::int64_t>(rowsThatFit, dividedUp(tuning.rowsInChunk, 4) * 4));
    fused.rows = data.rows;
    fused.rowsOfBlock =
        std::max(fewestRowsOfBlock, dividedUp(data.rows, std::int64_t{m_facts.multiprocessors} * fusedBlocksAtOnce));
    fused.blocks = static_cast<int>(dividedUp(data.rows, fused.rowsOfBlock));
    fused.offsets = data.edges.offsets;
    fused.nodes = loop.bySource ? data.edges.sources : data.edges.targets;
    fused.numbers = data.edges.numbers;

    const std::vector<FusedInstruction> instructions = instructionsFor(*this, loop, data, fused);
    auto* onDevice = m_ofRows.reserve<FusedInstruction>(fused.count);
    preload(onDevice, instructions.data(), instructions.size() * sizeof(FusedInstruction));
    fused.instructions = onDevice;
    launchGrid(fusedLoopKernel, dim3(fused.blocks), fusedThreads, fused);
    for (const FusedInstruction& instruction : instructions) {
        if (instruction.formula.kind == Primitive::ColumnSum) {
            columnSums({instruction.ofBlocks, fused.blocks, instruction.formula.width},
                       instruction.view.ofFirstTile.base);
        } else if (reducesByNode(instruction.formula.kind)) {
            mergeBlocks(fused, instruction);
        }
    }
    return true;
}

} // namespace gnnscope::cuda
