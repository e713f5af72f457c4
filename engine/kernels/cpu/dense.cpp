// Products of a tall matrix with a layer's weights, forward and backward. plainProduct() in plain_loops.h is the same
// in three loops.
//
// Those loops would load two numbers for each multiplication. Here the weights are packed into panels that stay in
// cache, and a tile of the result stays in registers, so that each load serves several multiplications.

#include "engine/kernels/cpu/dense.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/dense_tiles-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_DENSE_JOB
#define GNNSCOPE_DENSE_JOB
namespace gnnscope {
namespace {

struct TransformJob {
    Product product;
    Factor weights;
    bool prefetch = false;
};

struct WeightGradientJob {
    ConstMatrix input;
    ConstMatrix gradient;
    float* partials; ///< for each task, input.columns padded rows
    bool paired = false;
    bool prefetch = false;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

/// Few enough rows of the input to stay in L1 while the panels go by.
constexpr std::int64_t blockRows = std::int64_t{4} * tileRows;
constexpr std::int64_t longRow = 256;

/// The first panel of a block reads all of it, and would wait for memory while the others only compute. So the lines
/// of some later rows, in two matrices, are asked for little by little during the block before. With AVX-512 a step is
/// long enough to hide a request, so each step asks for a little. Otherwise each tile asks for its share.
class Lookahead {
public:
    /// The block has that many tiles, each of `steps` steps.
    Lookahead(ConstMatrix first, ConstMatrix second, std::int64_t row, std::int64_t rows, std::int64_t tiles,
              std::int64_t steps)
    {
        const std::int64_t turns = std::max<std::int64_t>(1, atEachStep ? tiles * steps : tiles);
        const auto streamOf = [&](ConstMatrix matrix) {
            const auto bytes = static_cast<std::int64_t>(rows * matrix.roomOfRow() * sizeof(float));
            // With nothing to ask for it stays at one line that exists, since a missing page costs a page walk.
            const float* start = bytes > 0 ? matrix.row(row) : first.data;
            return Stream{reinterpret_cast<std::uintptr_t>(start), (bytes + turns - 1) / turns};
        };
        m_streams = {streamOf(first), streamOf(second)};
    }

    HWY_INLINE void beforeTile()
    {
        if constexpr (!atEachStep) {
            for (Stream& stream : m_streams) {
                for (std::int64_t offset = 0; offset < stream.bytesPerTurn; offset += floatsPerLine * sizeof(float)) {
                    askFor(stream.next + offset);
                }
                stream.next += stream.bytesPerTurn;
            }
        }
    }

    HWY_INLINE void beforeStep()
    {
        if constexpr (atEachStep) {
            HWY_UNROLL(2)
            for (Stream& stream : m_streams) {
                askFor(stream.next);
                stream.next += stream.bytesPerTurn;
            }
        }
    }

private:
    struct Stream {
        std::uintptr_t next;
        std::int64_t bytesPerTurn;
    };

    static constexpr bool atEachStep = HWY_TARGET == HWY_AVX3;

    static HWY_INLINE void askFor(std::uintptr_t address)
    {
        constexpr int intoL1 = 3;
        constexpr int intoL2 = 2;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the last requests may lie beyond the matrix
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0, atEachStep ? intoL2 : intoL1);
    }

