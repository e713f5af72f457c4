#include "engine/temporal/stream_figures.h"

#include "engine/operators/rules.h"
#include "engine/temporal/block_chain.h"
#include "profiling/stream_metrics.h"
#include "support/format_once.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// A multiply-add, the reduction and a polynomial of six terms.
constexpr double flopsOfCosine = 17;

struct StepWork {
    double flops = 0;
    double numbers = 0; ///< read or written
    double conventionalFlops = 0;

    StepWork operator+(const StepWork& other) const
    {
        return {flops + other.flops, numbers + other.numbers, conventionalFlops + other.conventionalFlops};
    }
    StepWork operator*(double times) const { return {flops * times, numbers * times, conventionalFlops * times}; }
};

double rowsOf(const Operator& op, const EventBatch& batch)
{
    const StageRows& stage = batch.stages[op.stage];
    if (op.block == none) {
        return static_cast<double>(stage.computed());
    }
    const BlockRows& block = stage.blocks.at(op.block);
    return static_cast<double>(block.receivers.empty() ? block.targets.size() : block.receivers.size());
}

StepWork workOf(const Model& model, const Step& step, const EventBatch& batch)
{
    const Operator& op = model.operators[step.operators.front()];
    const double rows = rowsOf(op, batch);
    const double results = rows * step.width;
    const double inputs = op.input == none ? 0 : rowsOf(model.operators[op.input], batch) * step.inputWidth;
    if (step.folding) {
        const Folding& folding = *step.folding;
        const double edges = rowsOf(model.operators[op.input], batch);
        StepWork work{2.0 * folding.depth * ((rows * (step.inputWidth + step.width)) + (2 * edges * folding.heads)),
                      results + ((rows + folding.depth) * step.inputWidth) + (1.0 * folding.depth * step.width)};
        for (const int part : folding.parts) {
            const bool encoded =
                folding.inPlace.contains(part) && model.operators[part].kind == OperatorKind::TimeEncoding;
            const double numbers = edges * model.operators[part].width;
            work =
                work + (encoded ? StepWork{flopsOfCosine * numbers, 0, flopsOfCosine * numbers} : StepWork{0, numbers});
        }
        return work;
    }
    if (op.kind == OperatorKind::Transform) {
        return {2 * inputs * step.width, inputs + results + (1.0 * step.inputWidth * step.width)};
    }
    if (op.kind == OperatorKind::TimeEncoding) {
        return {flopsOfCosine * results, results, flopsOfCosine * results};
    }
    const bool moves = op.input == none || op.kind == OperatorKind::Concatenate ||
                       (op.kind == OperatorKind::Aggregate && !op.is(Relation::Incoming));
    if (moves) {
        return {0, 2 * results};
    }
    const double flops = std::max(inputs, results);
    return {flops, inputs + results + (op.other != none ? results : 0),
            rulesOf(step).countsFlopsByConvention() ? flops : 0};
}

/// Which part of the Temporal view's bar each operator counts toward.
void nameStages(const Model& model, const Temporal& temporal, const OperatorIndex& index, Run& run)
{
    std::vector<bool> written(model.operators.size());
    std::ranges::for_each(temporal.writes, [&](const StoreWrite& write) { written[write.rows] = true; });
    for (OperatorRecord& record : run.operators) {
        record.stage = "score";
    }
    run.operators[OperatorIndex::SampleEvents].stage = "sample";
    run.operators[OperatorIndex::LookUp].stage = "look up";
    run.operators[OperatorIndex::Write].stage = "update memory";
    for (int number = model.output(); number > 0; --number) {
        const Operator& op = model.operators[number];
        for (const int read : op.inputs()) {
            if (read != none && written[number]) {
                written[read] = true;
            }
        }
        std::string stage = op.stage > temporal.lastStage ? "score" : "attend";
        // What is written without any block is a memory's cell.
        if (written[number] && (op.stage == 0 || op.stage > temporal.lastStage)) {
            stage = "update memory";
        }
        if (op.kind == OperatorKind::Stored || op.kind == OperatorKind::EdgeInput ||
            op.kind == OperatorKind::TimeEncoding) {
            stage = op.kind == OperatorKind::TimeEncoding ? "encode" : "look up";
        }
        for (const int record : {index.forward(number), index.backward(number)}) {
            if (record != none) {
                run.operators[record].stage = stage;
            }
        }
    }
}

/// Of the requests of a stage, which repeat an earlier one.
std::vector<bool> repeatsIn(const StageRows& stage, bool nodesAlone)
{
    // Recalled rows have no node here, and their slots tell them apart.
    StageRows results{.nodes = stage.nodes, .times = stage.times};
    std::ranges::transform(stage.recalledSlots, std::back_inserter(results.nodes), std::bit_not());
    results.times.resize(results.nodes.size());
    removeRepeats(results, nodesAlone);
    std::vector<bool> met(results.nodes.size());
    std::vector<bool> repeats(stage.requested);
    for (std::int64_t request = 0; request < stage.requested; ++request) {
        const NodeId distinct = results.rowOf[stage.resultRow(request)];
        repeats[request] = met[distinct];
        met[distinct] = true;
    }
    return repeats;
}

