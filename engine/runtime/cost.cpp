#include "engine/runtime/cost.h"

#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/training.h"
#include "engine/operators/rules.h"
#include "engine/plan/batch_problem.h"
#include "engine/plan/operator_index.h"

#include "engine/temporal/stream_figures.h"
#include "support/linux/caches.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace gnnscope {
namespace {

int countOf(std::initializer_list<bool> conditions)
{
    return static_cast<int>(std::ranges::count(conditions, true));
}

class StepWork {
public:
    StepWork(const Problem& problem, const Plan& plan) : m_problem(problem), m_plan(plan) {}

    Work forward(const Step& step) const
    {
        return core(step, Direction::Forward) +
               pointwiseWork(rowsOf(step), step.width, countOf({step.bias != none, step.addend != none, step.relu}),
                             countOf({step.addend != none})) +
               pointwiseWork(rowsOf(step), -widthKeptInCache(step), 0, 1) + savedByFormats(step);
    }

    Work backward(const Step& step) const
    {
        const bool passesOn = step.isEpilogueAlone();
        const bool hasEpilogue = step.relu || step.bias != none;
        // On its own, a ReLU's backward pass reads the gradient and the output, and writes; a bias's only reads.
        const Work epilogue = pointwiseWork(rowsOf(step), step.width, countOf({step.bias != none, step.relu}),
                                            countOf({step.relu, passesOn && step.relu, passesOn && hasEpilogue}));
        const bool goesFurther = step.inputNeedsGradient || step.other != none || step.weight != none;
        return (goesFurther ? epilogue + core(step, Direction::Backward) : epilogue) + savedByFormatsBackward(step);
    }

    /// A region moves only its inputs, its outputs, its weights and the edges' ends. Its last step answers for them.
    Work withRegionBytes(Work work, const Step& step, Direction direction) const
    {
        if (step.region == none) {
            return work;
        }
        const Region& region = m_plan.regions[step.region];
        const Step* answering = &m_plan.steps[region.last - 1];
        while (direction == Direction::Backward && !answering->needsBackward) {
            --answering;
        }
        work.leastBytes = answering == &step ? numbersMovedBy(region, direction) * sizeof(float) : 0;
        return work;
    }

private:
    double numbersMovedBy(const Region& region, Direction direction) const
    {
        const double withGradient = direction == Direction::Backward ? 2 : 1;
        std::set<int> inputs;
        double numbers = 0;
        double edges = 0;
        for (int value = region.first; value <= region.last; ++value) {
            const Step& step = m_plan.steps[value - 1];
            std::ranges::copy_if(step.reads(), std::inserter(inputs, inputs.end()),
                                 [&](int read) { return read < region.first; });
            numbers += step.transient ? 0 : static_cast<double>(rowsOf(step) * step.width);
            numbers += step.kind == OperatorKind::Transform ? withGradient * step.inputWidth * step.width : 0;
            edges = region.followsEdges && isEdges(step.inputDomain)
                        ? static_cast<double>(m_problem.rowsIn(step.inputDomain))
                        : edges;
        }
        for (const int value : inputs) {
            const Step features;
            const Step& maker = value == 0 ? features : m_plan.steps[value - 1];
            numbers += (maker.needsBackward ? withGradient : 1) *
                       static_cast<double>(m_problem.rowsIn(maker.domain) * widthOf(value));
        }
        return numbers + edges;
    }

    std::int64_t rowsOf(const Step& step) const { return m_problem.rowsOf(step); }
    int widthOf(int value) const { return value == 0 ? m_problem.model.sizes.features : m_plan.steps[value - 1].width; }

    /// Whether the step's fused layer gives that value.
    bool comesFromOwnLayer(const Step& step, int value) const
    {
        const auto* first = &step;
        while (first->fusedBefore) {
            --first;
        }
        return value > first - m_plan.steps.data();
    }

    /// Of what a step of a fused layer reads and writes.
    int widthKeptInCache(const Step& step) const
    {
        return (comesFromOwnLayer(step, step.input) ? step.inputWidth : 0) +
               (countOf({comesFromOwnLayer(step, step.addend), step.transient}) * step.width);
    }

    /// Bytes are counted as float32, so this takes off half of them for so many `matrices` in bfloat16.
    static Work savedBy(NumberFormat format, std::int64_t rows, int width, int matrices)
    {
        return pointwiseWork(rows, roomOf(width, format) - width, 0, matrices);
    }

