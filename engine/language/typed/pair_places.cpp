#include "engine/language/syntax.h"
#include "engine/language/typed/typed_model.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>

namespace gnnscope {
namespace {

enum class Place : std::uint8_t { Whole, SourcePairs, TargetPairs, EdgesByNode, EdgesByRelation };

bool isZeroAtZero(const Mapping& mapping)
{
    using enum Mapping::Kind;
    const Mapping::Kind kind = mapping.kind;
    return (kind == Affine && mapping.shift == 0) || kind == LeakyRelu || kind == Elu || kind == Tanh || kind == Gelu ||
           kind == Silu || kind == Abs || kind == Deviation;
}

/// Works back from the output, so that an operator is placed only where something reads it, and there only once.
class PairPlacer {
public:
    PairPlacer(const Model& written, std::string_view file) : m_written(written), m_file(file), m_model(written)
    {
        for (const Operator& op : written.operators) {
            const auto either = [&](const std::vector<bool>& marks) {
                return marks[op.input] || (op.other != none && marks[op.other]);
            };
            const bool endsRelations = op.kind == OperatorKind::Aggregate && !isEdges(op.domain);
            m_byRelation.push_back(op.per == WeightsPer::Relation ||
                                   (op.input != none && !endsRelations && either(m_byRelation)));
            m_needsEdges.push_back(op.input != none && isZeroWithoutEdges(op));
            m_edgesComeFromPairs = m_edgesComeFromPairs || (op.is(Relation::SourceOf) && m_byRelation.back());
        }
        m_model.operators.clear();
        placed(0, Place::Whole);
        placed(written.output(), Place::Whole);
    }

    Model take()
    {
        for (int index = 0; index <= m_model.output(); ++index) {
            if (const int layer = m_model.operators[index].layer; layer != none) {
                m_model.layers[layer].output = index;
            }
        }
        return std::move(m_model);
    }

private:
    /// The terms of a sum over relations.
    struct Terms {
        std::vector<int> ofEdges; ///< zero for a pair without edges
        std::vector<int> ofNodes; ///< products of a node's own row with the relation's weights
        std::vector<int> biases;
        bool needEveryPair = false;
    };

    const Operator& at(int op) const { return m_written.operators[op]; }

    [[noreturn]] void fail(int op, std::string_view cause) const
    {
        Position{.file = m_file, .line = at(op).line}.fail(cause);
    }

    bool isZeroWithoutEdges(const Operator& op) const
    {
        using enum OperatorKind;
        if (op.kind == Aggregate) {
            return op.per == WeightsPer::Relation;
        }
        if (op.other != none) {
            return op.kind == Multiply ? m_needsEdges[op.input] || m_needsEdges[op.other]
                                       : m_needsEdges[op.input] && m_needsEdges[op.other];
        }
        const bool isLinear = op.kind == Transform || op.kind == HeadScore || op.kind == HeadSum ||
                              op.kind == HeadMean || op.kind == Slice || op.kind == Dropout;
        return m_needsEdges[op.input] && (isLinear || op.kind == Relu || (op.kind == Map && isZeroAtZero(op.mapping)));
    }

    int append(Operator op)
    {
        if (op.parameter == none) {
            op.per = WeightsPer::Model;
        }
        const std::string name = op.name;
        for (int use = 2; !m_names.insert(op.name).second; ++use) {
            op.name = std::format("{} ({})", name, use);
        }
        m_model.sizes.pairs.ofSources |= op.domain == Domain::SourcePairs;
        m_model.sizes.pairs.ofTargets |= op.domain == Domain::TargetPairs;
        m_model.sizes.pairs.loops |= op.aggregation.selfLoops && op.aggregation.ends != Ends::Nodes;
        m_model.sizes.pairs.normalizes |=
            op.aggregation.factor == EdgeFactor::Norm && op.aggregation.targets() == Domain::TargetPairs;
        m_model.operators.push_back(std::move(op));
        return m_model.output();
    }

    /// An operator that the text does not have, which counts as a part of `reader`.
    Operator beside(int reader, std::string_view role, int input) const
    {
        const Operator& op = at(reader);
        const std::size_t stem = op.name.rfind("· ");
        return {.kind = OperatorKind::Aggregate,
                .name = (stem == std::string::npos ? "" : op.name.substr(0, stem) + "· ") + std::string(role),
                .domain = m_model.operators[input].domain,
                .width = m_model.operators[input].width,
                .input = input,
                .layer = op.layer,
                .line = op.line};
    }