    std::array<Stream, 2> m_streams{};
};

template <class Probe>
void transformLoops(const TransformJob& job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const Product& product = job.product;
    const float* packed = pack(job.weights, scratch.reserve(packedSize(job.weights)), probe);
    const float* alsoRead = product.streamOutput ? product.epilogue.addend : product.output.data;
    const ConstMatrix second{alsoRead, product.output.rows, alsoRead != nullptr ? product.output.columns : 0,
                             product.streamOutput ? product.epilogue.addendFormat : product.output.format};
    // With one panel the tiles read the rows in order, and the next tile's are far enough ahead if they are long.
    const bool inOrder = product.output.columns <= panelColumns && product.input.columns > longRow;
    const std::int64_t rowsAhead = inOrder ? tileRows : blockRows;
    for (std::int64_t begin = rows.begin; begin < rows.end; begin += blockRows) {
        const std::int64_t end = std::min(begin + blockRows, rows.end);
        const std::int64_t ahead = std::min(begin + rowsAhead, rows.end);
        Lookahead lookahead(product.input, second, ahead, job.prefetch ? std::min(blockRows, rows.end - ahead) : 0,
                            blockRows / tileRows * panelsOf(product.output.columns), job.weights.steps());
        transformBlock(product, begin, end, packed, lookahead, probe);
    }
    hwy::FlushStream();
}

/// One panel of a block of nodes, and the same columns of the task's partial result.
struct GradientPanel {
    ConstMatrix block;
    const float* panel;
    std::int64_t count; ///< of its columns
    float* partial;
    std::int64_t partialStride;
};

/// Here a tile's rows are columns of the input, from `first` on.
template <bool paired, int vectors, int height, class Probe>
HWY_INLINE void addGradientTile(const GradientPanel& part, std::int64_t first, Lookahead& lookahead, Probe probe)
{
    const ConstMatrix& block = part.block;
    const std::int64_t rows = std::min<std::int64_t>(height, block.columns - first);
    lookahead.beforeTile();
    TileInputs inputs;
    HWY_UNROLL(6)
    for (int row = 0; row < height; ++row) {
        inputs[row] = block.data + first + std::min<std::int64_t>(row, rows - 1);
    }
    for (std::int64_t node = 0; node < block.rows; ++node) {
        probe.touch(block.row(node) + first, rows);
    }
    probe.touch(part.panel, block.rows * vectors * lanes);
    Tile<vectors> tile;
    multiplyTile<vectors, paired, height>(inputs, block.columns, part.panel, block.rows, lookahead, tile);
    HWY_UNROLL(6)
    for (int row = 0; row < height; ++row) {
        if (row < rows) {
            float* sums = part.partial + ((first + row) * part.partialStride);
            probe.touch(sums, part.count);
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                hn::Store(hn::Add(hn::Load(floats, sums + (index * lanes)), tile[row][index]), floats,
                          sums + (index * lanes));
            }
        }
    }
}

template <bool paired, int vectors = tileVectors, class Probe>
HWY_NOINLINE void gradientPanel(const GradientPanel part, Lookahead& shared, Probe probe)
{
    if constexpr (vectors > 1) {
        if (vectorsFor(part.count) < vectors) {
            gradientPanel<paired, vectors - 1>(part, shared, probe);
            return;
        }
    }
    // A power of two leaves 2 or 4 rows after whole tiles, so one or two short tiles end it without waste.
    constexpr int shortRows = 4;
    Lookahead lookahead = shared; // a copy can stay in registers
    for (std::int64_t first = 0; first < part.block.columns;) {
        if (const std::int64_t left = part.block.columns - first;
            left <= shortRows || left == std::int64_t{2} * shortRows) {
            addGradientTile<paired, vectors, shortRows>(part, first, lookahead, probe);
            first += shortRows;
        } else {
            addGradientTile<paired, vectors, tileRows>(part, first, lookahead, probe);
            first += tileRows;
        }
    }
    shared = lookahead;
}

/// A row for each step of the product: the block itself, or a copy with its rows paired or widened.
template <class Probe>
ConstMatrix stepsOf(const Factor block, Probe probe)
{
    if (!block.paired && block.format == NumberFormat::Float32) {
        return {block.data, block.depth, block.columns};
    }
    thread_local Scratch scratch;
    const Matrix copy{scratch.reserve(block.steps() * block.columns), block.steps(), block.columns};
    for (std::int64_t step = 0; step < copy.rows; ++step) {
        for (std::int64_t column = 0; column < block.columns; column += lanes) {
            storeUpTo(loadStep(block, step, column), copy.row(step) + column, block.columns - column);
        }
    }
    probe.touch(block.data, roomOf(block.depth * block.columns, block.format));
    probe.touch(copy.data, copy.rows * copy.columns);
    return {copy.data, copy.rows, copy.columns};
}

/// Each tile is added to memory once for each block, but a longer block's panel would no longer stay in L1. A tile also
/// reads a little of every row of its block, and the processor cannot follow 64 rows that lie far apart.
constexpr std::int64_t gradientBlockSteps(std::int64_t inputColumns)
{
    if (inputColumns <= longRow) {
        return 64;
    }
    return inputColumns <= 4 * longRow ? 32 : 16;
}

template <class Probe>
void weightGradientLoops(const WeightGradientJob& job, const TaskRange& rows, Probe probe)
{
    const std::int64_t blockSteps = gradientBlockSteps(job.input.columns);
    const std::int64_t blockNodes = job.paired ? 2 * blockSteps : blockSteps;
    thread_local Scratch scratch;
    const std::int64_t width = job.gradient.columns;
    const std::int64_t stride = paddedToLine(width);
    float* partial = job.partials + (rows.task * job.input.columns * stride);
    std::fill_n(partial, job.input.columns * stride, 0.0F);
    for (std::int64_t begin = rows.begin; begin < rows.end; begin += blockNodes) {
        const std::int64_t nodes = std::min(blockNodes, rows.end - begin);
        const ConstMatrix block = stepsOf(factorOf(job.input.someRows(begin, nodes), job.paired), probe);
        const Factor gradient = factorOf(job.gradient.someRows(begin, nodes), job.paired);
        const float* packed = pack(gradient, scratch.reserve(packedSize(gradient)), probe);
        const std::int64_t next = begin + nodes;
        const std::int64_t tiles = (block.columns + tileRows - 1) / tileRows * panelsOf(width);
        Lookahead lookahead(job.input, job.gradient, next, job.prefetch ? std::min(blockNodes, rows.end - next) : 0,
                            tiles, block.rows);
        for (std::int64_t column = 0; column < width; column += panelColumns) {
            const auto addPanel = job.paired ? gradientPanel<hasPairedProduct, tileVectors, Probe>
                                             : gradientPanel<false, tileVectors, Probe>;
            addPanel({block, packed + (column * block.rows), std::min(panelColumns, width - column), partial + column,
                      stride},
                     lookahead, probe);
        }
    }
}

GNNSCOPE_PROBED_ENTRY(transformTask, transformLoops, TransformJob)
GNNSCOPE_PROBED_ENTRY(weightGradientTask, weightGradientLoops, WeightGradientJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

namespace {

HWY_EXPORT(transformTask);
HWY_EXPORT(weightGradientTask);

TransformJob jobFor(const KernelContext& context, Product product, Factor weights)
{
    product.paired = weights.paired = multipliesPairs(context, product.input.format, product.output.format);
    // A tile's row is two vectors or more, and must fill a line.
    product.streamOutput = isWorthStreaming(product.output) && 2 * context.instructions.lanes >= floatsPerLine;
    return {product, weights, context.prefetchLines > 0};
}

Factor transposeOf(ConstMatrix weights)
{
    return {weights.data, weights.columns, weights.rows, 1, weights.columns};
}

void run(const KernelContext& context, const Product& product, const Factor& weights)
{
    const ConstMatrix& input = product.input;
    // Each task packs the weights, so only long ones are cut further to even out the threads.
    constexpr std::int64_t rowsWorthPacking = 4096;
    const auto tasksPerThread =
        static_cast<int>(std::clamp<std::int64_t>(input.rows / context.threads / rowsWorthPacking, 1, 8));
    runTasks(context,
             splitEvenly(context, input.rows, input.columns * paddedToLine(weights.columns) / productsPerRead,
                         tasksPerThread),
             GNNSCOPE_ENTRY_FOR(context, transformTask), jobFor(context, product, weights));
}

} // namespace

void transform(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
               Matrix output)
{
    run(context, {input, epilogue, output}, factorOf(weights));
}

void transformBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient)
{
    run(context, {gradient, {}, inputGradient}, transposeOf(weights));
}

void weightGradient(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, Matrix result)
{
    thread_local Scratch scratch;
    const std::int64_t stride = paddedToLine(result.columns);
    const TaskBounds bounds = splitEvenly(context, input.rows, input.columns * stride / productsPerRead);
    const std::int64_t tasks = std::ssize(bounds) - 1;
    const WeightGradientJob job{input, gradient, scratch.reserve(tasks * result.rows * stride),
                                multipliesPairs(context, input.format, gradient.format), context.prefetchLines > 0};
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, weightGradientTask), job);
    sumPartials(context, job.partials, tasks, result);
}

