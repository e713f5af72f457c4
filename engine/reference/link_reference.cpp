#include "engine/reference/link_reference.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {

DecodedPair::DecodedPair(const Problem& problem, std::int64_t pair, Row first, Row second)
    : m_problem(problem),
      m_decoder(problem.objective.links.decoder),
      m_firstFactor(problem.objective.trainingPairs.relation(pair) * first.size()),
      m_first(std::move(first)),
      m_second(std::move(second))
{
    const std::size_t width = m_first.size();
    if (m_decoder != Decoder::Mlp) {
        m_score = std::transform_reduce(m_first.begin(), m_first.end(), gradient(false).begin(), 0.0);
        return;
    }
    m_hidden.assign(parameter(HiddenBias), parameter(HiddenBias) + width);
    for (std::size_t column = 0; column < width; ++column) {
        addScaled(m_hidden, m_first[column], parameter(OfFirst) + (column * width));
        addScaled(m_hidden, m_second[column], parameter(OfSecond) + (column * width));
    }
    m_ofHidden =
        rowOf(width, [this](std::size_t column) { return m_hidden[column] > 0 ? parameter(OfHidden)[column] : 0; });
    m_score =
        std::transform_reduce(m_hidden.begin(), m_hidden.end(), m_ofHidden.begin(), double{*parameter(ScoreBias)});
}

const float* DecodedPair::parameter(int index) const
{
    return m_problem.weights.end()[index - m_problem.objective.links.parameters].data();
}

Row DecodedPair::gradient(bool ofSecond) const
{
    const Row& partner = ofSecond ? m_first : m_second;
    return rowOf(partner.size(), [&](std::size_t column) {
        if (m_decoder == Decoder::Mlp) {
            return std::transform_reduce(m_ofHidden.begin(), m_ofHidden.end(),
                                         parameter(ofSecond ? OfSecond : OfFirst) + (column * partner.size()), 0.0);
        }
        return partner[column] * (m_decoder == Decoder::Dot ? 1 : parameter(0)[m_firstFactor + column]);
    });
}

void DecodedPair::addParameterGradients(double factor, std::vector<Row>& sums) const
{
    const std::size_t width = m_first.size();
    for (std::size_t column = 0; column < width && m_decoder == Decoder::DistMult; ++column) {
        sums.front()[m_firstFactor + column] += factor * m_first[column] * m_second[column];
    }
    if (m_decoder != Decoder::Mlp) {
        return;
    }
    for (std::size_t row = 0; row < width; ++row) {
        for (std::size_t column = 0; column < width; ++column) {
            sums[OfFirst][(row * width) + column] += factor * m_first[row] * m_ofHidden[column];
            sums[OfSecond][(row * width) + column] += factor * m_second[row] * m_ofHidden[column];
        }
        sums[OfHidden][row] += factor * std::max(m_hidden[row], 0.0);
    }
    addScaled(sums[HiddenBias], factor, m_ofHidden.data());
    sums[ScoreBias].front() += factor;
}

} // namespace gnnscope
