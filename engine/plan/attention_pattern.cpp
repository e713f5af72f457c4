#include "engine/plan/attention_pattern.h"

#include <algorithm>
#include <utility>

namespace gnnscope {
namespace {

using Score = Attention::Score;

/// Walks back from the sum, and takes in each operator that fits the pattern and that nothing outside it reads.
class Matcher {
public:
    Matcher(const Model& model, const std::vector<std::vector<int>>& consumers)
        : m_operators(model.operators), m_consumers(consumers)
    {
    }

    std::optional<AttentionMatch> match(const Operator& sum)
    {
        int next = sum.input;
        if (!sum.is(Relation::Incoming) || sum.aggregation.reduction != Reduction::Sum ||
            take(next, OperatorKind::Multiply) == nullptr) {
            return std::nullopt;
        }
        const Operator& product = m_operators[sum.input];
        const bool swapped =
            !m_operators[product.input].is(Relation::SourceOf) && m_operators[product.other].width == product.width;
        const int sent = swapped ? product.other : product.input;
        if (!m_operators[sent].is(Relation::SourceOf)) {
            return std::nullopt;
        }
        m_match.input = m_operators[sent].input;
        m_views.push_back(sent);
        next = swapped ? product.input : product.other;
        m_match.attention.heads = m_operators[next].width;
        if (const Operator* dropout = take(next, OperatorKind::Dropout)) {
            m_match.dropRate = dropout->dropRate;
        }
        m_match.attention.softmax = take(next, OperatorKind::Softmax) != nullptr;
        matchScore(next);

        // A view of the nodes' rows that something else reads too is still made for that.
        std::ranges::copy_if(m_views, std::back_inserter(m_match.inner), [&](int view) {
            return std::ranges::count(m_match.inner, view) == 0 &&
                   std::ranges::all_of(m_consumers[view],
                                       [&](int reader) { return std::ranges::count(m_match.inner, reader) > 0; });
        });
        return m_match;
    }

private:
    /// Moves `index` to the operator's input.
    const Operator* take(int& index, OperatorKind kind)
    {
        if (m_operators[index].kind != kind || m_consumers[index].size() != 1) {
            return nullptr;
        }
        m_match.inner.push_back(index);
        return &m_operators[std::exchange(index, m_operators[index].input)];
    }

    double takeSlope(int& index)
    {
        const Mapping& mapping = m_operators[index].mapping;
        if (mapping.kind == Mapping::Kind::LeakyRelu && take(index, OperatorKind::Map) != nullptr) {
            return mapping.scale;
        }
        return take(index, OperatorKind::Relu) != nullptr ? 0 : 1;
    }

    /// An operator of that kind on a source's row and a target's, in either order.
    bool takeEnds(int index, OperatorKind kind)
    {
        const Operator* both = take(index, kind);
        if (both == nullptr || m_operators[both->other].width != both->width) {
            return false;
        }
        const bool swapped = m_operators[both->input].is(Relation::TargetOf);
        const int source = swapped ? both->other : both->input;
        const int target = swapped ? both->input : both->other;
        if (!m_operators[source].is(Relation::SourceOf) || !m_operators[target].is(Relation::TargetOf)) {
            return false;
        }
        m_match.other = m_operators[source].input;
        m_match.third = m_operators[target].input;
        m_views.insert(m_views.end(), {source, target});
        return true;
    }

    bool tryScore(Score score, int index)
    {
        Attention& attention = m_match.attention;
        attention.score = score;
        if (score == Score::Dot) {
            const Mapping& mapping = m_operators[index].mapping;
            const bool scales = mapping.kind == Mapping::Kind::Affine && mapping.shift == 0 &&
                                take(index, OperatorKind::Map) != nullptr;
            attention.scale = scales ? mapping.scale : 1;
            return take(index, OperatorKind::HeadSum) != nullptr && takeEnds(index, OperatorKind::Multiply);
        }
        if (score == Score::Mixed) {
            const Operator* scoring = take(index, OperatorKind::HeadScore);
            if (scoring == nullptr || scoring->per != WeightsPer::Model) {
                return false;
            }
            m_match.weight = scoring->parameter;
        }
        attention.scale = takeSlope(index);
        return takeEnds(index, OperatorKind::Add);
    }

    void matchScore(int index)
    {
        const AttentionMatch before = m_match;
        for (const Score score : {Score::Additive, Score::Mixed, Score::Dot}) {
            if (tryScore(score, index)) {
                return;
            }
            m_match = before;
        }
        m_match.other = index;
    }

    const std::vector<Operator>& m_operators;
    const std::vector<std::vector<int>>& m_consumers;
    AttentionMatch m_match;
    std::vector<int> m_views;
};

} // namespace

std::optional<AttentionMatch> matchAttention(const Model& model, const std::vector<std::vector<int>>& consumers,
                                             int index)
{
    const Operator& sum = model.operators[index];
    return sum.is(Relation::Incoming) ? Matcher(model, consumers).match(sum) : std::nullopt;
}

} // namespace gnnscope
