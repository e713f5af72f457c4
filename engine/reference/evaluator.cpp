// Values and the loss. Gradients are in gradients.cpp.
#include "engine/reference/evaluator.h"

#include <numeric>
#include <ranges>
#include <utility>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_get_thread_num(); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

double binaryCrossEntropy(double score, double target)
{
    return logSumExp({0, score}) - (target * score);
}

double weightOf(const Objective& objective, std::int64_t row)
{
    return objective.rowWeights.empty() ? 1 : objective.rowWeights[row];
}

} // namespace

Evaluator::Evaluator(const Problem& problem, const Topology& topology, const Cancellation& cancellation,
                     const Evidence* evidence, const Rounding& rounding)
    : m_problem(problem),
      m_operators(problem.model.operators),
      m_topology(topology),
      m_cancellation(cancellation),
      m_evidence(evidence),
      m_rounding(rounding),
      m_consumers(consumersOf(problem.model)),
      m_lossTerms(static_cast<double>(problem.objective.trainingCount())),
      m_recent(problem.threads, std::vector<Recent>(2 * m_operators.size()))
{
    for (const Operator& op : m_operators) {
        const bool perNode = op.kind == OperatorKind::Softmax || isExtreme(op.aggregation.reduction);
        const std::size_t count =
            perNode ? std::max(problem.rowsIn(op.aggregation.targets()), problem.rowsIn(Domain::Graphs))
                    : problem.model.sizes.typeCount(op.per);
        if (op.per != WeightsPer::Model) {
            m_typedWeights.try_emplace(static_cast<int>(m_memories.size()), problem, op);
        }
        m_memories.push_back({.forward = RowCache(count), .backward = RowCache(count)});
    }
}

Row Evaluator::remembered(int op, std::int64_t row, Row (Evaluator::*compute)(int, std::int64_t) const) const
{
    Recent& recent = m_recent[omp_get_thread_num()][(2 * op) + (compute == &Evaluator::computeValue ? 0 : 1)];
    if (recent.row != row) {
        recent = {row, (this->*compute)(op, row)};
    }
    return recent.numbers;
}

void Evaluator::forEachRange(Domain domain, const std::function<void(std::int64_t, std::int64_t)>& visit) const
{
    constexpr std::int64_t rangeRows = 256;
    const std::int64_t rows = m_problem.rowsIn(domain);
    const std::int64_t batchRows = 16 * rangeRows * m_problem.threads;
    for (std::int64_t batch = 0; batch < rows; batch += batchRows) {
        m_cancellation.throwIfRequested();
        const std::int64_t batchEnd = std::min(batch + batchRows, rows);
#pragma omp parallel for schedule(dynamic) num_threads(m_problem.threads) if (batchEnd - batch > rangeRows)
        for (std::int64_t first = batch; first < batchEnd; first += rangeRows) {
            visit(first, std::min(first + rangeRows, batchEnd));
        }
    }
}

std::vector<double> Evaluator::allRows(int op, Row (Evaluator::*compute)(int, std::int64_t) const) const
{
    const std::int64_t width = m_operators[op].width;
    std::vector<double> rows(m_problem.rowsIn(m_operators[op].domain) * width);
    forEachRange(m_operators[op].domain, [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t row = first; row < end; ++row) {
            std::ranges::copy((this->*compute)(op, row), rows.begin() + (row * width));
        }
    });
    return rows;
}

/// Empty if neither has it.
Row Evaluator::knownRow(int op, std::int64_t row, const std::vector<double>& stored, const float* held) const
{
    const std::int64_t width = m_operators[op].width;
    if (!stored.empty()) {
        return {stored.begin() + (row * width), stored.begin() + ((row + 1) * width)};
    }
    if (held != nullptr) {
        const float* first = m_evidence->rowIn(held, m_operators[op], row);
        return {first, first + width};
    }
    return {};
}

int Evaluator::typeOf(int op, std::int64_t row) const
{
    return m_operators[op].per == WeightsPer::Model ? 0 : m_topology.pairs().typeOf(m_operators[op].domain, row);
}

