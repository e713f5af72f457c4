#include "engine/reference/evaluator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

/// Calls `visit(neighbour, weight)` for each edge of a row, with one loop in place of the row's own if asked.
template <class Visit>
void forEachEdge(const Graph& graph, NodeId row, bool selfLoops, const Visit& visit)
{
    double loopWeight = 1;
    for (EdgeIndex edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
        if (selfLoops && graph.sources[edge] == row) {
            loopWeight = graph.weight(edge);
        } else {
            visit(graph.sources[edge], graph.weight(edge));
        }
    }
    if (selfLoops) {
        visit(row, loopWeight);
    }
}

template <class Number>
void addScaled(Row& sum, double factor, const Number* row)
{
    if (factor != 0) {
        for (std::size_t column = 0; column < sum.size(); ++column) {
            sum[column] += factor * row[column];
        }
    }
}

double logSumExp(const Row& scores)
{
    const double largest = std::ranges::max(scores);
    return largest + std::log(std::transform_reduce(scores.begin(), scores.end(), 0.0, std::plus(),
                                                    [&](double score) { return std::exp(score - largest); }));
}

} // namespace

Evaluator::Evaluator(const Problem& problem, const Cancellation& cancellation, const Evidence* evidence)
    : m_problem(problem),
      m_operators(problem.model.operators),
      m_graph(problem.dataset->graph),
      m_cancellation(cancellation),
      m_evidence(evidence),
      m_consumers(consumersOf(problem.model)),
      m_trainingNodes(static_cast<double>(problem.trainingNodeCount())),
      m_values(m_operators.size()),
      m_gradients(m_operators.size()),
      m_maximumShares(m_operators.size())
{
    for (const bool selfLoops : {false, true}) {
        Degrees& degrees = m_degrees[selfLoops];
        degrees.weighted.resize(m_graph.nodeCount());
        degrees.counted.resize(m_graph.nodeCount());
        for (NodeId node = 0; node < m_graph.nodeCount(); ++node) {
            forEachEdge(m_graph, node, selfLoops, [&](NodeId, double weight) {
                degrees.weighted[node] += weight;
                degrees.counted[node] += 1;
            });
        }
    }
}

/// Calls `visit(first, end)` on ranges of nodes, from several threads.
template <class Visit>
void Evaluator::forEachNode(const Visit& visit) const
{
    constexpr NodeId rangeNodes = 512;
    const NodeId batchNodes = 8 * rangeNodes * m_problem.threads;
    for (NodeId batch = 0; batch < m_graph.nodeCount(); batch += batchNodes) {
        m_cancellation.throwIfRequested();
        const NodeId batchEnd = std::min(batch + batchNodes, m_graph.nodeCount());
#pragma omp parallel for schedule(dynamic) num_threads(m_problem.threads)
        for (NodeId first = batch; first < batchEnd; first += rangeNodes) {
            visit(first, std::min(first + rangeNodes, batchEnd));
        }
    }
}

template <class RowOf>
std::vector<double> Evaluator::allRows(int op, const RowOf& rowOf) const
{
    const std::int64_t width = m_operators[op].width;
    std::vector<double> rows(m_graph.nodeCount() * width);
    forEachNode([&](NodeId first, NodeId end) {
        for (NodeId node = first; node < end; ++node) {
            std::ranges::copy(rowOf(node), rows.begin() + (node * width));
        }
    });
    return rows;
}

/// Empty if neither has it.
Row Evaluator::knownRow(int op, NodeId node, const std::vector<double>& stored, const float* held) const
{
    const std::int64_t width = m_operators[op].width;
    if (!stored.empty()) {
        return {stored.begin() + (node * width), stored.begin() + ((node + 1) * width)};
    }
    if (held != nullptr) {
        const float* first = held + (m_evidence->positionOf[node] * width);
        return {first, first + width};
    }
    return {};
}

Row Evaluator::value(int op, NodeId node) const
{
    Row known = knownRow(op, node, m_values[op], m_evidence != nullptr ? m_evidence->values[op] : nullptr);
    return known.empty() ? computeValue(op, node) : std::move(known);
}

