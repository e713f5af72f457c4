#include "engine/backends/cost.h"

#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/attention.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/training.h"
#include "engine/plan/batch_problem.h"
#include "engine/plan/operator_index.h"

#include "engine/temporal/stream_figures.h"

#include <algorithm>
#include <cmath>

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
        return core(step, false) +
               pointwiseWork(rowsOf(step), step.width, countOf({step.bias != none, step.addend != none, step.relu}),
                             countOf({step.addend != none})) +
               pointwiseWork(rowsOf(step), -widthKeptInCache(step), 0, 1);
    }

    Work backward(const Step& step) const
    {
        const bool passesOn = step.isEpilogueAlone();
        const bool hasEpilogue = step.relu || step.bias != none;
        // On its own, a ReLU's backward pass reads the gradient and the output, and writes; a bias's only reads.
        const Work epilogue = pointwiseWork(rowsOf(step), step.width, countOf({step.bias != none, step.relu}),
                                            countOf({step.relu, passesOn && step.relu, passesOn && hasEpilogue}));
        if (step.kind == OperatorKind::Transform) {
            return epilogue + core(step, true) + (step.inputNeedsGradient ? core(step, true) : Work());
        }
        const bool onlyEpilogue = passesOn || (!step.inputNeedsGradient && step.other == none && step.weight == none);
        return onlyEpilogue ? epilogue : epilogue + core(step, true);
    }

private:
    std::int64_t rowsOf(const Step& step) const { return m_problem.rowsOf(step); }
    int widthOf(int value) const { return value == 0 ? m_problem.model.sizes.features : m_plan.steps[value - 1].width; }

    /// Of what a step of a fused layer reads and writes.
    int widthKeptInCache(const Step& step) const
    {
        const auto* first = &step;
        while (first->fusedBefore) {
            --first;
        }
        const auto isOwn = [&](int value) { return value > first - m_plan.steps.data(); };
        return (isOwn(step.input) ? step.inputWidth : 0) + (countOf({isOwn(step.addend), step.transient}) * step.width);
    }

    Work core(const Step& step, bool backward) const
    {
        if (step.sparseInput) {
            const std::int64_t stored =
                std::llround(m_problem.featureDensity * static_cast<double>(rowsOf(step) * step.inputWidth));
            return aggregateWork(rowsOf(step), stored, step.width, true) +
                   pointwiseWork(step.inputWidth - rowsOf(step), step.width, 0, 1);
        }
        if (step.kind == OperatorKind::Transform) {
            return transformWork(rowsOf(step), step.inputWidth, step.width);
        }
        if (step.kind == OperatorKind::Aggregate) {
            return aggregation(step, backward);
        }
        // Operations for each number of the wider side, where a function such as exp counts as one.
        static const std::map<OperatorKind, std::pair<int, int>> forwardAndBackward{
            {OperatorKind::Dropout, {1, 1}},   {OperatorKind::Map, {1, 2}},     {OperatorKind::Multiply, {1, 2}},
            {OperatorKind::HeadScore, {2, 3}}, {OperatorKind::HeadSum, {1, 0}}, {OperatorKind::HeadMean, {1, 1}},
            {OperatorKind::MaxK, {1, 1}},      {OperatorKind::Softmax, {5, 4}}, {OperatorKind::LayerNorm, {6, 10}},
            {OperatorKind::BatchNorm, {6, 10}}};
        const auto counts = forwardAndBackward.contains(step.kind)
                                ? forwardAndBackward.at(step.kind)
                                : std::pair(countOf({step.kind == OperatorKind::Add && step.other != none}), 0);
        const std::int64_t numbers = step.inputWidth + (step.other != none ? widthOf(step.other) : 0) + step.width;
        if (step.kind == OperatorKind::EdgeInput) {
            return {};
        }
        const Work work = pointwiseWork(rowsOf(step), std::max(step.inputWidth, step.width),
                                        backward ? counts.second : counts.first, 0) +
                          pointwiseWork(rowsOf(step), numbers, 0, 1);
        return step.hasConventionalFlops() ? work.byConvention() : work;
    }

    Work aggregation(const Step& step, bool backward) const
    {
        const Aggregation& how = step.aggregation;
        const std::int64_t nodes = m_problem.rowsIn(Domain::Nodes);
        const std::int64_t edges = how.relation == Relation::Members
                                       ? nodes
                                       : m_problem.rowsIn(how.selfLoops ? Domain::LoopedEdges : Domain::Edges);
        if (step.attention) {
            // With the mean of the heads, the result is narrower than the values.
            return attentionWork(*step.attention, nodes, edges, step.inputWidth, widthOf(step.other), backward) +
                   pointwiseWork(nodes, step.width - step.inputWidth, 0, 1);
        }
        const bool weighted = how.factor == EdgeFactor::Norm || how.reduction == Reduction::Mean ||
                              (how.factor == EdgeFactor::Weight && !m_problem.dataset->graph.weights.empty());
        Work work = backward && step.takesMaximum() ? maxBackwardWork(nodes, edges, step.width)
                                                    : aggregateWork(nodes, edges, step.width, weighted);
        // Those assume a row for each node on both sides. An edge's copy of a row takes no arithmetic.
        work = work + pointwiseWork(m_problem.rowsIn(step.inputDomain) + rowsOf(step) - (2 * nodes), step.width, 0, 1);
        work.flops = isEdges(backward ? step.inputDomain : step.domain) && !weighted ? 0 : work.flops;
        work.flops *= step.inputKeep > 0 ? 1.0 * step.inputKeep / step.width : 1;
        return work;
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
    // A pair takes a dot product, and sends a gradient to both its nodes.
    const bool ofLinks = objective.kind == Objective::Kind::Links;
    return pointwiseWork(objective.trainingCount(), ofLinks ? output.width : 1, ofLinks ? 6 : 4, 0) +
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
        work[timed] = work[timed] + counter.forward(step);
        if (step.needsBackward) {
            work[index.backward(step)] = counter.backward(step);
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
        const std::vector<CacheLevel>& caches = thisMachine().caches;
        const std::int64_t rowBytes = blockColumnsFor(walk, width) * (walk.bfloat16 ? 2 : 4);
        rows = std::max<std::int64_t>(1, (caches.empty() ? usualCacheBytes : caches.back().bytes) / 2 / rowBytes);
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
    if (problem.stream) {
        return estimatedStreamBytes(problem, variant);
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
    for (const Step& step :
         makePlan(problem.model, problem.task, implementation == Implementation::Dgl ? Variant("cpu") : variant)
             .steps) {
        numbers += static_cast<double>(problem.rowsIn(step.domain)) * step.width * (training ? 2 : 1);
        if (step.attention) {
            numbers += training ? 2 * edges * step.attention->heads : 0;
        } else if (step.kind == OperatorKind::Aggregate && step.aggregation.relation == Relation::Neighbours &&
                   storesMessages) {
            messages = std::max(messages, edges * step.width * (step.takesMaximum() && training ? 5 : 2));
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
    if (variant.backend().implementation == Implementation::TorchScatter) {
        return "It stores a message for each edge, which cpu does not";
    }
    if (!variant.tuning().fuseAttention && std::ranges::any_of(problem.model.operators, isEdges, &Operator::domain)) {
        return "It stores rows for each edge, which cpu does not for attention";
    }
    return std::string("A narrower model (--set hidden=N) or fewer layers would help") +
           (problem.task == Task::Train ? ", and inference needs about half" : "");
}

} // namespace gnnscope
