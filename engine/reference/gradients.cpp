// The evaluator's backward half.
#include "engine/reference/evaluator.h"

#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

/// A variant's choice at a kink is believed this near to it, relative to the largest number of the row.
constexpr double reachOfRounding = 1e-2;

} // namespace

bool Evaluator::isWorthStoring(int op, const std::vector<const float*>& held) const
{
    const auto onEdges = [this](int consumer) { return isEdges(m_operators[consumer].domain); };
    return held[op] == nullptr && !isEdges(m_operators[op].domain) && std::ranges::any_of(m_consumers[op], onEdges);
}

void Evaluator::prepareGradients(bool store)
{
    const Pairs& pairs = m_problem.objective.trainingPairs;
    EdgeList both{.nodes = m_problem.dataset->graph.nodeCount()};
    for (std::int64_t pair = 0; pair < pairs.count(); ++pair) {
        both.add(pairs.seconds[pair], pairs.firsts[pair]);
        both.add(pairs.firsts[pair], pairs.seconds[pair]);
    }
    both.numberRows();
    m_pairs = buildGraph(both);
    const std::vector<bool> needed = dependsOnParameters(m_problem.model);
    for (int op = 1; op <= m_problem.model.output() && m_evidence != nullptr; ++op) {
        if (isWorthStoring(op, m_evidence->values)) {
            m_memories[op].values = allRows(op, &Evaluator::computeValue);
        }
    }
    for (int op = m_problem.model.output(); op > 0; --op) {
        if (needed[op] && (store ? isStored(op) : m_evidence != nullptr && isWorthStoring(op, m_evidence->gradients))) {
            m_memories[op].gradients = allRows(op, &Evaluator::computeGradient);
        }
    }
}

Row Evaluator::gradient(int op, std::int64_t row) const
{
    const bool mayUseEvidence = m_evidence != nullptr && m_memories.back().gradients.empty();
    Row known = knownRow(op, row, m_memories[op].gradients, mayUseEvidence ? m_evidence->gradients[op] : nullptr);
    return m_rounding.asStored(known.empty() ? remembered(op, row, &Evaluator::computeGradient) : std::move(known), op);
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
    if (choicesOf(consumer) != nullptr) {
        return gradientAtKink(consumer, row);
    }
    return ruleOf(consumer, row)
        .gradient(asOther ? RowRule::Term::Other : RowRule::Term::Input,
                  m_operators[asOther ? op.other : op.input].width, gradient(consumer, row),
                  [&](RowRule::Term term) { return termOf(consumer, term, row); });
}

Row Evaluator::aggregateGradient(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = self.width;
    Row sum(width);
    m_topology.forEachUse(self.aggregation, row, [&](std::int64_t use, double coefficient) {
        if (!isExtreme(self.aggregation.reduction)) {
            m_rounding.add(sum, coefficient, asMessage(self, gradient(op, use)).data());
            return;
        }
        addScaled(sum, m_rounding.claimInTie(row), extremeGradient(op, row, use).data());
    });
    return sum;
}

const std::uint32_t* Evaluator::choicesOf(int op) const
{
    return m_evidence != nullptr && m_evidence->choices.contains(op) ? m_evidence->choices.at(op) : nullptr;
}

/// Inputs that tie for an extreme share its gradient equally.
Row Evaluator::extremeGradient(int op, std::int64_t row, std::int64_t use) const
{
    const Operator& self = m_operators[op];
    const std::size_t width = self.width;
    const std::uint32_t* choices = choicesOf(op);
    const Row extremes = m_memories[op].forward.get(use, [&] { return computeValue(op, use); });
    // For each column, whether the input attains the extreme here, and then whether it plausibly did in the variant.
    const auto winsOf = [&](std::int64_t from) {
        const Row message = value(self.input, from);
        const double reach = choices != nullptr ? reachOfRounding * largestSizeIn(message) : 0;
        Row wins(2 * width);
        for (std::size_t column = 0; column < width; ++column) {
            const double behind = std::abs(message[column] - extremes[column]);
            wins[column] = behind == 0 ? 1 : 0;
            wins[width + column] = choices != nullptr && behind <= reach &&
                                           m_evidence->chose(choices, m_operators[self.input], from, column)
                                       ? 1
                                       : 0;
        }
        return wins;
    };
    const Row ties = m_memories[op].backward.get(use, [&] {
        Row counts(2 * width);
        m_topology.forEachInput(self.aggregation, use, [&](std::int64_t from, double) {
            addScaled(counts, m_rounding.claimInTie(from), winsOf(from).data());
        });
        return counts;
    });
    return rowOf(width, [&, wins = winsOf(row), whole = gradient(op, use)](std::size_t column) {
        const std::size_t place = ties[width + column] > 0 ? width + column : column;
        return wins[place] > 0 ? whole[column] / ties[place] : 0;
    });
}

