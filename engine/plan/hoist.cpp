// Moves work from edges to nodes. A product is linear, so it can pass through sums, concatenations and other products:
//
//   [target(h) ‖ source(h) − target(h)] W = target(h W₁ − h W₂) + source(h W₂)
//   sum(m W + b) = sum(m) W + degree b
//
// Each rewrite is taken only where it lowers the counted work.

#include "engine/plan/hoist.h"

#include <algorithm>
#include <map>
#include <set>

namespace gnnscope {
namespace {

/// A row of an edge as a sum. The first two are operators on nodes, which it takes from its two ends.
struct EdgeTerms {
    int source = none;
    int target = none;
    std::vector<int> rest;   ///< operators on edges
    std::vector<int> biases; ///< parameters

    bool hasEnd() const { return source != none || target != none; }
};

bool isEnd(const Operator& op)
{
    return op.is(Relation::SourceOf) || op.is(Relation::TargetOf);
}

class Hoister {
public:
    Hoister(const Model& original, double edgesPerNode) : m_original(original), m_edgesPerNode(edgesPerNode)
    {
        const std::vector<std::vector<int>> consumers = consumersOf(original);
        for (; m_current <= original.output(); ++m_current) {
            Operator op = original.operators[m_current];
            op.input = op.input == none ? none : m_newOf[op.input];
            op.other = op.other == none ? none : m_newOf[op.other];
            const int moved = rewritten(op);
            m_changed = m_changed || moved != none;
            m_newOf.push_back(moved != none ? moved : append(op));
            m_operators[m_newOf.back()].passedOn = op.passedOn;
            if (consumers[m_current].size() > 1) {
                m_shared.insert(m_newOf.back());
            }
        }
    }

    /// Without the operators that nothing reads any more.
    std::optional<HoistedModel> result() const
    {
        if (!m_changed) {
            return std::nullopt;
        }
        std::set<int> needed{0, m_newOf.back()};
        for (int index = m_newOf.back(); index > 0; --index) {
            if (needed.contains(index)) {
                needed.insert({at(index).input, at(index).other});
            }
        }
        needed.erase(none);
        HoistedModel hoisted{.model = {.sizes = m_original.sizes}, .derived = m_derived};
        std::map<int, int> renumbered{{none, none}};
        for (const int index : needed) {
            renumbered[index] = static_cast<int>(hoisted.model.operators.size());
            Operator& op = hoisted.model.operators.emplace_back(at(index));
            op.input = renumbered.at(op.input);
            op.other = renumbered.at(op.other);
            hoisted.origins.push_back(m_origins[index]);
            hoisted.equals.push_back(m_newOf[m_origins[index]] == index ? m_origins[index] : none);
        }
        return hoisted;
    }

private:
    const Operator& at(int op) const { return m_operators[op]; }

    /// The operator that takes its place, or none if it stays.
    int rewritten(const Operator& op)
    {
        if (op.is(Relation::Incoming)) {
            return !isExtreme(op.aggregation.reduction) && sinks(op.input) ? reduced(op, op.input) : none;
        }
        if (!isEdges(op.domain) || op.input == none || op.kind == OperatorKind::Aggregate) {
            return none;
        }
        if (op.kind == OperatorKind::Transform) {
            return costThrough(op.input) < at(op.input).width ? built(productOf(op.input, op.parameter)) : none;
        }
        if (m_edgesPerNode <= 1) {
            return none;
        }
        if (readsOneEnd(op)) {
            Operator onNodes = op;
            onNodes.domain = Domain::Nodes;
            onNodes.passedOn = false;
            onNodes.input = at(op.input).input;
            onNodes.other = op.other == none ? none : at(op.other).input;
            return end(at(op.input).aggregation.relation, append(onNodes));
        }
        return regrouped(op);
    }

    /// A node without edges would get a row too, so functions that can be infinite stay where they are.
    bool readsOneEnd(const Operator& op) const
    {
        const bool movable = op.kind != OperatorKind::Dropout && op.kind != OperatorKind::BatchNorm &&
                             op.kind != OperatorKind::Softmax && op.mapping.isFiniteEverywhere();
        return movable && isEnd(at(op.input)) &&
               (op.other == none || at(op.other).is(at(op.input).aggregation.relation));
    }