    int moved(int reader, std::string_view role, int input, Relation relation, Domain domain)
    {
        Operator op = beside(reader, role, input);
        op.domain = domain;
        op.aggregation = {.relation = relation, .ends = Ends::Pairs};
        return append(op);
    }

    /// Either may be none.
    int added(int reader, int left, int right)
    {
        if (left == none || right == none) {
            return std::max(left, right);
        }
        Operator op = beside(reader, "add", left);
        op.kind = OperatorKind::Add;
        op.other = right;
        return append(op);
    }

    int placed(int op, Place place, int reader = none)
    {
        if (const auto found = m_placed.find({op, place}); found != m_placed.end()) {
            return found->second;
        }
        reader = reader == none ? op : reader;
        int result = none;
        if (place == Place::Whole) {
            result = onNodesOrGraphs(op, reader);
        } else if (place == Place::SourcePairs || place == Place::TargetPairs) {
            result = onPairs(op, place, reader);
        } else {
            result = onEdges(op, place);
        }
        return m_placed[{op, place}] = result;
    }

    /// The operator in that domain, with all that it reads in that place.
    Operator withInputsIn(int index, Place place, Domain domain)
    {
        Operator op = at(index);
        op.input = op.input == none ? none : placed(op.input, place, index);
        op.other = op.other == none ? none : placed(op.other, place, index);
        op.domain = domain;
        return op;
    }

    Ends endsByNode(bool selfLoops) const
    {
        return m_edgesComeFromPairs && !selfLoops ? Ends::PairsToNodes : Ends::Nodes;
    }

    void requireNoLoops(int op) const
    {
        if (at(op).aggregation.selfLoops || at(op).domain == Domain::LoopedEdges) {
            fail(op, "a self loop belongs to no relation, so rows that go by relation cannot meet it here. Aggregate "
                     "them inside 'with per_relation'");
        }
    }

    int onNodesOrGraphs(int index, int reader)
    {
        const Operator& written = at(index);
        if (m_byRelation[index]) {
            fail(reader, "this has a row for each node and relation, where one for each node is needed. Add them up "
                         "with relation_sum()");
        }
        if (written.is(Relation::PairsOf)) {
            return summedOverRelations(index);
        }
        if (written.is(Relation::Incoming)) {
            Operator op = withInputsIn(index, Place::EdgesByNode, Domain::Nodes);
            op.aggregation.ends = endsByNode(op.aggregation.selfLoops);
            return append(op);
        }
        if (written.is(Relation::Neighbours) && m_byRelation[written.input]) {
            requireNoLoops(index);
            Operator op = withInputsIn(index, Place::SourcePairs, Domain::Nodes);
            op.aggregation.ends = Ends::PairsToNodes;
            return append(op);
        }
        return append(withInputsIn(index, Place::Whole, written.domain));
    }

    int onPairs(int index, Place place, int reader)
    {
        const Operator& written = at(index);
        const bool ofSources = place == Place::SourcePairs;
        const Domain domain = ofSources ? Domain::SourcePairs : Domain::TargetPairs;
        if (!m_byRelation[index]) {
            return moved(reader, ofSources ? "copy to source pairs" : "copy to target pairs",
                         placed(index, Place::Whole), ofSources ? Relation::NodeOfSource : Relation::NodeOfTarget,
                         domain);
        }
        if (written.per == WeightsPer::NodeType) {
            fail(index, "these rows go by relation, so their weights cannot go by node type. Add them up with "
                        "relation_sum() first");
        }
        if (written.kind == OperatorKind::BatchNorm) {
            (ofSources ? m_model.sizes.pairs.everySource : m_model.sizes.pairs.everyTarget) = true;
        }
        if (written.kind != OperatorKind::Aggregate) {
            return append(withInputsIn(index, place, domain));
        }
        if (ofSources) {
            fail(index, "a layer of several hops cannot run on a typed graph, since the second hop would start from "
                        "another node type than the relation's. Use one layer for each hop");
        }
        const bool readsNodes = written.is(Relation::Neighbours) && !m_byRelation[written.input];
        const Place ofInput = written.is(Relation::Incoming) ? Place::EdgesByRelation : Place::SourcePairs;
        Operator op = withInputsIn(index, readsNodes ? Place::Whole : ofInput, domain);
        op.aggregation.ends = readsNodes ? Ends::NodesToPairs : Ends::Pairs;
        return append(op);
    }