Row Evaluator::computeValue(int op, NodeId node) const
{
    const Operator& self = m_operators[op];
    const std::int64_t width = self.width;
    if (self.kind == OperatorKind::Input) {
        const auto first = m_problem.dataset->features.values.begin() + (node * width);
        return {first, first + width};
    }
    if (self.kind == OperatorKind::Aggregate) {
        return aggregate(self, node);
    }
    Row row = value(self.input, node);
    if (self.kind == OperatorKind::Transform) {
        Row product(width);
        for (std::int64_t column = 0; column < std::ssize(row); ++column) {
            addScaled(product, row[column], &m_problem.weights[self.parameter][column * width]);
        }
        return product;
    }
    if (self.kind == OperatorKind::Bias) {
        addScaled(row, 1, m_problem.weights[self.parameter].data());
    } else if (self.kind == OperatorKind::Add) {
        addScaled(row, 1, value(self.other, node).data());
    } else if (self.kind == OperatorKind::Relu) {
        std::ranges::replace_if(row, [](double number) { return number < 0; }, 0);
    }
    return row;
}

double Evaluator::coefficient(const Aggregation& aggregation, NodeId source, NodeId target, double weight) const
{
    const Degrees& degrees = m_degrees.at(aggregation.selfLoops);
    double factor = aggregation.factor == EdgeFactor::One ? 1 : weight;
    if (aggregation.factor == EdgeFactor::Norm) {
        const double product = degrees.weighted[source] * degrees.weighted[target];
        factor = product == 0 ? 0 : weight / std::sqrt(product);
    }
    return aggregation.reduction == Reduction::Mean ? factor / degrees.counted[target] : factor;
}

Row Evaluator::aggregate(const Operator& op, NodeId target) const
{
    Row result(op.width);
    bool first = true;
    forEachEdge(m_graph, target, op.aggregation.selfLoops, [&](NodeId source, double weight) {
        const Row message = value(op.input, source);
        if (op.aggregation.reduction != Reduction::Max) {
            addScaled(result, coefficient(op.aggregation, source, target, weight), message.data());
        } else if (std::exchange(first, false)) {
            result = message;
        } else {
            std::ranges::transform(result, message, result.begin(), std::ranges::max);
        }
    });
    return result;
}

void Evaluator::storeValues()
{
    for (int op = 1; op < std::ssize(m_operators); ++op) {
        m_values[op] = allRows(op, [&](NodeId node) { return computeValue(op, node); });
        for (const int read : {m_operators[op].input, m_operators[op].other}) {
            if (read != none && m_consumers[read].back() == op) {
                m_values[read] = std::vector<double>();
            }
        }
    }
}

double Evaluator::loss() const
{
    double sum = 0;
    for (NodeId node = 0; node < m_graph.nodeCount(); ++node) {
        if (const int target = m_problem.trainingTargets[node]; target != noLabel) {
            const Row scores = value(m_problem.model.output(), node);
            sum += logSumExp(scores) - scores[target];
        }
    }
    return sum / m_trainingNodes;
}

void Evaluator::prepareGradients(bool store)
{
    m_transposed = transposed(m_graph);
    const std::vector<bool> needed = dependsOnParameters(m_problem.model);
    for (int op = m_problem.model.output(); op > 0; --op) {
        const Operator& self = m_operators[op];
        if (store && needed[op]) {
            m_gradients[op] = allRows(op, [&](NodeId node) { return computeGradient(op, node); });
        }
        if (self.kind == OperatorKind::Aggregate && self.aggregation.reduction == Reduction::Max && needed[op]) {
            m_maximumShares[op] = allRows(op, [&](NodeId node) { return sharesOfMaximum(op, node); });
        }
    }
}

Row Evaluator::gradient(int op, NodeId node) const
{
    Row known = knownRow(op, node, m_gradients[op], m_evidence != nullptr ? m_evidence->gradients[op] : nullptr);
    return known.empty() ? computeGradient(op, node) : std::move(known);
}