class Counter {
public:
    Counter(const Problem& problem, const StreamPlan& plan)
        : m_problem(problem),
          m_plan(plan),
          m_figures{.stages = std::vector<StageCounts>(plan.stages.size() - 1), .tableRange = timeTableRange}
    {
    }

    void add(const EventBatch& batch)
    {
        m_repeats.clear();
        for (std::size_t index = 0; index < m_figures.stages.size(); ++index) {
            const StageRows& stage = batch.stages[index];
            StageCounts& counts = m_figures.stages[index];
            counts.nodesAlone = m_plan.stages[index].nodesAlone;
            m_repeats.push_back(repeatsIn(stage, counts.nodesAlone));
            if (std::ranges::count(m_plan.plan.steps, static_cast<int>(index), &Step::stage) == 0) {
                continue;
            }
            counts.requested += stage.requested;
            counts.distinct += std::ranges::count(m_repeats.back(), false);
            counts.recalled += std::ssize(stage.recalledSlots);
            counts.computed += stage.computed();
            if (m_plan.memoizes(static_cast<int>(index))) {
                m_hits += std::ssize(stage.recalledSlots);
                m_lookups += std::ssize(stage.recalledSlots) + stage.computed();
            }
            for (const auto& [number, block] : stage.blocks) {
                counts.edges += std::ssize(block.ages);
                std::ranges::for_each(block.ages, [this](double age) { addAge(age); });
            }
        }
    }

    void addMemoPoint(std::int64_t events, std::int64_t entries)
    {
        if (const std::int64_t lookups = m_lookups - m_atPoint.second; lookups > 0) {
            m_figures.memo.push_back(
                {events, static_cast<double>(m_hits - m_atPoint.first) / static_cast<double>(lookups), entries});
        }
        m_atPoint = {m_hits, m_lookups};
    }

    /// The last few events of the batch that was last added, with a few of each pair's latest edges.
    void draw(const EventBatch& batch)
    {
        constexpr int mostEvents = 3;
        const int last = m_plan.temporal.lastStage;
        for (int event = std::max(0, batch.count - mostEvents); event < batch.count; ++event) {
            const EventId id = batch.first + event;
            drawPair(batch, last, event, {m_problem.stream->sourceOf(id), m_problem.stream->timeOf(id)}, none);
            drawPair(batch, last, batch.count + event, {m_problem.stream->targetOf(id), m_problem.stream->timeOf(id)},
                     none);
        }
    }

    void writeTo(Run& run) const
    {
        StageCounts all;
        for (const StageCounts& stage : m_figures.stages) {
            all.requested += stage.requested;
            all.distinct += stage.distinct;
            all.edges += stage.edges;
        }
        const auto share = [](std::int64_t part, std::int64_t whole) {
            return static_cast<double>(part) / static_cast<double>(whole);
        };
        run.metrics.set(metric::repeatedPairs, 1 - share(all.distinct, all.requested));
        if (all.edges > 0) {
            run.metrics.set(metric::tableHitRate, share(m_tabled, all.edges));
        }
        if (m_lookups > 0) {
            run.metrics.set(metric::memoHitRate, share(m_hits, m_lookups));
            run.metrics.set(metric::memoEntries, static_cast<double>(m_figures.memo.back().entries));
        }
        run.stream = m_figures;
    }

private:
    void addAge(double age)
    {
        const auto bin = static_cast<std::size_t>(2 * std::log10(std::max(age, 1.0)));
        m_figures.ages.resize(std::max(m_figures.ages.size(), bin + 1));
        ++m_figures.ages[bin];
        m_tabled += age <= timeTableRange && age == std::floor(age) ? 1 : 0;
    }

    void drawPair(const EventBatch& batch, int stage, std::int64_t request, TimedNode pair, int parent)
    {
        constexpr int mostEdges = 3;
        constexpr int mostStages = 3;
        using Fate = DrawnPair::Fate;
        const Stream& stream = *m_problem.stream;
        const StageRows& rows = batch.stages[stage];
        const NodeId row = rows.resultRow(request);
        const Fate ifComputed = m_repeats[stage][request] ? Fate::Repeat : Fate::New;
        const auto own = static_cast<int>(m_figures.drawn.size());
        m_figures.drawn.push_back(
            {stage, parent,
             std::format("{} at {:.10g}", m_problem.dataset->ids.text(pair.node), stream.between(0, pair.time)),
             row >= rows.computed() ? Fate::Recalled : ifComputed});
        if (row >= rows.computed() || (m_plan.dedup && ifComputed == Fate::Repeat) ||
            m_plan.temporal.lastStage - stage + 1 >= mostStages) {
            return;
        }
        std::int64_t start = rows.computed();
        for (const int number : m_plan.stages[stage].blocks) {
            const BlockRows& block = rows.blocks.at(number);
            for (EdgeIndex edge = std::max(block.offsets[row], block.offsets[row + 1] - mostEdges);
                 !block.sources.empty() && edge < block.offsets[row + 1]; ++edge) {
                const EventId event = block.events[edge];
                const NodeId other =
                    stream.sourceOf(event) == pair.node ? stream.targetOf(event) : stream.sourceOf(event);
                drawPair(batch, stage - 1, start + edge, {other, stream.timeOf(event)}, own);
            }
            start += std::ssize(block.sources);
        }
    }

