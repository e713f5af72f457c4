#include "engine/distributed/rank/shared_readout.h"

#include <cmath>

namespace gnnscope {
namespace {

std::span<float> numbersOf(const Buffer& buffer)
{
    return {buffer.data(), static_cast<std::size_t>(buffer.count())};
}

/// Each number over its sum across the ranks, or 0.
void divideByTotals(Communicator& communicator, std::vector<float>& counts)
{
    std::vector<float> totals = counts;
    communicator.addUp(totals);
    std::ranges::transform(counts, totals, counts.begin(),
                           [](float own, float all) { return own > 0 ? own / all : 0; });
}

} // namespace

SharedReadout::SharedReadout(Communicator& communicator, Kernels& kernels, const Graph& members, int graphs)
    : m_communicator(communicator), m_kernels(kernels)
{
    for (int graph = 0; graph < graphs; ++graph) {
        m_shares.push_back(static_cast<float>(members.inDegree(graph)));
    }
    divideByTotals(communicator, m_shares);
}

void SharedReadout::weigh(const Step& step, const Buffer& rows) const
{
    for (std::int64_t place = 0; step.aggregation.reduction == Reduction::Mean && place < rows.count(); ++place) {
        rows.data()[place] *= m_shares[place / rows.columns()];
    }
}

Buffer SharedReadout::extremeOf(const Step& step, const Buffer& own, bool trains)
{
    const float sign = step.aggregation.reduction == Reduction::Min ? -1 : 1;
    const auto hasMembers = [&](std::int64_t place) { return m_shares[place / own.columns()] > 0; };
    Buffer whole = m_kernels.device.allocateLike(own);
    const std::span<float> numbers = numbersOf(whole);
    for (std::int64_t place = 0; place < own.count(); ++place) {
        numbers[place] = hasMembers(place) ? sign * own.data()[place] : -INFINITY;
    }
    m_communicator.takeMaximum(numbers);
    std::vector<float> attains(numbers.size());
    for (std::int64_t place = 0; place < own.count(); ++place) {
        numbers[place] = numbers[place] == -INFINITY ? 0 : sign * numbers[place];
        attains[place] = hasMembers(place) && numbers[place] == own.data()[place] ? 1 : 0;
    }
    if (trains) {
        divideByTotals(m_communicator, attains);
        m_sharesOfExtreme[&step] = std::move(attains);
    }
    return whole;
}

Buffer SharedReadout::forward(const Step& step, const Buffer& own, bool trains)
{
    if (isExtreme(step.aggregation.reduction)) {
        return extremeOf(step, own, trains);
    }
    Buffer whole = m_kernels.padded(own, own.rows());
    weigh(step, whole);
    m_communicator.addUp(numbersOf(whole));
    return whole;
}

Buffer SharedReadout::backward(const Step& step, const Buffer& gradient)
{
    Buffer whole = m_kernels.padded(gradient, std::ssize(m_shares));
    m_communicator.addUp(numbersOf(whole));
    weigh(step, whole);
    if (isExtreme(step.aggregation.reduction)) {
        std::ranges::transform(numbersOf(whole), m_sharesOfExtreme.at(&step), whole.data(), std::multiplies());
    }
    return whole;
}

} // namespace gnnscope