/// Takes the variant's side of a kink, where rounding can have put a number there.
Row Evaluator::gradientAtKink(int op, std::int64_t row) const
{
    const Operator& self = m_operators[op];
    const Mapping mapping = self.kind == OperatorKind::Relu ? Mapping{Mapping::Kind::LeakyRelu, 0} : self.mapping;
    const std::uint32_t* choices = choicesOf(op);
    const Row input = value(self.input, row);
    const double reach = reachOfRounding * largestSizeIn(input);
    Row result = gradient(op, row);
    for (std::size_t column = 0; column < result.size(); ++column) {
        const bool passed = m_evidence->chose(choices, m_operators[self.input], row, column);
        double slope = apply(mapping, input[column]).slope;
        for (const double moved : {-reach, reach}) {
            if ((slope == 1) != passed && (apply(mapping, input[column] + moved).slope == 1) == passed) {
                slope = apply(mapping, input[column] + moved).slope;
            }
        }
        result[column] *= slope;
    }
    return result;
}

Row Evaluator::softmaxGradient(int op, EdgeIndex edge) const
{
    const std::size_t heads = m_operators[op].width;
    const Topology::Edges& edges = m_topology.edges(m_operators[op].aggregation);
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
        return normTerms(normalized(op, at), gradient(op, at), parameterOf(op, at));
    };
    const Row means = m_memories[op].backward.get(typeOf(op, row), [&] {
        const std::vector<std::int64_t> rows = rowsOfType(op, typeOf(op, row));
        Row sum(2 * static_cast<std::size_t>(m_operators[op].width));
        for (const std::int64_t other : rows) {
            addToColumns(sum, 1 / static_cast<double>(rows.size()), termsOf(other));
        }
        return sum;
    });
    return normInputGradient(normalized(op, row), termsOf(row), m_rounding.disturbed(means, op));
}

void Evaluator::addParameterTerms(int op, std::int64_t row, std::span<const int> checked, std::vector<Row>& sums) const
{
    const Operator& self = m_operators[op];
    const Row arriving = gradient(op, row);
    if (self.kind == OperatorKind::Transform) {
        const Row input = value(self.input, row);
        for (std::size_t index = 0; index < checked.size(); ++index) {
            m_rounding.add(sums[index], input[checked[index]], arriving.data());
        }
        return;
    }
    // A batch norm's gain multiplies the normalized row.
    const auto terms = [&](RowRule::Term term) {
        return self.kind == OperatorKind::BatchNorm ? normalized(op, row).plain : termOf(op, term, row);
    };
    m_rounding.add(sums[0], 1, ruleOf(op, row).parameterTerm(arriving, terms).data());
}

Row Evaluator::tableGradient(int op, std::span<const int> checked) const
{
    const Operator& self = m_operators[op];
    std::map<std::int64_t, Row> sums;
    for (const int kind : checked) {
        sums[kind] = Row(self.width);
    }
    for (std::int64_t row = 0; row < m_problem.rowsIn(self.domain); ++row) {
        if (const auto sum = sums.find(std::lround(wholeNumberAt(self.input, row)[0])); sum != sums.end()) {
            m_rounding.add(sum->second, 1, gradient(op, row).data());
        }
    }
    Row all;
    for (const int kind : checked) {
        std::ranges::copy(sums[kind], std::back_inserter(all));
    }
    return all;
}

