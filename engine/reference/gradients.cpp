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
        if (needed[op] && isStored(op)) {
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
    if (op.kind == OperatorKind::BatchNorm) {
        return normGradient(consumer, row);
    }
    return ruleOf(consumer).gradient(asOther ? RowRule::Term::Other : RowRule::Term::Input,
                                     m_operators[asOther ? op.other : op.input].width, gradient(consumer, row),
                                     [&](RowRule::Term term) { return termOf(consumer, term, row); });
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
    const auto termsOf = [&](std::int64_t at) {
        return normTerms(normalized(op, at), gradient(op, at), parameterOf(op));
    };
    const Row means = m_memories[op].backward.get(0, [&] {
        const std::int64_t rows = m_problem.rowsIn(m_operators[op].domain);
        Row sum(2 * static_cast<std::size_t>(m_operators[op].width));
        for (std::int64_t other = 0; other < rows; ++other) {
            addToColumns(sum, 1 / static_cast<double>(rows), termsOf(other));
        }
        return sum;
    });
    return normInputGradient(normalized(op, row), termsOf(row), m_rounding.disturbed(means, op));
}

std::vector<Row> Evaluator::parameterGradient(int op, std::span<const int> rows) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = m_problem.model.parameters[self.parameter].columns;
    const auto add = [&](std::int64_t row, std::vector<Row>& sums) {
        const Row arriving = gradient(op, row);
        if (self.kind == OperatorKind::Transform) {
            const Row input = value(self.input, row);
            for (std::size_t index = 0; index < rows.size(); ++index) {
                m_rounding.add(sums[index], input[rows[index]], arriving.data());
            }
            return;
        }
        // A batch norm's gain multiplies the normalized row.
        const auto terms = [&](RowRule::Term term) {
            return self.kind == OperatorKind::BatchNorm ? normalized(op, row).plain : termOf(op, term, row);
        };
        m_rounding.add(sums[0], 1, ruleOf(op).parameterTerm(arriving, terms).data());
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