    /// Gathers the terms of a sum that come from the same end.
    int regrouped(const Operator& op)
    {
        if (op.kind == OperatorKind::Bias) {
            EdgeTerms terms = termsOf(op.input);
            terms.biases.push_back(op.parameter);
            return terms.hasEnd() ? built(terms) : none;
        }
        if (!isPlainSum(op)) {
            return none;
        }
        const EdgeTerms left = termsOf(op.input);
        const EdgeTerms right = termsOf(op.other);
        const bool shareEnd =
            (left.source != none && right.source != none) || (left.target != none && right.target != none);
        return shareEnd ? built(added(left, right)) : none;
    }

    bool isPlainSum(const Operator& op) const { return op.kind == OperatorKind::Add && at(op.other).width == op.width; }

    static bool isScaling(const Operator& op)
    {
        return op.kind == OperatorKind::Map && op.mapping.kind == Mapping::Kind::Affine && op.mapping.shift == 0;
    }

    /// The multiplications for each edge and column of a product with these rows, if it is taken into their operands.
    double costThrough(int index, int depth = 0) const
    {
        constexpr int deepest = 8;
        const Operator& op = at(index);
        const auto cheapest = [&](int operand) {
            return std::min<double>(at(operand).width, costThrough(operand, depth + 1));
        };
        if (isEnd(op)) {
            return op.width / m_edgesPerNode;
        }
        if (op.passedOn || depth == deepest) {
            return op.width;
        }
        if (op.kind == OperatorKind::Concatenate || isPlainSum(op)) {
            return cheapest(op.input) + cheapest(op.other);
        }
        return op.kind == OperatorKind::Bias || op.kind == OperatorKind::Transform || isScaling(op) ? cheapest(op.input)
                                                                                                    : op.width;
    }

    EdgeTerms productOf(int index, int weights)
    {
        const Operator op = at(index);
        if (costThrough(index) >= op.width) {
            return {.rest = {transform(index, weights)}};
        }
        if (isEnd(op)) {
            const auto [known, isNew] = m_productsOfNodes.try_emplace({op.input, weights});
            known->second = isNew ? transform(op.input, weights) : known->second;
            return op.is(Relation::SourceOf) ? EdgeTerms{.source = known->second} : EdgeTerms{.target = known->second};
        }
        if (op.kind == OperatorKind::Concatenate) {
            const int split = at(op.input).width;
            const EdgeTerms left = productOf(op.input, derived({.left = weights, .rows = split}));
            return added(left,
                         productOf(op.other, derived({.left = weights, .firstRow = split, .rows = op.width - split})));
        }
        if (op.kind == OperatorKind::Transform) {
            return productOf(op.input, derived({.left = op.parameter, .right = weights, .rows = at(op.input).width}));
        }
        EdgeTerms terms = productOf(op.input, weights);
        if (op.kind == OperatorKind::Bias) {
            terms.biases.push_back(derived({.left = op.parameter, .right = weights, .rows = 1}));
            return terms;
        }
        return op.kind == OperatorKind::Add ? added(terms, productOf(op.other, weights)) : scaled(terms, op.mapping);
    }

    /// Whether a product in these messages costs less after their sum.
    bool sinks(int index) const
    {
        const Operator& op = at(index);
        if (m_shared.contains(index)) {
            return false;
        }
        if (op.kind == OperatorKind::Transform) {
            const double depth = at(op.input).width;
            return (2 * depth * op.width / m_edgesPerNode) + depth < (2 * depth * op.width) + op.width &&
                   m_edgesPerNode > 1;
        }
        return isPlainSum(op) ? sinks(op.input) || sinks(op.other) : op.kind == OperatorKind::Bias && sinks(op.input);
    }

    /// The `aggregation` of those messages, with their products after it.
    int reduced(Operator aggregation, int messages)
    {
        const Operator op = at(messages);
        if (!sinks(messages)) {
            aggregation.input = messages;
            aggregation.width = op.width;
            return append(aggregation);
        }
        if (op.kind == OperatorKind::Add) {
            const int left = reduced(aggregation, op.input);
            return sum(left, reduced(aggregation, op.other));
        }
        const int inner = reduced(aggregation, op.input);
        if (op.kind == OperatorKind::Transform) {
            return transform(inner, op.parameter);
        }
        // The sum of ones is the degree, and their mean says whether a node has any edge.
        const int ones = append({.kind = OperatorKind::EdgeInput,
                                 .domain = op.domain,
                                 .width = 1,
                                 .aggregation = {.selfLoops = op.domain == Domain::LoopedEdges}});
        return sum(inner, transform(reduced(aggregation, ones), op.parameter));
    }