void Evaluator::addTypedGradient(int op, Row& ofParameter) const
{
    const Operator& self = m_operators[op];
    const TypedWeights& weights = m_typedWeights.at(op);
    const int width = self.kind == OperatorKind::HeadScore ? m_operators[self.input].width : self.width;
    std::vector<int> everyRow(weights.numbersOfType() / width);
    std::iota(everyRow.begin(), everyRow.end(), 0);
    std::vector<Row> ofTypes(weights.types(), Row(weights.numbersOfType()));
    forEachRange(self.domain, [&](std::int64_t first, std::int64_t end) {
        std::map<int, std::vector<Row>> parts;
        for (std::int64_t row = first; row < end; ++row) {
            std::vector<Row>& part = parts.try_emplace(typeOf(op, row), everyRow.size(), Row(width)).first->second;
            if (self.kind == OperatorKind::Embedding) {
                m_rounding.add(part[std::lround(wholeNumberAt(self.input, row)[0])], 1, gradient(op, row).data());
            } else {
                addParameterTerms(op, row, everyRow, part);
            }
        }
#pragma omp critical
        for (const auto& [type, part] : parts) {
            Row joined;
            std::ranges::copy(part | std::views::join, std::back_inserter(joined));
            m_rounding.add(ofTypes[type], 1, joined.data());
        }
    });
    weights.addToParameter(ofTypes, ofParameter);
}

std::map<int, Row> Evaluator::decoderGradients() const
{
    const int count = m_problem.objective.links.parameters;
    const int first = static_cast<int>(m_problem.weights.size()) - count;
    std::vector<Row> sums;
    std::ranges::transform(std::span(m_problem.weights).last(count), std::back_inserter(sums),
                           [](const std::vector<float>& each) { return Row(each.size()); });
    for (std::int64_t pair = 0; count > 0 && pair < m_problem.objective.trainingPairs.count(); ++pair) {
        m_cancellation.throwIfRequested();
        const DecodedPair own = decoded(pair);
        own.addParameterGradients(slopeAt(pair, own), sums);
    }
    std::map<int, Row> byParameter;
    for (int index = 0; index < count; ++index) {
        byParameter[first + index] = m_rounding.disturbed(std::move(sums[index]), none);
    }
    return byParameter;
}

std::vector<Row> Evaluator::parameterGradients(const std::vector<std::vector<int>>& rows) const
{
    const std::vector<ParameterShape>& shapes = m_problem.model.parameters;
    const auto zerosFor = [&](int parameter) {
        return std::vector<Row>(rows[parameter].size(), Row(shapes[parameter].columns));
    };
    std::vector<Row> gradients(shapes.size());
    std::map<int, std::vector<Row>> totals;
    std::map<Domain, std::vector<int>> users;
    std::map<int, Row> whole = decoderGradients();
    for (int op = 1; op <= m_problem.model.output(); ++op) {
        const Operator& self = m_operators[op];
        if (self.per != WeightsPer::Model) {
            addTypedGradient(op, whole[self.parameter]);
        } else if (self.kind == OperatorKind::Embedding) {
            gradients[self.parameter] = tableGradient(op, rows[self.parameter]);
        } else if (self.parameter != none && shapes[self.parameter].trained()) {
            totals[self.parameter] = zerosFor(self.parameter);
            users[self.domain].push_back(op);
        }
    }
    // All operators take a row in turn, so that an edge's values and gradients are worked out once.
    for (const auto& [domain, operators] : users) {
        forEachRange(domain, [&](std::int64_t first, std::int64_t end) {
            std::vector<std::vector<Row>> parts;
            std::ranges::transform(operators, std::back_inserter(parts),
                                   [&](int op) { return zerosFor(m_operators[op].parameter); });
            for (std::int64_t row = first; row < end; ++row) {
                for (std::size_t user = 0; user < operators.size(); ++user) {
                    addParameterTerms(operators[user], row, rows[m_operators[operators[user]].parameter], parts[user]);
                }
            }
#pragma omp critical
            for (std::size_t user = 0; user < operators.size(); ++user) {
                for (std::size_t index = 0; index < parts[user].size(); ++index) {
                    m_rounding.add(totals.at(m_operators[operators[user]].parameter)[index], 1,
                                   parts[user][index].data());
                }
            }
        });
    }
    for (const auto& [parameter, numbers] : whole) {
        const std::size_t width = shapes[parameter].columns;
        for (const int row : rows[parameter]) {
            std::copy_n(&numbers[row * width], width, std::back_inserter(gradients[parameter]));
        }
    }
    for (const auto& [parameter, total] : totals) {
        std::ranges::copy(total | std::views::join, std::back_inserter(gradients[parameter]));
    }
    return gradients;
}

} // namespace gnnscope