    /// The order that an operator on edges must run in, or else the one that is asked for.
    Place orderFor(const Operator& op, Place asked) const
    {
        if (op.per == WeightsPer::Relation || (op.is(Relation::TargetOf) && m_byRelation[op.input])) {
            return Place::EdgesByRelation;
        }
        return op.kind == OperatorKind::Softmax ? Place::EdgesByNode : asked;
    }

    int onEdges(int index, Place place)
    {
        const Operator& written = at(index);
        const bool byRelation = place == Place::EdgesByRelation;
        const bool looped = written.domain == Domain::LoopedEdges;
        const Aggregation edges{.selfLoops = looped, .ends = byRelation ? Ends::Pairs : endsByNode(looped)};
        if (const Place own = orderFor(written, place); own != place) {
            requireNoLoops(index);
            return moved(index, "reorder edges", placed(index, own),
                         byRelation ? Relation::ToRelationOrder : Relation::ToNodeOrder, edges.edges());
        }
        Place ofInputs = place;
        if (written.is(Relation::SourceOf)) {
            if (m_byRelation[written.input] && !byRelation) {
                requireNoLoops(index);
            }
            ofInputs = edges.sources() == Domain::Nodes ? Place::Whole : Place::SourcePairs;
        } else if (written.is(Relation::TargetOf)) {
            ofInputs = byRelation ? Place::TargetPairs : Place::Whole;
        }
        Operator op = withInputsIn(index, ofInputs, edges.edges());
        if (op.kind == OperatorKind::Aggregate || op.kind == OperatorKind::Softmax ||
            (op.kind == OperatorKind::EdgeInput && byRelation)) {
            op.aggregation.ends = edges.ends;
        }
        return append(op);
    }

    void collectTerms(int index, Terms& terms) const
    {
        const Operator& op = at(index);
        const bool ownWeights = op.per == WeightsPer::Relation;
        if (m_needsEdges[index]) {
            terms.ofEdges.push_back(index);
        } else if (op.kind == OperatorKind::Add && at(op.other).width == op.width && m_byRelation[index]) {
            collectTerms(op.input, terms);
            collectTerms(op.other, terms);
        } else if (op.kind == OperatorKind::Bias && ownWeights) {
            terms.biases.push_back(index);
            collectTerms(op.input, terms);
        } else if (op.kind == OperatorKind::Transform && ownWeights && op.heads == 1 && !m_byRelation[op.input]) {
            terms.ofNodes.push_back(index);
        } else {
            terms.needEveryPair = true;
        }
    }

    int withSummedWeights(int index, int input)
    {
        Operator op = at(index);
        op.input = input;
        op.per = WeightsPer::SummedRelations;
        return append(op);
    }

    int withBiases(int total, const std::vector<int>& biases)
    {
        for (const int bias : biases) {
            total = withSummedWeights(bias, total);
        }
        return total;
    }

    int sumOfPairs(int sum, int pairs)
    {
        Operator op = at(sum);
        op.input = pairs;
        op.aggregation.ends = Ends::Pairs;
        return append(op);
    }

    /// A term that needs no edge would need a row for every pair. But x W₁ + x W₂ is x (W₁ + W₂), so such a product,
    /// and likewise a bias, runs once for each node with the sum of the relations' weights.
    int summedOverRelations(int index)
    {
        Terms terms;
        collectTerms(at(index).input, terms);
        if (terms.needEveryPair) {
            m_model.sizes.pairs.everyTarget = true;
            return sumOfPairs(index, placed(at(index).input, Place::TargetPairs, index));
        }
        int messages = none;
        for (const int term : terms.ofEdges) {
            messages = added(index, placed(term, Place::TargetPairs), messages);
        }
        int total = none;
        for (const int term : terms.ofNodes) {
            total = added(index, withSummedWeights(term, placed(at(term).input, Place::Whole)), total);
        }
        // In this order, each bias and the addition can end the kernel before them.
        if (total == none) {
            return withBiases(sumOfPairs(index, messages), terms.biases);
        }
        total = withBiases(total, terms.biases);
        return messages == none ? total : added(index, sumOfPairs(index, messages), total);
    }

    const Model& m_written;
    std::string_view m_file;
    // By written operator.
    std::vector<bool> m_byRelation;
    std::vector<bool> m_needsEdges;
    bool m_edgesComeFromPairs = false;
    Model m_model;
    std::map<std::pair<int, Place>, int> m_placed;
    std::set<std::string> m_names;
};

} // namespace

Model placedOnPairs(const Model& model, std::string_view file)
{
    return PairPlacer(model, file).take();
}

} // namespace gnnscope
