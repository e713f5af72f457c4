#include "engine/backends/cost.h"

#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/training.h"
#include "engine/plan/operator_index.h"

#include <algorithm>

namespace gnnscope {
namespace {

int countOf(std::initializer_list<bool> conditions)
{
    return static_cast<int>(std::ranges::count(conditions, true));
}

class StepWork {
public:
    explicit StepWork(const Graph& graph)
        : m_nodes(graph.nodeCount()),
          m_edges(graph.edgeCount()),
          m_loopedEdges(m_edges + m_nodes),
          m_weighted(!graph.weights.empty())
    {
        for (NodeId node = 0; node < m_nodes; ++node) {
            m_loopedEdges -= std::ssize(std::ranges::equal_range(graph.sourcesOf(node), node));
        }
    }

    Work forward(const Step& step) const
    {
        const Work epilogue =
            pointwiseWork(m_nodes, step.width, countOf({step.bias != none, step.addend != none, step.relu}),
                          countOf({step.addend != none}));
        return core(step) + epilogue;
    }

    Work backward(const Step& step) const
    {
        const bool passesOn = step.kind == StepKind::Pointwise;
        const bool hasEpilogue = step.relu || step.bias != none;
        // On its own, a ReLU's backward pass reads the gradient and the output, and writes; a bias's only reads.
        const Work epilogue = pointwiseWork(m_nodes, step.width, countOf({step.bias != none, step.relu}),
                                            countOf({step.relu, passesOn && step.relu, passesOn && hasEpilogue}));
        if (step.kind == StepKind::Transform) {
            return epilogue + core(step) + (step.inputNeedsGradient ? core(step) : Work());
        }
        if (passesOn || !step.inputNeedsGradient) {
            return epilogue;
        }
        return epilogue + (step.takesMaximum() ? maxBackwardWork(m_nodes, edgesOf(step), step.width) : core(step));
    }

private:
    EdgeIndex edgesOf(const Step& step) const { return step.aggregation.selfLoops ? m_loopedEdges : m_edges; }

    Work core(const Step& step) const
    {
        if (step.kind == StepKind::Transform) {
            return transformWork(m_nodes, step.inputWidth, step.width);
        }
        if (step.kind == StepKind::Aggregate) {
            const Aggregation& how = step.aggregation;
            return aggregateWork(m_nodes, edgesOf(step), step.width,
                                 how.factor == EdgeFactor::Norm || how.reduction == Reduction::Mean ||
                                     (how.factor == EdgeFactor::Weight && m_weighted));
        }
        return pointwiseWork(m_nodes, step.width, countOf({step.kind == StepKind::Dropout}), 2);
    }

    NodeId m_nodes;
    EdgeIndex m_edges;
    EdgeIndex m_loopedEdges;
    bool m_weighted;
};

std::int64_t parameterCount(const Problem& problem)
{
    std::int64_t count = 0;
    for (const std::vector<float>& values : problem.weights) {
        count += std::ssize(values);
    }
    return count;
}

} // namespace

std::map<int, Work> workByOperator(const Problem& problem, const Plan& plan)
{
    const OperatorIndex index(problem.model, problem.task);
    const StepWork counter(problem.dataset->graph);
    std::map<int, Work> work;
    for (const Step& step : plan.steps) {
        work[index.forward(step)] = counter.forward(step);
        if (step.needsBackward) {
            work[index.backward(step)] = counter.backward(step);
        }
    }
    if (problem.task == Task::Train) {
        work[index.loss()] = crossEntropyWork(problem.dataset->graph.nodeCount(), problem.trainingNodeCount(),
                                              problem.dataset->nodeLabels.classes);
        work[index.update()] = adamWork(parameterCount(problem));
    }
    return work;
}

double estimatedBytes(const Problem& problem, const Variant& variant)
{
    constexpr double bytesPerEdge = 32;
    const double nodes = problem.dataset->graph.nodeCount();
    const double edges = static_cast<double>(problem.dataset->graph.edgeCount()) + nodes;
    const bool training = problem.task == Task::Train;
    const bool storesMessages = variant.backend().implementation == Implementation::TorchScatter;

    // The check keeps every value, and in training its gradient.
    double numbers =
        (nodes * problem.dataset->features.width) + (static_cast<double>(parameterCount(problem)) * (training ? 5 : 1));
    double messages = 0;
    for (const Step& step : makePlan(problem.model, problem.task, variant).steps) {
        numbers += nodes * step.width * (training ? 2 : 1);
        if (step.kind == StepKind::Aggregate && storesMessages) {
            messages = std::max(messages, edges * step.width * (step.takesMaximum() && training ? 5 : 2));
        }
    }
    return ((numbers + messages) * sizeof(float)) + (edges * bytesPerEdge);
}

std::string memoryRemedy(const Problem& problem, const Variant& variant)
{
    if (variant.backend().implementation == Implementation::TorchScatter) {
        return "It stores a message for each edge, which torch-sparse and cpu do not";
    }
    return std::string("A narrower model (--set hidden=N) or fewer layers would help") +
           (problem.task == Task::Train ? ", and inference needs about half" : "");
}

} // namespace gnnscope
