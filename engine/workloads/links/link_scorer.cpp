#include "engine/workloads/links/link_scorer.h"

#include "engine/kernels/cpu/dense.h"

#include <cmath>
#include <span>

namespace gnnscope {

LinkScorer::LinkScorer(const LinkTask& task, FloatTable output, Weights decoder)
    : m_decoder(task.decoder), m_weights(std::move(decoder)), m_firsts(std::move(output))
{
    if (m_decoder != Decoder::Mlp) {
        return;
    }
    const FloatTable rows = m_seconds = m_firsts;
    const auto project = [&](int parameter, const float* bias, FloatTable& result) {
        transform({}, {rows.values.data(), rows.rowCount(), width()}, {m_weights[parameter].data(), width(), width()},
                  {.bias = bias}, {result.values.data(), rows.rowCount(), width()});
    };
    project(OfFirst, m_weights[HiddenBias].data(), m_firsts);
    project(OfSecond, nullptr, m_seconds);
}

std::span<const float> LinkScorer::candidate(NodeId node, bool isSecond) const
{
    return (isSecond && m_decoder == Decoder::Mlp ? m_seconds : m_firsts).row(node);
}

void LinkScorer::appendQuery(NodeId node, int relation, bool isSecond, std::vector<float>& queries) const
{
    const std::span<const float> row = candidate(node, isSecond);
    for (std::size_t column = 0; column < row.size(); ++column) {
        queries.push_back(row[column] *
                          (m_decoder == Decoder::DistMult ? m_weights.front()[(relation * row.size()) + column] : 1));
    }
}

float LinkScorer::scoreOne(const float* query, const float* candidate) const
{
    const std::size_t columns = width();
    float sum = 0;
    if (m_decoder != Decoder::Mlp) {
#pragma omp simd reduction(+ : sum)
        for (std::size_t column = 0; column < columns; ++column) {
            sum += query[column] * candidate[column];
        }
        return sum;
    }
    const float* factors = m_weights[OfHidden].data();
#pragma omp simd reduction(+ : sum)
    for (std::size_t column = 0; column < columns; ++column) {
        const float hidden = query[column] + candidate[column];
        sum += (hidden + std::abs(hidden)) * factors[column];
    }
    return (sum / 2) + m_weights[ScoreBias].front();
}

std::vector<float> LinkScorer::scoresOf(const Pairs& pairs) const
{
    std::vector<float> scores(pairs.count());
    std::vector<float> query;
    for (std::int64_t pair = 0; pair < pairs.count(); ++pair) {
        query.clear();
        appendQuery(pairs.firsts[pair], pairs.relation(pair), false, query);
        scores[pair] = scoreOne(query.data(), candidate(pairs.seconds[pair], true).data());
    }
    return scores;
}

void LinkScorer::scoreAll(std::span<const float> candidates, std::span<const float> queries, float* scores) const
{
    const ConstMatrix left{candidates.data(), std::ssize(candidates) / width(), width()};
    const ConstMatrix right{queries.data(), std::ssize(queries) / width(), width()};
    if (m_decoder != Decoder::Mlp) {
        transformBackward({}, left, right, {scores, left.rows, right.rows});
        return;
    }
    for (std::int64_t row = 0; row < left.rows; ++row) {
        for (std::int64_t query = 0; query < right.rows; ++query) {
            scores[(row * right.rows) + query] = scoreOne(right.row(query), left.row(row));
        }
    }
}

} // namespace gnnscope
