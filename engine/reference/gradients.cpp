// The evaluator's backward half.
#include "engine/reference/evaluator.h"

#include <numeric>

namespace gnnscope {

void Evaluator::prepareGradients(bool store)
{
    const Pairs& pairs = m_problem.objective.trainingPairs;
    EdgeList both{.nodes = m_problem.dataset->graph.nodeCount(),
                  .sources = pairs.firsts,
                  .targets = pairs.seconds,
                  .weights = pairs.linked};
    both.mirror();
    m_pairs = buildGraph(both);
    const std::vector<bool> needed = dependsOnParameters(m_problem.model);
    for (int op = m_problem.model.output(); op > 0 && store; --op) {
        if (needed[op] && !isEdges(m_operators[op].domain)) {
            m_memories[op].gradients = allRows(op, &Evaluator::computeGradient);
        }
    }
}

Row Evaluator::gradient(int op, std::int64_t row) const
{
    const bool mayUseEvidence = m_evidence != nullptr && m_memories.back().gradients.empty();
    Row known = knownRow(op, row, m_memories[op].gradients, mayUseEvidence ? m_evidence->gradients[op] : nullptr);
    return m_rounding.disturbed(known.empty() ? computeGradient(op, row) : std::move(known), op);
}

Row Evaluator::computeGradient(int op, std::int64_t row) const
{
    if (op == m_problem.model.output()) {
        return lossGradient(row);
    }
    Row sum(m_operators[op].width);
    int previous = none;
    for (const int consumer : m_consumers[op]) {
        // An operator that reads this one twice is listed twice.
        const bool asOther = m_operators[consumer].input != op || std::exchange(previous, consumer) == consumer;
        addScaled(sum, 1, m_rounding.disturbed(gradientThrough(consumer, asOther, row), consumer).data());
    }
    return sum;
}

Row Evaluator::gradientThrough(int consumer, bool asOther, std::int64_t row) const
{
    const Operator& op = m_operators[consumer];
    if (op.kind == OperatorKind::Aggregate) {
        return aggregateGradient(consumer, row);
    }
    if (op.kind == OperatorKind::Softmax) {
        return softmaxGradient(consumer, row);
    }
    if (op.kind == OperatorKind::LayerNorm || op.kind == OperatorKind::BatchNorm) {
        return normGradient(consumer, row);
    }
    const std::size_t width = m_operators[asOther ? op.other : op.input].width;
    const std::size_t whole = op.width;
    Row arriving = gradient(consumer, row);
    switch (op.kind) {
    case OperatorKind::Transform:
        return rowOf(width, [&](std::size_t column) {
            return std::transform_reduce(arriving.begin(), arriving.end(), parameterOf(consumer) + (column * whole),
                                         0.0);
        });
    case OperatorKind::Add:
        return headSums(arriving, width);
    case OperatorKind::Multiply:
        return headSums(rowOf(whole,
                              [&, factor = value(asOther ? op.input : op.other, row)](std::size_t column) {
                                  return arriving[column] * ofHead(factor, column, whole);
                              }),
                        width);
    case OperatorKind::Relu:
    case OperatorKind::MaxK:
        return rowOf(width, [&, output = value(consumer, row)](std::size_t column) {
            return output[column] != 0 ? arriving[column] : 0;
        });
    case OperatorKind::Map:
        return rowOf(width, [&, input = value(op.input, row)](std::size_t column) {
            return arriving[column] * m_rounding.slopeOf(op.mapping, input[column], consumer);
        });
    case OperatorKind::Concatenate:
        return rowOf(width, [&](std::size_t column) { return arriving[(asOther ? whole - width : 0) + column]; });
    case OperatorKind::HeadScore:
        return rowOf(
            width, [&](std::size_t column) { return ofHead(arriving, column, width) * parameterOf(consumer)[column]; });
    case OperatorKind::HeadSum:
        return rowOf(width, [&](std::size_t column) { return ofHead(arriving, column, width); });
    case OperatorKind::HeadMean:
        return rowOf(width, [&](std::size_t column) {
            return arriving[column % whole] * static_cast<double>(whole) / static_cast<double>(width);
        });
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Bias:
    case OperatorKind::Aggregate:
    case OperatorKind::Dropout:
    case OperatorKind::Softmax:
    case OperatorKind::LayerNorm:
    case OperatorKind::BatchNorm:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    return arriving;
}

Row Evaluator::aggregateGradient(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = self.width;
    Row sum(width);
    m_topology.forEachUse(self.aggregation, row, [&](std::int64_t use, double coefficient) {
        if (self.aggregation.reduction != Reduction::Max) {
            m_rounding.add(sum, coefficient, asMessage(self, gradient(op, use)).data());
            return;
        }
        // Inputs that tie for a maximum share its gradient equally.
        const Row maxima = m_memories[op].forward.get(use, [&] { return computeValue(op, use); });
        const Row shares = m_memories[op].backward.get(use, [&] {
            Row ties(width);
            m_topology.forEachInput(self.aggregation, use, [&](std::int64_t from, double) {
                const Row message = value(self.input, from);
                addScaled(ties, m_rounding.claimInTie(from), rowOf(width, [&](std::size_t column) {
                                                                 return message[column] == maxima[column] ? 1 : 0;
                                                             }).data());
            });
            return rowOf(width, [&, whole = gradient(op, use)](std::size_t column) {
                return ties[column] > 0 ? whole[column] / ties[column] : 0;
            });
        });
        const Row own = value(self.input, row);
        addScaled(sum, m_rounding.claimInTie(row), rowOf(width, [&](std::size_t column) {
                                                       return own[column] == maxima[column] ? shares[column] : 0;
                                                   }).data());
    });
    return sum;
}

Row Evaluator::softmaxGradient(int op, EdgeIndex edge) const
{
    const std::size_t heads = m_operators[op].width;
    const Topology::Edges& edges = m_topology.edges(m_operators[op].aggregation.selfLoops);
    const NodeId target = edges.targetOf(edge);
    const Row expected = m_memories[op].backward.get(target, [&] {
        Row sum(heads);
        for (EdgeIndex other = edges.graph.offsets[target]; other < edges.graph.offsets[target + 1]; ++other) {
            const Row shares = value(op, other);
            m_rounding.add(sum, 1, rowOf(heads, [&, arriving = gradient(op, other)](std::size_t head) {
                                       return shares[head] * arriving[head];
                                   }).data());
        }
        return m_rounding.disturbed(sum, op);
    });
    const Row shares = value(op, edge);
    return rowOf(heads, [&, arriving = gradient(op, edge)](std::size_t head) {
        return shares[head] * (arriving[head] - expected[head]);
    });
}

Row Evaluator::normGradient(int op, std::int64_t row) const
{
    const std::size_t width = m_operators[op].width;
    // The gradient before the gain, and then its product with the normalized row.
    const auto termsOf = [&](std::int64_t at) {
        const Row plain = normalized(op, at).first;
        return rowOf(2 * width, [&, arriving = gradient(op, at)](std::size_t index) {
            return arriving[index % width] * parameterOf(op)[index % width] *
                   (index < width ? 1 : plain[index % width]);
        });
    };
    const Row terms = termsOf(row);
    Row means(2 * width);
    if (m_operators[op].kind == OperatorKind::LayerNorm) {
        means = rowOf(2 * width, [&, sums = headSums(terms, 2)](std::size_t index) {
            return sums[index / width] / static_cast<double>(width);
        });
    } else {
        means = m_memories[op].backward.get(0, [&] {
            const std::int64_t rows = m_problem.rowsIn(m_operators[op].domain);
            Row sum(2 * width);
            for (std::int64_t other = 0; other < rows; ++other) {
                addToColumns(sum, 1 / static_cast<double>(rows), termsOf(other));
            }
            return sum;
        });
    }
    means = m_rounding.disturbed(std::move(means), op);
    const std::pair<Row, Row> plainAndFactors = normalized(op, row);
    return rowOf(width, [&](std::size_t column) {
        return plainAndFactors.second[column] *
               (terms[column] - means[column] - (plainAndFactors.first[column] * means[width + column]));
    });
}

std::vector<Row> Evaluator::parameterGradient(int op, std::span<const int> rows) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = m_problem.model.parameters[self.parameter].columns;
    const auto add = [&](std::int64_t row, std::vector<Row>& sums) {
        const Row arriving = gradient(op, row);
        if (self.kind == OperatorKind::Transform || self.kind == OperatorKind::Bias) {
            const Row input = self.kind == OperatorKind::Bias ? Row{1} : value(self.input, row);
            for (std::size_t index = 0; index < rows.size(); ++index) {
                m_rounding.add(sums[index], input[rows[index]], arriving.data());
            }
            return;
        }
        const Row scaled = self.kind == OperatorKind::HeadScore ? value(self.input, row) : normalized(op, row).first;
        m_rounding.add(sums[0], 1, rowOf(width, [&](std::size_t column) {
                                       return scaled[column] * ofHead(arriving, column, width);
                                   }).data());
    };
    std::vector<Row> total(rows.size(), Row(width));
    forEachRange(op, [&](std::int64_t first, std::int64_t end) {
        std::vector<Row> part(rows.size(), Row(width));
        for (std::int64_t row = first; row < end; ++row) {
            add(row, part);
        }
#pragma omp critical
        for (std::size_t index = 0; index < rows.size(); ++index) {
            m_rounding.add(total[index], 1, part[index].data());
        }
    });
    return total;
}

} // namespace gnnscope