std::vector<std::int64_t> Evaluator::rowsOfType(int op, int type) const
{
    std::vector<std::int64_t> rows;
    std::ranges::copy_if(std::views::iota(std::int64_t{0}, m_problem.rowsIn(m_operators[op].domain)),
                         std::back_inserter(rows), [&](std::int64_t row) { return typeOf(op, row) == type; });
    return rows;
}

const float* Evaluator::parameterOf(int op, std::int64_t row, int after) const
{
    if (m_operators[op].per != WeightsPer::Model) {
        return m_typedWeights.at(op).of(typeOf(op, row), after);
    }
    return m_problem.weights[m_operators[op].parameter + after].data();
}

Row Evaluator::value(int op, std::int64_t row) const
{
    Row known = knownRow(op, row, m_memories[op].values, m_evidence != nullptr ? m_evidence->values[op] : nullptr);
    return m_rounding.asStored(known.empty() ? remembered(op, row, &Evaluator::computeValue) : std::move(known), op);
}

void Evaluator::addToColumns(Row& sum, double factor, const Row& row) const
{
    (m_rounding.habits().sumsColumnsInSequence ? m_rounding : Rounding()).add(sum, factor, row.data());
}

Row Evaluator::asMessage(const Operator& op, Row row) const
{
    const double unit = m_rounding.habits().unitOfMessages;
    return unit > 0 && op.is(Relation::Neighbours) ? m_rounding.disturbed(std::move(row), op.input, unit) : row;
}

void Evaluator::addValue(Row& sum, double factor, int op, std::int64_t row) const
{
    if (const std::vector<double>& stored = m_memories[op].values; !stored.empty()) {
        addScaled(sum, factor, &stored[row * sum.size()]);
    } else if (m_evidence != nullptr && m_evidence->values[op] != nullptr) {
        addScaled(sum, factor, m_evidence->rowIn(m_evidence->values[op], m_operators[op], row));
    } else if (m_operators[op].kind == OperatorKind::Input) {
        addScaled(sum, factor, m_problem.dataset->features.row(row).data());
    } else {
        addScaled(sum, factor, value(op, row).data());
    }
}

RowRule Evaluator::ruleOf(int op, std::int64_t row) const
{
    return {m_operators[op], m_operators[op].parameter != none ? parameterOf(op, row) : nullptr, m_rounding, op};
}

Row Evaluator::termOf(int op, RowRule::Term term, std::int64_t row) const
{
    if (term == RowRule::Term::Result) {
        return value(op, row);
    }
    return value(term == RowRule::Term::Input ? m_operators[op].input : m_operators[op].other, row);
}

Row Evaluator::computeValue(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    if (self.kind == OperatorKind::Input) {
        const std::span<const float> features = m_problem.dataset->features.row(row);
        return {features.begin(), features.end()};
    }
    if (self.kind == OperatorKind::EdgeInput) {
        return edgeInput(self, row);
    }
    if (self.kind == OperatorKind::Aggregate) {
        return aggregate(self, row);
    }
    if (self.kind == OperatorKind::Softmax) {
        return softmax(op, row);
    }
    if (self.kind == OperatorKind::BatchNorm) {
        return rowOf(self.width, [&, plain = normalized(op, row).plain](std::size_t column) {
            return plain[column] * parameterOf(op, row)[column];
        });
    }
    if (self.kind == OperatorKind::Embedding) {
        return ruleOf(op, row).value(wholeNumberAt(self.input, row), {});
    }
    return ruleOf(op, row).value(value(self.input, row), self.other != none ? value(self.other, row) : Row());
}

Row Evaluator::wholeNumberAt(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    if (self.input == none) {
        return computeValue(op, row);
    }
    if (self.kind == OperatorKind::Slice) {
        return ruleOf(op, row).value(wholeNumberAt(self.input, row), {});
    }
    Row ofEnd;
    m_topology.forEachInput(self.aggregation, row,
                            [&](std::int64_t node, double) { ofEnd = wholeNumberAt(self.input, node); });
    return ofEnd;
}

