#include "app/compare/rounds.h"

#include "profiling/statistics.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {
namespace {

constexpr int fewestRoundsForPrecision = 12;
constexpr int mostUnrequestedRounds = 300;
constexpr double wantedWidth = 0.02;

} // namespace

int passesToFill(double sampleMs, double passMs)
{
    constexpr double mostPasses = 200;
    return static_cast<int>(std::clamp(std::ceil(sampleMs / passMs), 1.0, mostPasses));
}

Rounds::Rounds(std::vector<std::function<double()>> samplers, std::uint64_t seed)
    : m_samplers(std::move(samplers)), m_samples(m_samplers.size()), m_order(seed, "rounds")
{
}

void Rounds::runOne()
{
    // A round that is cancelled on the way must leave no unpaired sample.
    std::vector<double> round(m_samplers.size());
    for (const int variant : m_order.permutation(static_cast<int>(m_samplers.size()))) {
        round[variant] = m_samplers[variant]();
    }
    for (std::size_t variant = 0; variant < round.size(); ++variant) {
        m_samples[variant].push_back(round[variant]);
    }
    ++m_count;
}

std::optional<std::string> Rounds::reasonToStop(int requestedRounds, bool outOfTime) const
{
    if (requestedRounds > 0) {
        return m_count >= requestedRounds ? std::optional("that many were asked for") : std::nullopt;
    }
    if (m_count >= fewestRoundsForPrecision && precise()) {
        return "every interval was within ±1%";
    }
    if (m_count >= fewestSamplesForInterval && outOfTime) {
        return "the time limit was reached";
    }
    return m_count >= mostUnrequestedRounds ? std::optional("the round limit was reached") : std::nullopt;
}

bool Rounds::precise() const
{
    const auto narrow = [](const std::optional<Interval>& interval) {
        return interval && interval->high <= interval->low * (1 + wantedWidth);
    };
    for (std::size_t variant = 1; variant < m_samples.size(); ++variant) {
        if (!narrow(pairedSpeedup(m_samples.front(), m_samples[variant]).interval)) {
            return false;
        }
    }
    return m_samples.size() != 1 || narrow(medianInterval(m_samples.front()));
}

} // namespace gnnscope
