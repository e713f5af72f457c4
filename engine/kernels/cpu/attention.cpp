// A score for each edge and head, their softmax, and the sum of the sources' rows that they weigh. plainAttention() in
// plain_loops.h is the same without tuning.
//
// One operator at a time, each of those would write a row for every edge. Here a few hundred edges go through all the
// stages together, so their scores stay in cache. The stages are in attention_scores-inl.h and attention_rows-inl.h.

#include "engine/kernels/cpu/attention.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/probe.h"
#include "engine/kernels/cpu/tasks.h"

#include <cmath>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/attention_rows-inl.h"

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
    const std::int64_t heads = inputs.how.heads;
    for (std::int64_t index = 0; index < count; ++index) {
        std::int64_t place = firstPlace + index;
        if (inputs.edgeKeys != nullptr) {
            place = (inputs.edgeKeys[place / heads] * heads) + (place % heads);
        }
        to[index] = from[index] * dropping.factorAt(place);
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
    const WeightedSum sum(inputs.values, inputs.how.heads, job.epilogue, job.output);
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
        if (job.output.data != nullptr) {
            sum.run(chunk, shares, probe);
        }
    }
    hwy::FlushStream();
}

/// Where an edge of the transposed graph has its numbers, which lie in the order of the graph itself. Asks for those of
/// a later edge.
template <class Number, class Probe>
HWY_INLINE Number* numbersOfEdge(const Chunk& chunk, const EdgeRow* edgeNumbers, EdgeIndex edge, EdgeIndex ahead,
                                 Number* all, Probe probe)
{
    hwy::Prefetch(all + (edgeNumbers[std::min(edge + ahead, chunk.lastEdge)] * chunk.heads));
    Number* own = all + (edgeNumbers[edge] * chunk.heads);
    probe.touch(edgeNumbers + edge, 1);
    probe.touch(own, chunk.heads);
    return own;
}

/// The first of three backward passes, and the only one that always gathers whole rows: the gradients of the shares and
/// of the values.
template <class Probe>
void valueLoops(const BackwardJob job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const AttentionInputs& inputs = job.inputs;
    // Dot scores were scaled, and every later stage is linear, so their gradient can be scaled at once.
    const float scale = inputs.how.score == Score::Dot ? static_cast<float>(inputs.how.scale) : 1;
    const bool streams = isWorthStreaming(job.result.values);
    const SourceGradients gradients(inputs.values.columns, job.gradient.columns, inputs.how.heads, scratch);
    std::vector<float> dropped(inputs.how.heads);
    Chunk chunk = chunkBefore(job, job.outgoing, rows);
    const RowPrefetcher prefetcher(chunk, job.gradient);
    for (; chunk.begin < rows.end; ++chunk.begin) {
        const std::int64_t row = chunk.end++;
        touchEdges(chunk, probe);
        probe.touch(inputs.values.row(row), inputs.values.columns);
        gradients.begin(inputs.values.row(row), scale);
        const EdgeIndex end = chunk.graph.offsets[chunk.end];
        for (EdgeIndex edge = chunk.firstEdge(); edge < end; ++edge) {
            prefetcher.from(edge);
            const float* shares = numbersOfEdge(chunk, job.edgeNumbers, edge, prefetcher.ahead(), job.shares, probe);
            if (inputs.dropRate > 0) {
                dropShares(inputs, shares - job.shares, chunk.heads, shares, dropped.data());
                shares = dropped.data();
            }
            const float* arriving = job.gradient.row(chunk.graph.sources[edge]);
            probe.follow(chunk.graph.sources[edge], row);
            probe.touch(arriving, job.gradient.columns);
            gradients.addEdge(
                arriving, shares,
                numbersOfEdge(chunk, job.edgeNumbers, edge, prefetcher.ahead(), job.result.ofEdges, probe));
        }
        gradients.finish(job.result.values.row(row), streams);
        probe.touch(job.result.values.row(row), inputs.values.columns);
    }
    hwy::FlushStream();
}

/// Second: turns the gradient of the shares into that of the scores, and finds that of what they take from the target.
template <class Probe>
void targetLoops(const BackwardJob& job, const TaskRange& rows, Probe probe)
{
    const AttentionInputs& inputs = job.inputs;
    const auto scale = static_cast<float>(inputs.how.scale);
    const WeightedSum toTarget(inputs.atSource, inputs.how.heads, {}, job.result.atTarget);
    float* ofLearned = job.result.learned + (rows.task * paddedToLine(inputs.atSource.columns));
    LongSums longSums(ofLearned, inputs.how.score == Score::Mixed ? inputs.atSource.columns : 0);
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
            mixedGradient(chunk, inputs.atTarget, inputs.atSource, inputs.learned, scale, numbers, job.result.atTarget,
                          ofLearned, probe);
            longSums.takeOver();
        } else if (inputs.how.score == Score::Dot) {
            toTarget.run(chunk, numbers, probe);
        }
    }
    longSums.finish();
    hwy::FlushStream();
}

/// Third: the gradient of what the scores take from the source.
template <class Probe>
void sourceLoops(const BackwardJob& job, const TaskRange& rows, Probe probe)
{
    thread_local Scratch scratch;
    const AttentionInputs& inputs = job.inputs;
    const WeightedSum toSource(inputs.atTarget, inputs.how.heads, {}, job.result.atSource);
    for (Chunk chunk = chunkBefore(job, job.outgoing, rows); chunk.advance(rows.end);) {
        float* numbers = scratch.reserve(chunk.numbers());
        touchEdges(chunk, probe);
        const EdgeIndex end = chunk.graph.offsets[chunk.end];
        float* next = numbers;
        for (EdgeIndex edge = chunk.firstEdge(); edge < end; ++edge, next += chunk.heads) {
            const auto* own =
                numbersOfEdge<const float>(chunk, job.edgeNumbers, edge, job.prefetchLines, job.result.ofEdges, probe);
            for (std::int64_t head = 0; head < chunk.heads; head += headLanes) {
                storeHeads(loadHeads(own + head, chunk.heads - head), next + head, chunk.heads - head);
            }
        }
        if (inputs.how.score == Score::Additive) {
            sumsOfRows(chunk, numbers, job.result.atSource);
        } else if (inputs.how.score == Score::Mixed) {
            mixedGradient(chunk, inputs.atSource, inputs.atTarget, inputs.learned, static_cast<float>(inputs.how.scale),
                          numbers, job.result.atSource, nullptr, probe);
        } else {
            toSource.run(chunk, numbers, probe);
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
    // On a typed graph, the sources need not be as many as the targets.
    BackwardJob ofSources = job;
    ofSources.nodes = inputs.values.rows;
    const TaskBounds bySource = splitGraph(context, outgoing, ofSources.nodes, width);
    runTasks(context, bySource, GNNSCOPE_ENTRY_FOR(context, valueTask), ofSources);
    runTasks(context, bounds, GNNSCOPE_ENTRY_FOR(context, targetTask), job);
    if (inputs.how.score != Score::Given) {
        runTasks(context, bySource, GNNSCOPE_ENTRY_FOR(context, sourceTask), ofSources);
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
    const std::int64_t ofSoftmax = how.softmax ? edges * 5 * how.heads : 0;
    return {.flops = static_cast<double>((edges * (backward ? 2 * perEdge : perEdge)) + ofSoftmax),
            .leastBytes = static_cast<double>((numbers * sizeof(float)) + ((nodes + 1) * sizeof(EdgeIndex)) +
                                              (edges * sizeof(NodeId))),
            .conventionalFlops = static_cast<double>(ofSoftmax)};
}

} // namespace gnnscope
#endif