    Work savedByFormats(const Step& step) const
    {
        const bool readsInput = !step.sparseInput && !comesFromOwnLayer(step, step.input);
        const bool readsAddend = step.addend != none && !comesFromOwnLayer(step, step.addend);
        return savedBy(step.inputFormat, m_problem.rowsIn(step.inputDomain), step.inputWidth, countOf({readsInput})) +
               savedBy(step.format, rowsOf(step), step.width, countOf({!step.transient})) +
               (readsAddend ? savedBy(m_plan.formatOf(step.addend), rowsOf(step), step.width, 1) : Work());
    }

    Work savedByFormatsBackward(const Step& step) const
    {
        // Each product or sum of the backward pass moves one matrix of the input's shape and one of the result's.
        const int kernels = step.isEpilogueAlone() ? 0 : countOf({step.inputNeedsGradient, step.weight != none});
        return savedBy(step.inputFormat, m_problem.rowsIn(step.inputDomain), step.inputWidth,
                       step.sparseInput ? 0 : kernels) +
               savedBy(step.format, rowsOf(step), step.width, kernels + countOf({step.relu}));
    }

    Work core(const Step& step, Direction direction) const
    {
        if (step.kind == OperatorKind::EdgeInput || step.lookUp) {
            return {};
        }
        const Aggregation& how = step.aggregation;
        const OperatorRules& rules = rulesOf(step);
        const Work work = rules.work({.step = step,
                                      .rows = rowsOf(step),
                                      .inputRows = m_problem.rowsIn(step.inputDomain),
                                      .otherWidth = step.other != none ? widthOf(step.other) : 0,
                                      .nodes = how.regroupsByType() ? rowsOf(step) : m_problem.rowsIn(how.targets()),
                                      .edges = m_problem.termsOf(how),
                                      .hasWeights = !m_problem.dataset->graph.weights.empty(),
                                      .featureDensity = m_problem.featureDensity,
                                      .types = m_problem.model.sizes.typeCount(step.per)},
                                     direction);
        return rules.countsFlopsByConvention() ? work.byConvention() : work;
    }

    const Problem& m_problem;
    const Plan& m_plan;
};

Work lossWork(const Problem& problem, const Step& output)
{
    const Objective& objective = problem.objective;
    const std::int64_t rows = problem.rowsIn(output.domain);
    if (objective.kind == Objective::Kind::Classes) {
        return crossEntropyWork(rows, objective.trainingCount(), output.width);
    }
    // A pair takes a dot product, and sends a gradient to both its nodes. An MLP has two products, each with two more
    // backward.
    const bool ofLinks = objective.kind == Objective::Kind::Links;
    const std::array flopsOfDecoder{6, 10, (12 * output.width) + 8};
    return pointwiseWork(objective.trainingCount(), ofLinks ? output.width : 1,
                         ofLinks ? flopsOfDecoder.at(static_cast<std::size_t>(objective.links.decoder)) : 4, 0) +
           pointwiseWork(rows, output.width, 0, ofLinks ? 2 : 3);
}

} // namespace

std::int64_t parameterCount(const Problem& problem)
{
    std::int64_t count = 0;
    for (const std::vector<float>& values : problem.weights) {
        count += std::ssize(values);
    }
    return count;
}

std::map<int, Work> workByOperator(const Problem& problem, const Plan& plan, std::span<const Problem> levels,
                                   std::span<const int> levelOf)
{
    const OperatorIndex index(problem);
    std::map<int, Work> work;
    int timed = none;
    for (const Step& step : plan.steps) {
        const StepWork counter(levels.empty() ? problem : levels[levelOf[&step - plan.steps.data()]], plan);
        timed = step.fusedBefore ? timed : index.forward(step);
        work[timed] = work[timed] + counter.withRegionBytes(counter.forward(step), step, Direction::Forward);
        if (step.needsBackward) {
            work[index.backward(step)] =
                work[index.backward(step)] + counter.withRegionBytes(counter.backward(step), step, Direction::Backward);
        }
    }
    if (problem.task == Task::Train) {
        work[index.loss()] = lossWork(levels.empty() ? problem : levels.front(), plan.steps.back()).byConvention();
        work[index.update()] = adamWork(parameterCount(problem)).byConvention();
    }
    if (!levels.empty()) {
        work[OperatorIndex::Gather] =
            pointwiseWork(gatheredRows(plan, levels, levelOf), problem.model.sizes.features, 0, 2);
    }
    return work;
}

std::int64_t blockColumnsFor(const Walk& walk, std::int64_t width)
{
    constexpr std::int64_t usualBlock = 32;
    if (walk.layout == Layout::ColumnMajor) {
        return 1;
    }
    return std::min(width,
                    walk.blockColumns > 0 ? walk.blockColumns : (walk.layout == Layout::Blocked ? usualBlock : width));
}

