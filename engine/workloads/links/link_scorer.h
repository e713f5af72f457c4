#pragma once

#include "engine/plan/problem.h"

#include <span>

namespace gnnscope {

/// Scores pairs of nodes from a model's output, as its decoder does.
class LinkScorer {
public:
    LinkScorer(const LinkTask& task, FloatTable output, Weights decoder);

    std::vector<float> scoresOf(const Pairs& pairs) const;

    // To score many pairs at once, one end of each is a query, and the other a candidate.

    int width() const { return m_firsts.width; }
    void appendQuery(NodeId node, int relation, bool isSecond, std::vector<float>& queries) const;
    std::span<const float> candidate(NodeId node, bool isSecond) const;
    /// A row of scores for each candidate, with one for each query. Equal rows give equal scores, wherever they stand.
    void scoreAll(std::span<const float> candidates, std::span<const float> queries, float* scores) const;

private:
    float scoreOne(const float* query, const float* candidate) const;

    Decoder m_decoder;
    Weights m_weights;
    // An MLP's first layer is linear in each end, so it is applied here once for each node. The others use the first.
    FloatTable m_firsts;
    FloatTable m_seconds;
};

} // namespace gnnscope