    const Problem& m_problem;
    const StreamPlan& m_plan;
    StreamFigures m_figures;
    std::vector<std::vector<bool>> m_repeats; ///< of the last batch, by stage
    std::int64_t m_hits = 0;
    std::int64_t m_lookups = 0;
    std::pair<std::int64_t, std::int64_t> m_atPoint;
    std::int64_t m_tabled = 0;
};

void noteWork(const StreamPlan& plan, const OperatorIndex& index, const std::vector<StepWork>& work, Run& run)
{
    StepWork total;
    const auto note = [](Readings& readings, const StepWork& part) {
        // The steps of a region count toward one operator.
        const auto add = [&](const Metric& figure, double more) {
            readings.set(figure, readings.value(figure).value_or(0) + more);
        };
        add(metric::flops, part.flops);
        if (part.conventionalFlops > 0) {
            add(metric::conventionalFlops, part.conventionalFlops);
        }
        add(metric::leastBytes, part.numbers * sizeof(float));
    };
    for (std::size_t number = 0; number < work.size(); ++number) {
        const Step& step = plan.plan.steps[number];
        if (step.lookUp) {
            continue;
        }
        note(run.operators[index.forward(step)].metrics, work[number]);
        // The gradients of an input and of the weights each take as much as the product.
        const bool multiplies = step.folding || (step.kind == OperatorKind::Transform && step.inputNeedsGradient);
        const double again = !step.needsBackward ? 0 : (multiplies ? 2 : 1);
        if (step.needsBackward) {
            note(run.operators[index.backward(step)].metrics, work[number] * again);
        }
        total = total + (work[number] * (1 + again));
    }
    note(run.metrics, total);
}

} // namespace

EventId eventsInPass(const Problem& problem)
{
    return problem.task == Task::Train ? problem.stream->rangeOf(Part::Training).second : problem.stream->count();
}

void describeStream(const Problem& problem, const StreamPlan& plan, const Cancellation& cancellation, Run& run)
{
    constexpr int mostPoints = 100;
    const EventId events = eventsInPass(problem);
    const int size = problem.eventsInBatch;
    const int batches = (events + size - 1) / size;
    BlockChain chain(problem, plan, problem.seed);
    Counter counter(problem, plan);
    std::vector<StepWork> work(plan.plan.steps.size());
    for (int number = 0; number < batches; ++number) {
        cancellation.throwIfRequested();
        const EventBatch& batch = chain.next(number * size, std::min(size, events - (number * size)));
        counter.add(batch);
        for (std::size_t step = 0; step < work.size(); ++step) {
            const StepWork more = workOf(problem.model, plan.plan.steps[step], batch);
            work[step] = work[step] + more;
        }
        if ((batches - 1 - number) % (1 + (batches / mostPoints)) == 0) {
            std::int64_t entries = 0;
            for (int stage = 0; stage < plan.temporal.lastStage; ++stage) {
                entries += chain.memoEntries(stage);
            }
            counter.addMemoPoint(batch.first + batch.count, entries);
        }
        if (number == batches / 2) {
            counter.draw(batch);
        }
    }
    const OperatorIndex index(problem);
    run.operators = index.records(plan.plan);
    nameStages(problem.model, plan.temporal, index, run);
    noteWork(plan, index, work, run);
    counter.writeTo(run);
    run.metrics.set(metric::passEvents, events);
    run.metrics.set(metric::batches, batches);
}

double estimatedStreamBytes(const Problem& problem, const Variant& variant)
{
    const StreamPlan plan = makeStreamPlan(problem, variant);
    const Dataset& dataset = *problem.dataset;
    const double events = problem.stream->count();
    auto numbers = static_cast<double>(dataset.features.values.size() + dataset.edgeFeatures.values.size());
    for (const StoreShape& store : plan.temporal.stores) {
        numbers += 1.0 * problem.stream->nodeCount() * store.slots * store.width;
    }
    double rows = 3 * std::min<double>(problem.eventsInBatch, events);
    for (int stage = plan.temporal.lastStage; stage >= 0; --stage) {
        // Each pair is a root, or an end of an earlier event.
        const double distinct = plan.stages[stage].nodesAlone ? problem.stream->nodeCount() : 3 * events;
        rows = plan.dedup ? std::min(rows, distinct) : rows;
        double edges = 0;
        for (const int block : plan.stages[stage].blocks) {
            edges += rows * std::min<double>(plan.temporal.blocks[block].count, 2 * events);
        }
        for (const Step& own : plan.plan.steps) {
            if (own.stage != stage || own.lookUp) {
                continue;
            }
            // Inference frees a value after its last use.
            numbers += (isEdges(own.domain) ? edges : rows) * own.width * (problem.task == Task::Train ? 1.5 : 0.6);
        }
        numbers += 8 * edges;
        rows += edges;
    }
    return numbers * sizeof(float);
}

} // namespace gnnscope