std::int64_t tileRowsFor(const Walk& walk, std::int64_t width)
{
    constexpr std::int64_t usualCacheBytes = 8 << 20;
    std::int64_t rows = walk.tileRows > 0 ? walk.tileRows : mostNodes;
    if (walk.tileRows == Walk::sizedByCache) {
        const std::int64_t rowBytes = blockColumnsFor(walk, width) * (walk.bfloat16 ? 2 : 4);
        rows = std::max<std::int64_t>(1, bytesOfLargestCache().value_or(usualCacheBytes) / 2 / rowBytes);
    }
    return walk.indexBytes == 2 ? std::min<std::int64_t>(rows, 1 << 16) : rows;
}

double estimatedBytes(const Problem& problem, const Variant& variant)
{
    constexpr double bytesPerEdge = 32;
    if (problem.task == Task::Search) {
        // Both directions, twice while they are copied, and the nodes' state.
        return (16.0 * static_cast<double>(problem.dataset->graph.edgeCount())) +
               (64.0 * problem.dataset->graph.nodeCount());
    }
    if (const int ranks = variant.tuning().ranks.count; ranks > 0) {
        // One rank's share, since the others may run elsewhere.
        Variant alone = variant;
        alone.set(findOptimization("ranks"), switchedOff);
        return estimatedBytes(problem, alone) / ranks;
    }
    if (problem.stream) {
        return estimatedStreamBytes(problem, variant);
    }
    // PyG frees one relation's rows before it makes the next one's.
    if (needsMorePairs(problem, variant.tuning()) && !variant.backend().isFramework()) {
        return estimatedBytes(withEveryPair(problem), variant);
    }
    const double nodes = problem.dataset->graph.nodeCount();
    const double edges = static_cast<double>(problem.dataset->graph.edgeCount()) + nodes;
    const bool training = problem.task == Task::Train;
    if (problem.batching && !variant.backend().isFramework()) {
        // A batch is small beside the features and the samplers' tables.
        return (nodes * problem.dataset->features.width * sizeof(float)) + (edges * bytesPerEdge);
    }
    const Implementation implementation = variant.backend().implementation;
    const bool storesMessages = implementation == Implementation::TorchScatter ||
                                (implementation == Implementation::Pyg && !variant.tuning().csrInput);

    // The check keeps every value, and in training its gradient.
    double numbers =
        (nodes * problem.dataset->features.width) + (static_cast<double>(parameterCount(problem)) * (training ? 5 : 1));
    double messages = 0;
    // DGL's attention stores no row for an edge, much like ours.
    const Plan plan =
        makePlan(problem, implementation == Implementation::Dgl ? Variant("cpu,hoist=off,fuse-edges=off") : variant);
    for (const Step& step : plan.steps) {
        const bool inCache = step.inEdgeLoop && step.transient &&
                             (!training || variant.tuning().recompute || step.kind == OperatorKind::Aggregate);
        numbers += inCache ? 0 : static_cast<double>(problem.rowsIn(step.domain)) * step.width * (training ? 2 : 1);
        if (step.attention) {
            numbers += training ? 2 * edges * step.attention->heads : 0;
        } else if (step.kind == OperatorKind::Aggregate && step.aggregation.relation == Relation::Neighbours &&
                   storesMessages) {
            messages = std::max(messages, edges * step.width * (step.takesExtreme() && training ? 5 : 2));
        }
    }
    return ((numbers + messages) * sizeof(float)) + (edges * bytesPerEdge);
}

std::string memoryRemedy(const Problem& problem, const Variant& variant)
{
    if (problem.task == Task::Search) {
        return "Use a smaller graph, or fewer variants";
    }
    if (problem.stream) {
        return "Fewer neighbours, layers or events in a batch would help, and so would dedup";
    }
    if (needsMorePairs(problem, variant.tuning())) {
        return "It has a row for every node in every relation, which cpu with compact-pairs does not";
    }
    if (variant.backend().implementation == Implementation::TorchScatter) {
        return "It stores a message for each edge, which cpu does not";
    }
    if (!(variant.tuning().fuseEdges && variant.tuning().recompute) &&
        std::ranges::any_of(problem.model.operators, isEdges, &Operator::domain)) {
        return "It stores rows for each edge, which cpu does not";
    }
    return std::string("A narrower model (--set hidden=N) or fewer layers would help") +
           (problem.task == Task::Train ? ", and inference needs about half" : "");
}

} // namespace gnnscope
