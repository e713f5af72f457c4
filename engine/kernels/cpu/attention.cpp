#include "engine/kernels/cpu/attention.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <cmath>
#include <type_traits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/attention_stages-inl.h"

#ifndef GNNSCOPE_ATTENTION_JOB
#define GNNSCOPE_ATTENTION_JOB
namespace gnnscope {
namespace {

using Score = Attention::Score;

struct AttendJob {
    AttentionInputs inputs;
    std::int64_t nodes;
    int prefetchLines;
    Epilogue epilogue;
    float* shares;
    Matrix output; ///< without data, the job ends with the shares
};

struct BackwardJob {
    AttentionInputs inputs;
    std::int64_t nodes;
    int prefetchLines;
    const float* shares;
    ConstMatrix gradient;
    Adjacency outgoing;
    const EdgeRow* edgeNumbers;
    AttentionGradients result; ///< its `learned` has a padded row for each task
};

void dropShares(const AttentionInputs& inputs, std::int64_t firstPlace, std::int64_t count, const float* from,
                float* to)
{
    const Dropout dropping(inputs.dropRate, inputs.seed);
    for (std::int64_t index = 0; index < count; ++index) {
        to[index] = from[index] * dropping.factorAt(firstPlace + index);
    }
}

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <class Job>
Chunk chunkBefore(const Job& job, const Adjacency& graph, const TaskRange& rows)
{
    return {.graph = graph,
            .heads = job.inputs.how.heads,
            .lastEdge = graph.offsets[job.nodes] - 1,
            .prefetchLines = job.prefetchLines,
            .begin = rows.begin,
            .end = rows.begin};
}

template <class Probe>
void touchEdges(const Chunk& chunk, Probe probe)
{
    probe.touch(chunk.graph.offsets + chunk.begin, chunk.end - chunk.begin + 1);
    // A temporal block gives its softmax no sources.
    if (chunk.graph.sources != nullptr) {
        probe.touch(chunk.graph.sources + chunk.firstEdge(), chunk.numbers() / chunk.heads);
    }
}

template <class Probe>
void attendLoops(const AttendJob& job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const AttentionInputs& inputs = job.inputs;
    const auto scale = static_cast<float>(inputs.how.scale);
    const std::vector<Slot> slots = slotsOf(inputs.values.columns, inputs.how.heads);
    for (Chunk chunk = chunkBefore(job, inputs.graph, rows); chunk.advance(rows.end);) {
        const std::int64_t first = chunk.firstEdge() * chunk.heads;
        float* spare = scratch.reserve(chunk.numbers());
        float* shares = job.shares != nullptr ? job.shares + first : spare;
        touchEdges(chunk, probe);
        probe.touch(shares, chunk.numbers());
        if (inputs.how.score == Score::Given) {
            probe.touch(inputs.atSource.data + first, chunk.numbers());
            std::copy_n(inputs.atSource.data + first, chunk.numbers(), shares);
        } else if (inputs.how.score == Score::Additive) {
            additiveScores<false>(chunk, inputs.atSource, inputs.atTarget, scale, shares, probe);
        } else if (inputs.how.score == Score::Mixed) {
            dotScores<true>(chunk, inputs.atSource, inputs.atTarget, inputs.learned, scale, shares, probe);
        } else {
            dotScores<false>(chunk, inputs.atSource, inputs.atTarget, nullptr, scale, shares, probe);
        }
        if (inputs.how.softmax) {
            softmaxOfRows(chunk, shares);
        }
        if (inputs.dropRate > 0) {
            dropShares(inputs, first, chunk.numbers(), std::exchange(shares, spare), spare);
        }
        if (job.output.data != nullptr && job.output.columns < inputs.values.columns) {
            weighAndAverageRows(chunk, {slots, inputs.values, job.epilogue, job.output}, shares, probe);
        } else if (job.output.data != nullptr) {
            weighRows(chunk, {slots, inputs.values, job.epilogue, job.output}, shares, probe);
        }
    }
    hwy::FlushStream();
}

/// Brings the numbers of a chunk of the transposed graph together from their places in the graph itself. If `all` can
/// be written, it sends them there instead.
template <class Number, class Probe>
void moveNumbers(const Chunk chunk, const EdgeRow* edgeNumbers, Number* all, float* together, Probe probe)
{
    const EdgeIndex end = chunk.graph.offsets[chunk.end];
    probe.touch(edgeNumbers + chunk.firstEdge(), end - chunk.firstEdge());
    for (EdgeIndex edge = chunk.firstEdge(); edge < end; ++edge, together += chunk.heads) {
        hwy::Prefetch(all + (edgeNumbers[std::min(edge + chunk.prefetchLines, chunk.lastEdge)] * chunk.heads));
        Number* own = all + (edgeNumbers[edge] * chunk.heads);
        probe.touch(own, chunk.heads);
        for (std::int64_t head = 0; head < chunk.heads; head += headLanes) {
            if constexpr (std::is_const_v<Number>) {
                storeHeads(loadHeads(own + head, chunk.heads - head), together + head, chunk.heads - head);
            } else {
                storeHeads(loadHeads(together + head, chunk.heads - head), own + head, chunk.heads - head);
            }
        }
    }
}

/// The first of three backward passes, and the only one that always gathers whole rows: the gradients of the shares and
/// of the values. Both need the gradient of each edge's target, which is thus brought from memory once.
template <class Probe>
void valueLoops(const BackwardJob& job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const AttentionInputs& inputs = job.inputs;
    const bool averaged = job.gradient.columns < inputs.values.columns;
    const float perHead = averaged ? 1 / static_cast<float>(inputs.how.heads) : 1;
    // Dot scores were scaled, and every later stage is linear, so their gradient can be scaled at once.
    const float scale = inputs.how.score == Score::Dot ? static_cast<float>(inputs.how.scale) : 1;
    const std::vector<Slot> slots = slotsOf(inputs.values.columns, inputs.how.heads, averaged);
    for (Chunk chunk = chunkBefore(job, job.outgoing, rows); chunk.advance(rows.end);) {
        const std::int64_t count = chunk.numbers();
        float* numbers = scratch.reserve(count);
        touchEdges(chunk, probe);
        dotScores<false>(chunk, job.gradient, inputs.values, nullptr, scale * perHead, numbers, probe);
        moveNumbers<float>(chunk, job.edgeNumbers, job.result.ofEdges, numbers, probe);
        moveNumbers<const float>(chunk, job.edgeNumbers, job.shares, numbers, probe);
        for (EdgeIndex edge = chunk.firstEdge(); inputs.dropRate > 0 && edge < chunk.graph.offsets[chunk.end]; ++edge) {
            float* own = numbers + chunk.placeOf(edge);
            dropShares(inputs, job.edgeNumbers[edge] * chunk.heads, chunk.heads, own, own);
        }
        for (std::int64_t at = 0; averaged && at < count; at += lanes) {
            storeUpTo(hn::Mul(loadUpTo(numbers + at, count - at), hn::Set(floats, perHead)), numbers + at, count - at);
        }
        weighRows(chunk, {slots, job.gradient, {}, job.result.values}, numbers, probe);
    }
    hwy::FlushStream();
}

/// Second: turns the gradient of the shares into that of the scores, and finds that of what they take from the target.
template <class Probe>
void targetLoops(const BackwardJob& job, const TaskRange& rows, Probe probe)
{
    const AttentionInputs& inputs = job.inputs;
    const auto scale = static_cast<float>(inputs.how.scale);
    const std::vector<Slot> slots = slotsOf(inputs.atSource.columns, inputs.how.heads);
    const WeightedSum toTarget{slots, inputs.atSource, {}, job.result.atTarget};
    for (Chunk chunk = chunkBefore(job, inputs.graph, rows); chunk.advance(rows.end);) {
        const std::int64_t first = chunk.firstEdge() * chunk.heads;
        float* numbers = job.result.ofEdges + first;
        touchEdges(chunk, probe);
        probe.touch(numbers, chunk.numbers());
        if (inputs.dropRate > 0) {
            dropShares(inputs, first, chunk.numbers(), numbers, numbers);
        }
        if (inputs.how.softmax) {
            probe.touch(job.shares + first, chunk.numbers());
            softmaxGradientOfRows(chunk, job.shares + first, numbers);
        }
        if (inputs.how.score == Score::Additive) {
            additiveScores<true>(chunk, inputs.atSource, inputs.atTarget, scale, numbers, probe);
            sumsOfRows(chunk, numbers, job.result.atTarget);
        } else if (inputs.how.score == Score::Mixed) {
            mixedGradient(chunk, toTarget, inputs.atTarget, inputs.learned, scale, numbers,
                          job.result.learned + (rows.task * paddedToLine(inputs.atSource.columns)), probe);
        } else if (inputs.how.score == Score::Dot) {
            weighRows(chunk, toTarget, numbers, probe);
        }
    }
    hwy::FlushStream();
}

/// Third: the gradient of what the scores take from the source.
template <class Probe>
void sourceLoops(const BackwardJob& job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const AttentionInputs& inputs = job.inputs;
    const std::vector<Slot> slots = slotsOf(inputs.atSource.columns, inputs.how.heads);
    const WeightedSum toSource{slots, inputs.atTarget, {}, job.result.atSource};
    for (Chunk chunk = chunkBefore(job, job.outgoing, rows); chunk.advance(rows.end);) {
        float* numbers = scratch.reserve(chunk.numbers());
        touchEdges(chunk, probe);
        moveNumbers<const float>(chunk, job.edgeNumbers, job.result.ofEdges, numbers, probe);
        if (inputs.how.score == Score::Additive) {
            sumsOfRows(chunk, numbers, job.result.atSource);
        } else if (inputs.how.score == Score::Mixed) {
            mixedGradient(chunk, toSource, inputs.atSource, inputs.learned, static_cast<float>(inputs.how.scale),
                          numbers, nullptr, probe);
        } else {
            weighRows(chunk, toSource, numbers, probe);
        }
    }
    hwy::FlushStream();
}

GNNSCOPE_PROBED_ENTRY(attendTask, attendLoops, AttendJob)
GNNSCOPE_PROBED_ENTRY(valueTask, valueLoops, BackwardJob)
GNNSCOPE_PROBED_ENTRY(targetTask, targetLoops, BackwardJob)
GNNSCOPE_PROBED_ENTRY(sourceTask, sourceLoops, BackwardJob)

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {
namespace {

HWY_EXPORT(attendTask);
HWY_EXPORT(valueTask);
HWY_EXPORT(targetTask);
HWY_EXPORT(sourceTask);

void runForward(const KernelContext& context, const AttentionInputs& inputs, std::int64_t nodes,
                const Epilogue& epilogue, float* shares, Matrix output)
{
    runTasks(context, splitGraph(context, inputs.graph, nodes, inputs.values.columns + inputs.atSource.columns),
             GNNSCOPE_ENTRY_FOR(context, attendTask), {inputs, nodes, context.prefetchLines, epilogue, shares, output});
}

} // namespace

void attend(const KernelContext& context, const AttentionInputs& inputs, const Epilogue& epilogue, float* shares,
            Matrix output)
{
    runForward(context, inputs, output.rows, epilogue, shares, output);
}

void attendBackward(const KernelContext& context, const AttentionInputs& inputs, const float* shares,
                    ConstMatrix gradient, const Adjacency& outgoing, const EdgeRow* edgeNumbers,
                    const AttentionGradients& result)
{
    thread_local Scratch scratch;
    const std::int64_t width = inputs.values.columns + inputs.atSource.columns;
    const TaskBounds bounds = splitGraph(context, inputs.graph, gradient.rows, width);
    const std::int64_t tasks = std::ssize(bounds) - 1;
    BackwardJob job{inputs, gradient.rows, context.prefetchLines, shares, gradient, outgoing, edgeNumbers, result};
    job.result.learned = scratch.reserve(tasks * paddedToLine(inputs.atSource.columns));
    std::fill_n(job.result.learned, tasks * paddedToLine(inputs.atSource.columns), 0.0F);
    const TaskBounds bySource = splitGraph(context, outgoing, gradient.rows, width);
    runTasks(context, bySource, GNNSCOPE_ENTRY_FOR(context, valueTask), job);
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, targetTask), job);
    if (inputs.how.score != Score::Given) {
        runTasks(context, bySource, GNNSCOPE_ENTRY_FOR(context, sourceTask), job);
    }
    if (inputs.how.score == Score::Mixed) {
        sumPartials(context, job.result.learned, tasks, {result.learned, 1, inputs.atSource.columns});
    }
}

void edgeSoftmax(const KernelContext& context, const Adjacency& graph, std::int64_t nodes, ConstMatrix scores,
                 Matrix shares)
{
    runForward(
        context,
        {.how = {.heads = static_cast<int>(scores.columns), .softmax = true}, .graph = graph, .atSource = scores},
        nodes, {}, shares.data, {});
}

void edgeSoftmaxBackward(const KernelContext& context, const Adjacency& graph, std::int64_t nodes, ConstMatrix shares,
                         ConstMatrix gradient, Matrix result)
{
    pointwise(context, gradient, {}, result);
    runTasks(context, splitGraph(context, graph, nodes, shares.columns), GNNSCOPE_ENTRY_FOR(context, targetTask),
             {.inputs = {.how = {.heads = static_cast<int>(shares.columns), .softmax = true}, .graph = graph},
              .nodes = nodes,
              .shares = shares.data,
              .result = {.ofEdges = result.data}});
}

void edgeDots(const KernelContext& context, const Adjacency& graph, ConstMatrix rows, float* dots)
{
    runForward(context, {.how = {.score = Score::Dot}, .graph = graph, .atSource = rows, .atTarget = rows}, rows.rows,
               {}, dots, {});
}

Work attentionWork(const Attention& how, std::int64_t nodes, std::int64_t edges, std::int64_t width,
                   std::int64_t scoreWidth, bool backward)
{
    // For each number of a score's rows: a sum and a slope, or a multiply-add, or both. A softmax takes five
    // operations.
    constexpr std::array scoreFlops{0, 2, 4, 2};
    const std::int64_t ofScores = scoreFlops.at(static_cast<std::size_t>(how.score)) * scoreWidth;
    const std::int64_t perEdge = (2 * width) + ofScores;
    const std::int64_t scoreNumbers = how.score == Score::Given ? edges * how.heads : 2 * nodes * scoreWidth;
    const std::int64_t numbers =
        backward ? (3 * nodes * width) + (2 * scoreNumbers) + (edges * how.heads) : (2 * nodes * width) + scoreNumbers;
    return {.flops =
                static_cast<double>(edges * ((backward ? 2 * perEdge : perEdge) + (how.softmax ? 5 * how.heads : 0))),
            .leastBytes = static_cast<double>((numbers * sizeof(float)) + ((nodes + 1) * sizeof(EdgeIndex)) +
                                              (edges * sizeof(NodeId)))};
}

} // namespace gnnscope
#endif