Row Evaluator::edgeInput(const Operator& op, EdgeIndex edge) const
{
    const Topology::Edges& edges = m_topology.edges(op.aggregation);
    if (op.aggregation.factor != EdgeFactor::Features) {
        return {edges.factor(op.aggregation.factor, edge, edges.graph.sources[edge], edges.targetOf(edge))};
    }
    Row row(op.width);
    if (edges.graph.row(edge) != noRow) {
        addScaled(row, 1, m_problem.dataset->edgeFeatures.row(edges.graph.row(edge)).data());
    }
    return row;
}

Row Evaluator::aggregate(const Operator& op, std::int64_t row) const
{
    Row result(op.width);
    bool first = true;
    m_topology.forEachInput(op.aggregation, row, [&](std::int64_t from, double coefficient) {
        if (!isExtreme(op.aggregation.reduction) && m_rounding.exact()) {
            addValue(result, coefficient, op.input, from);
        } else if (!isExtreme(op.aggregation.reduction)) {
            m_rounding.add(result, coefficient, asMessage(op, value(op.input, from)).data());
        } else if (std::exchange(first, false)) {
            result = value(op.input, from);
        } else if (op.aggregation.reduction == Reduction::Max) {
            std::ranges::transform(result, value(op.input, from), result.begin(), std::ranges::max);
        } else {
            std::ranges::transform(result, value(op.input, from), result.begin(), std::ranges::min);
        }
    });
    return result;
}

Row Evaluator::softmax(int op, EdgeIndex edge) const
{
    const Operator& self = m_operators[op];
    const Topology::Edges& edges = m_topology.edges(self.aggregation);
    const NodeId target = edges.targetOf(edge);
    const std::size_t heads = self.width;
    // Each head's largest score, and then each one's sum of powers relative to that.
    const Row totals = m_memories[op].forward.get(target, [&] {
        std::vector<Row> scores;
        Row largest(heads, -HUGE_VAL);
        for (EdgeIndex other = edges.graph.offsets[target]; other < edges.graph.offsets[target + 1]; ++other) {
            std::ranges::transform(largest, scores.emplace_back(value(self.input, other)), largest.begin(),
                                   std::ranges::max);
        }
        Row sums(heads);
        for (Row& powers : scores) {
            std::ranges::transform(powers, largest, powers.begin(),
                                   [](double score, double top) { return std::exp(score - top); });
            m_rounding.add(sums, 1, powers.data());
        }
        largest.insert(largest.end(), sums.begin(), sums.end());
        return largest;
    });
    return rowOf(heads, [&, scores = value(self.input, edge)](std::size_t head) {
        return std::exp(scores[head] - totals[head]) / totals[heads + head];
    });
}

Normalized Evaluator::normalized(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = self.width;
    Row moments;
    if (m_problem.task == Task::Infer) {

        moments = rowOf(2 * width,
                        [&](std::size_t index) { return parameterOf(op, row, index < width ? 1 : 2)[index % width]; });
    } else {
        moments = m_memories[op].forward.get(typeOf(op, row), [&] {
            const std::vector<std::int64_t> rows = rowsOfType(op, typeOf(op, row));
            const double share = 1 / static_cast<double>(rows.size());
            Row means(width);
            Row variances(width);
            for (const std::int64_t other : rows) {
                addToColumns(means, share, value(self.input, other));
            }
            for (const std::int64_t other : rows) {
                const Row values = value(self.input, other);
                addToColumns(variances, share, rowOf(width, [&](std::size_t column) {
                                 return std::pow(values[column] - means[column], 2);
                             }));
            }
            means.insert(means.end(), variances.begin(), variances.end());
            return means;
        });
    }
    return normalizedBy(value(self.input, row), m_rounding.disturbed(std::move(moments), op));
}

