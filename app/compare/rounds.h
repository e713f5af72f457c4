#pragma once

#include "support/random.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

/// The passes that one sample takes, so that a short pass is not lost in the noise of the clock and the scheduler.
int passesToFill(double sampleMs, double passMs);

/// Takes one sample of every variant in each round, in a new random order, so that drift of the machine and the wake
/// that one variant leaves for the next fall on all alike.
class Rounds {
public:
    /// Each sampler returns milliseconds. The first is the baseline's.
    Rounds(std::vector<std::function<double()>> samplers, std::uint64_t seed);

    void runOne();
    int count() const { return m_count; }
    const std::vector<double>& samples(std::size_t variant) const { return m_samples[variant]; }

    /// Why no more rounds are needed, if so. It looks at the width of the intervals and never at where they lie, since
    /// stopping as soon as a difference shows would find differences that are not there.
    std::optional<std::string> reasonToStop(int requestedRounds, bool outOfTime) const;

private:
    bool precise() const;

    std::vector<std::function<double()>> m_samplers;
    std::vector<std::vector<double>> m_samples;
    Random m_order;
    int m_count = 0;
};

} // namespace gnnscope