Row Evaluator::computeGradient(int op, NodeId node) const
{
    if (op == m_problem.model.output()) {
        return lossGradient(node);
    }
    Row sum(m_operators[op].width);
    for (const int consumer : m_consumers[op]) {
        addGradientFrom(consumer, node, sum);
    }
    return sum;
}

Row Evaluator::lossGradient(NodeId node) const
{
    const int target = m_problem.trainingTargets[node];
    Row row(m_operators.back().width);
    if (target != noLabel) {
        const Row scores = value(m_problem.model.output(), node);
        const double normalizer = logSumExp(scores);
        std::ranges::transform(scores, row.begin(),
                               [&](double score) { return std::exp(score - normalizer) / m_trainingNodes; });
        row[target] -= 1 / m_trainingNodes;
    }
    return row;
}

/// The gradient of a maximum over the number of sources that attain it.
Row Evaluator::sharesOfMaximum(int op, NodeId target) const
{
    const Row maxima = value(op, target);
    Row ties(maxima.size());
    forEachEdge(m_graph, target, m_operators[op].aggregation.selfLoops, [&](NodeId source, double) {
        const Row message = value(m_operators[op].input, source);
        for (std::size_t column = 0; column < ties.size(); ++column) {
            ties[column] += message[column] == maxima[column] ? 1 : 0;
        }
    });
    std::ranges::transform(gradient(op, target), ties, ties.begin(),
                           [](double whole, double count) { return whole / std::max(count, 1.0); });
    return ties;
}

void Evaluator::addGradientFrom(int consumer, NodeId node, Row& sum) const
{
    const Operator& op = m_operators[consumer];
    const auto addWhere = [&sum](const Row& arriving, const auto& passes) {
        for (std::size_t column = 0; column < sum.size(); ++column) {
            sum[column] += passes(column) ? arriving[column] : 0;
        }
    };
    if (op.kind == OperatorKind::Aggregate) {
        forEachEdge(m_transposed, node, op.aggregation.selfLoops, [&](NodeId target, double weight) {
            if (op.aggregation.reduction != Reduction::Max) {
                addScaled(sum, coefficient(op.aggregation, node, target, weight), gradient(consumer, target).data());
                return;
            }
            const Row own = value(op.input, node);
            const Row maxima = value(consumer, target);
            addWhere(knownRow(consumer, target, m_maximumShares[consumer], nullptr),
                     [&](std::size_t column) { return own[column] == maxima[column]; });
        });
    } else if (op.kind == OperatorKind::Transform) {
        const Row arriving = gradient(consumer, node);
        for (std::size_t column = 0; column < sum.size(); ++column) {
            sum[column] += std::transform_reduce(arriving.begin(), arriving.end(),
                                                 &m_problem.weights[op.parameter][column * op.width], 0.0);
        }
    } else if (op.kind == OperatorKind::Relu) {
        const Row output = value(consumer, node);
        addWhere(gradient(consumer, node), [&](std::size_t column) { return output[column] > 0; });
    } else {
        addScaled(sum, 1, gradient(consumer, node).data());
    }
}

std::vector<Row> Evaluator::parameterGradient(int op, std::span<const int> rows) const
{
    const Operator& self = m_operators[op];
    std::vector<Row> total(rows.size(), Row(self.width));
    forEachNode([&](NodeId first, NodeId end) {
        std::vector<Row> part(rows.size(), Row(self.width));
        for (NodeId node = first; node < end; ++node) {
            const Row arriving = gradient(op, node);
            const Row input = self.kind == OperatorKind::Bias ? Row{1} : value(self.input, node);
            for (std::size_t index = 0; index < rows.size(); ++index) {
                addScaled(part[index], input[rows[index]], arriving.data());
            }
        }
#pragma omp critical
        for (std::size_t index = 0; index < rows.size(); ++index) {
            addScaled(total[index], 1, part[index].data());
        }
    });
    return total;
}

} // namespace gnnscope