void Evaluator::storeValues(bool keepAll)
{
    // An edge's row is worked out where it is used, so what it reads must stay until then.
    std::vector<int> lastUse(m_operators.size());
    for (int op = m_problem.model.output(); op >= 0; --op) {
        lastUse[op] = m_consumers[op].empty() || keepAll ? INT32_MAX : op;
        for (const int consumer : m_consumers[op]) {
            lastUse[op] = std::max(lastUse[op], isStored(consumer) ? consumer : lastUse[consumer]);
        }
    }
    for (int op = 1; op <= m_problem.model.output(); ++op) {
        if (isStored(op)) {
            m_memories[op].values = allRows(op, &Evaluator::computeValue);
        }
        for (int earlier = 1; earlier < op; ++earlier) {
            if (lastUse[earlier] == op) {
                m_memories[earlier].values = std::vector<double>();
            }
        }
    }
}

double Evaluator::loss() const
{
    const Objective& objective = m_problem.objective;
    const int output = m_problem.model.output();
    double sum = 0;
    const Pairs& pairs = objective.trainingPairs;
    for (std::int64_t pair = 0; pair < pairs.count(); ++pair) {
        sum += binaryCrossEntropy(decoded(pair).score(), pairs.linked[pair]);
    }
    for (std::int64_t row = 0; row < std::ssize(objective.trainingClasses); ++row) {
        if (const int target = objective.trainingClasses[row]; target != noLabel) {
            const Row scores = value(output, row);
            sum += weightOf(objective, row) * (logSumExp(scores) - scores[target]);
        }
    }
    for (std::int64_t row = 0; row < objective.trainingTargets.rowCount(); ++row) {
        const Row scores = value(output, row);
        for (std::size_t column = 0; column < scores.size(); ++column) {
            if (const double target = objective.trainingTargets.row(row)[column]; !std::isnan(target)) {
                sum += weightOf(objective, row) * (objective.kind == Objective::Kind::Flags
                                                       ? binaryCrossEntropy(scores[column], target)
                                                       : std::pow(scores[column] - target, 2));
            }
        }
    }
    return sum / m_lossTerms;
}

DecodedPair Evaluator::decoded(std::int64_t pair) const
{
    const Pairs& pairs = m_problem.objective.trainingPairs;
    const int output = m_problem.model.output();
    return {m_problem, pair, value(output, pairs.firsts[pair]), value(output, pairs.seconds[pair])};
}

double Evaluator::slopeAt(std::int64_t pair, const DecodedPair& decoded) const
{
    const double likelihood = m_rounding.disturbed(sigmoid(decoded.score()), m_problem.model.output());
    return (likelihood - m_problem.objective.trainingPairs.linked[pair]) / m_lossTerms;
}

Row Evaluator::lossGradient(std::int64_t row) const
{
    const Objective& objective = m_problem.objective;
    const int output = m_problem.model.output();
    const Row scores = value(output, row);
    // One near its target leaves few digits in their difference.
    const auto likelihood = [&](double exact) { return m_rounding.disturbed(exact, output); };
    if (objective.kind == Objective::Kind::Links) {
        Row sum(scores.size());
        for (EdgeIndex place = m_pairs.offsets[row]; place < m_pairs.offsets[row + 1]; ++place) {
            const std::int64_t pair = m_pairs.rows[place] / 2;
            const DecodedPair own = decoded(pair);
            addScaled(sum, slopeAt(pair, own), own.gradient(m_pairs.rows[place] % 2 == 1).data());
        }
        return sum;
    }
    if (objective.kind == Objective::Kind::Classes) {
        const int target = objective.trainingClasses[row];
        return rowOf(scores.size(), [&, normalizer = logSumExp(scores)](std::size_t column) {
            return target == noLabel ? 0
                                     : (likelihood(std::exp(scores[column] - normalizer)) -
                                        (std::cmp_equal(column, target) ? 1 : 0)) *
                                           weightOf(objective, row) / m_lossTerms;
        });
    }
    return rowOf(scores.size(), [&](std::size_t column) {
        const double target = objective.trainingTargets.row(row)[column];
        const double slope = objective.kind == Objective::Kind::Flags ? likelihood(sigmoid(scores[column])) - target
                                                                      : 2 * (scores[column] - target);
        return std::isnan(target) ? 0 : slope * weightOf(objective, row) / m_lossTerms;
    });
}

} // namespace gnnscope
