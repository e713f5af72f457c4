#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/rows.h"

namespace gnnscope {

/// A decoder on one pair, in float64.
class DecodedPair {
public:
    /// Of the problem's training pairs. The rows are those of its two nodes.
    DecodedPair(const Problem& problem, std::int64_t pair, Row first, Row second);

    double score() const { return m_score; }
    /// Of the score, by the first node's row or the second's.
    Row gradient(bool ofSecond) const;
    /// Adds `factor` times the score's gradient to that of each of the decoder's parameters.
    void addParameterGradients(double factor, std::vector<Row>& sums) const;

private:
    const float* parameter(int index) const;

    const Problem& m_problem;
    Decoder m_decoder;
    std::size_t m_firstFactor; ///< the place of its relation's row, for DistMult
    Row m_first;
    Row m_second;
    // Of an MLP: its hidden layer, and the score's gradient before that layer's ReLU.
    Row m_hidden;
    Row m_ofHidden;
    double m_score = 0;
};

} // namespace gnnscope
