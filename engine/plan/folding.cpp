#include "engine/plan/folding.h"

#include <algorithm>

namespace gnnscope {
namespace {

class FoldingMatcher {
public:
    FoldingMatcher(const Model& model, const std::vector<std::vector<int>>& consumers)
        : m_model(model), m_consumers(consumers)
    {
    }

    std::optional<FoldingMatch> match(int sum, bool takesApart)
    {
        Folding& folding = m_match.folding;
        int product = at(sum).input;
        if (!at(sum).is(Relation::Incoming) || at(sum).aggregation.reduction != Reduction::Sum) {
            return std::nullopt;
        }
        auto [values, shares] = at(product).inputs();
        if (!take(product, OperatorKind::Multiply)) {
            return std::nullopt;
        }
        if (at(values).kind == OperatorKind::Softmax) {
            std::swap(values, shares);
        }
        folding.block = at(shares).block;
        folding.heads = at(shares).width;
        if (!take(shares, OperatorKind::Softmax)) {
            return std::nullopt;
        }
        folding.slope = takeMapping(shares, Mapping::Kind::LeakyRelu);
        folding.scale = takeMapping(shares, Mapping::Kind::Affine);
        take(shares, OperatorKind::HeadSum);
        auto [keys, query] = at(shares).inputs();
        if (!take(shares, OperatorKind::Multiply) || at(keys).width != at(query).width) {
            return std::nullopt;
        }
        if (at(keys).is(Relation::TargetOf)) {
            std::swap(keys, query);
        }
        if (!at(query).is(Relation::TargetOf) || at(values).width % folding.heads != 0 ||
            !take(query, OperatorKind::Aggregate) || !takeProjection(keys, Folding::KeyWeight, Folding::KeyBias) ||
            !takeProjection(values, Folding::ValueWeight, Folding::ValueBias) || keys != values) {
            return std::nullopt;
        }
        m_match.query = query;
        folding.depth = at(keys).width;
        const FoldingMatch whole = m_match;
        if (takesApart && m_consumers[keys].size() == 2) {
            takeParts(keys);
        }
        if (folding.parts.empty() || folding.parts.size() > Folding::mostParts) {
            m_match = whole;
            m_match.folding.parts = {keys};
        }
        return m_match;
    }

private:
    const Operator& at(int op) const { return m_model.operators[op]; }

    /// If the operator is of that kind and is read once, it is taken in, and `op` moves on to its input.
    bool take(int& op, OperatorKind kind)
    {
        const bool fits = at(op).kind == kind && m_consumers[op].size() == 1;
        if (fits) {
            m_match.inner.push_back(std::exchange(op, at(op).input));
        }
        return fits;
    }

    /// Its scale, or else 1.
    double takeMapping(int& op, Mapping::Kind kind)
    {
        const Mapping mapping = at(op).mapping;
        return mapping.kind == kind && mapping.shift == 0 && take(op, OperatorKind::Map) ? mapping.scale : 1;
    }

    bool takeProjection(int& op, Folding::Parameter weight, Folding::Parameter bias)
    {
        const int last = at(op).parameter;
        m_match.parameters[bias] = take(op, OperatorKind::Bias) ? last : none;
        m_match.parameters[weight] = at(op).parameter;
        return take(op, OperatorKind::Transform);
    }

    /// Nothing but this attention reads `op`.
    void takeParts(int op)
    {
        const Operator& own = at(op);
        if (own.kind == OperatorKind::Concatenate) {
            m_match.inner.push_back(op);
            for (const int part : own.inputs()) {
                m_consumers[part].size() == 1 ? takeParts(part) : m_match.folding.parts.push_back(part);
            }
            return;
        }
        m_match.folding.parts.push_back(op);
        // The kernel has one encoder.
        const bool encodes = own.kind == OperatorKind::TimeEncoding && m_match.parameters[Folding::Frequencies] == none;
        if (encodes) {
            m_match.parameters[Folding::Frequencies] = own.parameter;
            m_match.parameters[Folding::Phases] = own.parameter + 1;
        }
        if (encodes || own.is(Relation::SourceOf) || own.kind == OperatorKind::Stored ||
            own.kind == OperatorKind::EdgeInput) {
            m_match.inner.push_back(op);
            m_match.folding.inPlace.insert(op);
        }
    }

    const Model& m_model;
    const std::vector<std::vector<int>>& m_consumers;
    FoldingMatch m_match;
};

} // namespace

std::optional<FoldingMatch> matchFolding(const Model& model, const std::vector<std::vector<int>>& consumers, int index,
                                         bool takesApart)
{
    return FoldingMatcher(model, consumers).match(index, takesApart);
}

} // namespace gnnscope