    EdgeTerms termsOf(int index)
    {
        const Operator op = at(index);
        if (isEnd(op)) {
            return op.is(Relation::SourceOf) ? EdgeTerms{.source = op.input} : EdgeTerms{.target = op.input};
        }
        if (!isPlainSum(op) || m_shared.contains(index)) {
            return {.rest = {index}};
        }
        const EdgeTerms left = termsOf(op.input);
        return added(left, termsOf(op.other));
    }

    EdgeTerms added(EdgeTerms left, const EdgeTerms& right)
    {
        left.source = sum(left.source, right.source);
        left.target = sum(left.target, right.target);
        std::ranges::copy(right.rest, std::back_inserter(left.rest));
        std::ranges::copy(right.biases, std::back_inserter(left.biases));
        return left;
    }

    EdgeTerms scaled(const EdgeTerms& terms, const Mapping& scaling)
    {
        const auto scale = [&](int rows) {
            return rows == none ? none : appendOn(rows, {.kind = OperatorKind::Map, .mapping = scaling});
        };
        if (terms.rest.empty() && terms.biases.empty()) {
            return {.source = scale(terms.source), .target = scale(terms.target)};
        }
        return {.rest = {scale(built(terms))}};
    }

    /// The operator on edges that adds the terms up.
    int built(EdgeTerms terms)
    {
        int total = none;
        for (const int term : terms.rest) {
            total = sum(total, term);
        }
        int& biased = terms.target != none ? terms.target : (terms.source != none ? terms.source : total);
        for (const int bias : terms.biases) {
            biased = appendOn(biased, {.kind = OperatorKind::Bias, .parameter = bias});
        }
        total = sum(total, end(Relation::SourceOf, terms.source));
        return sum(total, end(Relation::TargetOf, terms.target));
    }

    int end(Relation relation, int nodes)
    {
        const Domain domain = m_original.operators[m_current].domain;
        return nodes == none
                   ? none
                   : append({.kind = OperatorKind::Aggregate,
                             .domain = domain,
                             .width = at(nodes).width,
                             .input = nodes,
                             .aggregation = {.selfLoops = domain == Domain::LoopedEdges, .relation = relation}});
    }

    /// Either may be none.
    int sum(int left, int right)
    {
        return left == none || right == none ? std::max(left, right)
                                             : appendOn(left, {.kind = OperatorKind::Add, .other = right});
    }

    int transform(int rows, int weights)
    {
        return appendOn(rows, {.kind = OperatorKind::Transform, .width = columnsOf(weights), .parameter = weights});
    }

    int columnsOf(int weights) const
    {
        if (weights < std::ssize(m_original.parameters)) {
            return m_original.parameters[weights].columns;
        }
        const DerivedWeights& made = m_derived[weights - m_original.parameters.size()];
        return columnsOf(made.right != none ? made.right : made.left);
    }

    int derived(const DerivedWeights& weights)
    {
        const auto place = std::ranges::find(m_derived, weights) - m_derived.begin();
        if (place == std::ssize(m_derived)) {
            m_derived.push_back(weights);
        }
        return static_cast<int>(std::ssize(m_original.parameters) + place);
    }

    int appendOn(int input, Operator op)
    {
        op.input = input;
        op.domain = at(input).domain;
        op.width = op.width > 0 ? op.width : at(input).width;
        return append(op);
    }

    int append(const Operator& op)
    {
        m_operators.push_back(op);
        m_origins.push_back(m_current);
        return static_cast<int>(m_operators.size()) - 1;
    }

    const Model& m_original;
    double m_edgesPerNode;
    int m_current = 0; ///< the original's operator that is being rewritten
    bool m_changed = false;
    std::vector<Operator> m_operators;
    std::vector<int> m_origins;
    std::vector<int> m_newOf; ///< by the original's operator
    std::set<int> m_shared;   ///< operators with several readers, which taking apart would not save
    std::vector<DerivedWeights> m_derived;
    std::map<std::pair<int, int>, int> m_productsOfNodes;
};

} // namespace

std::optional<HoistedModel> hoist(const Model& model, double edgesPerNode)
{
    return Hoister(model, edgesPerNode).result();
}

void referToOriginal(const HoistedModel& hoisted, Plan& plan)
{
    plan.hoisted = true;
    plan.derived = hoisted.derived;
    for (Step& step : plan.steps) {
        for (int& op : step.operators) {
            op = hoisted.origins[op];
        }
        step.equals = step.equals == none ? none : hoisted.equals[step.equals];
    }
}

} // namespace gnnscope
