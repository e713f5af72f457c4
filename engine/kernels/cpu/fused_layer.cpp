// A sum over neighbours and the transforms after it, a few rows at a time. The sum waits for memory and the transforms
// for arithmetic, so doing both at once hides one behind the other, and the sum need not be stored.

#include "engine/kernels/cpu/fused_layer.h"

#include "engine/kernels/cpu/aggregate.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/fused_layer.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/dense_tiles-inl.h"

#include <hwy/cache_control.h>

#ifndef GNNSCOPE_FUSED_LAYER_JOB
#define GNNSCOPE_FUSED_LAYER_JOB
namespace gnnscope {
namespace {

struct LayerJob {
    const KernelContext& context;
    Adjacency graph;
    std::span<const LayerStage> stages;
};

/// What a task keeps in its caches for one stage.
struct StageBuffers {
    const float* packedWeights;
    float* block;
    bool paired;
};

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

constexpr std::int64_t blockRows = std::int64_t{2} * tileRows;

/// Brings the sources of the coming edges into L2, two lines with each step of a product. All at once, they would
/// fill the queue to memory and stall the arithmetic behind them.
class SourcesAhead {
public:
    SourcesAhead(const NodeId* sources, ConstMatrix rows)
        : m_next(sources), m_end(sources), m_rows{rows.data, rows.rows, rows.roomOfRow()}
    {
    }

    /// Leaves out those that it has asked for already.
    void cover(const NodeId* first, const NodeId* end)
    {
        m_next = std::max(m_next, first);
        m_end = end;
    }

    void beforeTile() {}

    HWY_INLINE void beforeStep()
    {
        // With 256-bit vectors a step is too short to hide a request: on a Zen 3, the layer took a quarter longer.
        if constexpr (HWY_TARGET != HWY_AVX3) {
            return;
        }
        if (HWY_UNLIKELY(m_line >= m_rowEnd)) {
            if (m_next >= m_end) {
                return;
            }
            const auto start = reinterpret_cast<std::uintptr_t>(m_rows.row(*m_next++));
            m_line = start / lineBytes * lineBytes;
            m_rowEnd = start + (m_rows.columns * sizeof(float));
        }
        HWY_UNROLL(2)
        for (int line = 0; line < linesPerStep; ++line, m_line += lineBytes) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the line may begin before the matrix does
            __builtin_prefetch(reinterpret_cast<const void*>(std::min(m_line, m_rowEnd - 1)), 0, intoL2);
        }
    }

private:
    static constexpr std::uintptr_t lineBytes = floatsPerLine * sizeof(float);
    static constexpr int linesPerStep = 2;
    static constexpr int intoL2 = 2;

    const NodeId* m_next;
    const NodeId* m_end;
    ConstMatrix m_rows; ///< taken for floats, whatever their format
    std::uintptr_t m_line = 0;
    std::uintptr_t m_rowEnd = 0;
};

template <class Probe>
std::vector<StageBuffers> buffersFor(const KernelContext& context, std::span<const LayerStage> stages, Probe probe)
{
    thread_local std::vector<Scratch> scratches;
    scratches.resize(std::max(scratches.size(), stages.size()));
    std::vector<StageBuffers> buffers;
    for (const LayerStage& stage : stages) {
        const Factor weights =
            factorOf(stage.weights, multipliesPairs(context, stage.input.format, stage.output.format));
        const std::int64_t ofBlock = paddedToLine(blockRows * stage.output.columns);
        float* room = scratches[buffers.size()].reserve(ofBlock + packedSize(weights));
        buffers.push_back({pack(weights, room + ofBlock, probe), room, weights.paired});
    }
    return buffers;
}

/// The block's rows of what the transforms read from memory. They arrive during the sum.
void prefetchOwnRows(std::span<const LayerStage> stages, const TaskRange& block)
{
    for (const LayerStage& stage : stages) {
        const ConstMatrix input = stage.weights.data != nullptr ? stage.input : ConstMatrix();
        for (const ConstMatrix& matrix :
             {input, {stage.epilogue.addend, stage.output.rows, stage.output.columns, stage.epilogue.addendFormat}}) {
            for (std::int64_t at = block.begin * matrix.roomOfRow();
                 matrix.data != nullptr && at < block.end * matrix.roomOfRow(); at += floatsPerLine) {
                hwy::Prefetch(matrix.data + at);
            }
        }
    }
}

/// Around the caches, but for the part lines at either end.
template <class Probe>
void writeOut(const float* from, std::int64_t count, float* to, Probe probe)
{
    probe.touch(from, count, Traffic::Output);
    probe.touch(to, count);
    const auto intoLine =
        static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) / sizeof(float) % floatsPerLine);
    const std::int64_t begin = std::min(count, (floatsPerLine - intoLine) % floatsPerLine);
    const std::int64_t end = count - ((count - begin) % floatsPerLine);
    std::copy_n(from, begin, to);
    for (std::int64_t at = begin; at < end; at += lanes) {
        storeOrStream(hn::LoadU(floats, from + at), to + at, lanes, true);
    }
    std::copy(from + end, from + count, to + end);
}