void transformSomeRows(const KernelContext& context, ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue,
                       const TaskRange& rows, Matrix output)
{
    GNNSCOPE_ENTRY_FOR(context, transformTask)(jobFor(context, {input, epilogue, output}, factorOf(weights)), rows);
}

void transformSomeRowsBackward(const KernelContext& context, ConstMatrix gradient, ConstMatrix weights,
                               const TaskRange& rows, Matrix inputGradient)
{
    GNNSCOPE_ENTRY_FOR(context, transformTask)(jobFor(context, {gradient, {}, inputGradient}, transposeOf(weights)),
                                               rows);
}

void weightGradientOfSomeRows(const KernelContext& context, ConstMatrix input, ConstMatrix gradient, TaskRange rows,
                              float* result)
{
    rows.task = 0;
    GNNSCOPE_ENTRY_FOR(context, weightGradientTask)({input, gradient, result, false, context.prefetchLines > 0}, rows);
}

Work transformWork(std::int64_t nodes, std::int64_t inputWidth, std::int64_t outputWidth)
{
    return {.flops = static_cast<double>(2 * nodes * inputWidth * outputWidth),
            .leastBytes = static_cast<double>(((nodes * (inputWidth + outputWidth)) + (inputWidth * outputWidth)) *
                                              sizeof(float))};
}

} // namespace gnnscope
#endif