/// The stage's operands, cut down to the block.
Product productOf(const LayerStage& stage, std::span<const StageBuffers> buffers, const StageBuffers& own,
                  const TaskRange& block)
{
    const std::int64_t rows = block.end - block.begin;
    const float* input = stage.inputStage != none ? buffers[stage.inputStage].block : stage.input.row(block.begin);
    Product product{{input, rows, stage.input.columns, stage.input.format},
                    stage.epilogue,
                    {own.block, rows, stage.output.columns, stage.output.format},
                    own.paired};
    if (stage.addendStage != none) {
        product.epilogue.addend = buffers[stage.addendStage].block;
    } else if (stage.epilogue.addend != nullptr) {
        product.epilogue.addend += block.begin * roomOf(stage.output.columns, stage.epilogue.addendFormat);
    }
    return product;
}

template <class Probe>
void layerLoops(const LayerJob& job, const TaskRange& rows, Probe probe)
{
    // Sources asked for must stay in L2 until their turn, beside the weights.
    constexpr std::int64_t mostFloatsAhead = 1 << 16;
    const Adjacency& graph = job.graph;
    const ConstMatrix summed = job.stages.front().input;
    const std::int64_t edgesAhead =
        job.context.prefetchLines > 0 ? mostFloatsAhead / paddedToLine(summed.roomOfRow()) : 0;
    const std::vector<StageBuffers> buffers = buffersFor(job.context, job.stages, probe);
    SourcesAhead ahead(graph.sources, summed);
    for (TaskRange block = rows; block.begin < rows.end; block.begin = block.end) {
        // Whole multiples keep the blocks of most widths on whole lines.
        block.end = std::min((block.begin / blockRows + 1) * blockRows, rows.end);
        if (edgesAhead > 0) {
            prefetchOwnRows(job.stages, block);
            ahead.cover(graph.sources + graph.offsets[block.end],
                        graph.sources + std::min(graph.offsets[block.end] + edgesAhead, graph.offsets[rows.end]));
        }
        for (std::size_t index = 0; index < job.stages.size(); ++index) {
            const LayerStage& stage = job.stages[index];
            const Product product = productOf(stage, buffers, buffers[index], block);
            if (index == 0) {
                aggregateSomeRows(job.context, graph, summed, product.epilogue, block, product.output);
            } else {
                transformBlock(product, 0, product.input.rows, buffers[index].packedWeights, ahead, probe);
            }
            if (stage.output.data != nullptr) {
                writeOut(product.output.data, product.output.rows * stage.output.roomOfRow(),
                         stage.output.row(block.begin), probe);
            }
        }
    }
    hwy::FlushStream();
}

GNNSCOPE_PROBED_ENTRY(layerTask, layerLoops, LayerJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {

HWY_EXPORT(layerTask);

void runFusedLayer(const KernelContext& context, const Adjacency& graph, std::span<const LayerStage> stages)
{
    const ConstMatrix summed = stages.front().input;
    const std::int64_t products =
        std::transform_reduce(stages.begin(), stages.end(), std::int64_t{0}, std::plus(),
                              [](const LayerStage& stage) { return stage.weights.rows * stage.weights.columns; });
    runTasks(context, splitGraph(context, graph, summed.rows, summed.columns, products / productsPerRead),
             GNNSCOPE_ENTRY_FOR(context, layerTask), {context, graph, stages});
}

} // namespace gnnscope
#endif
