#include "engine/reference/judge.h"

#include "support/quantities.h"

#include <format>

namespace gnnscope {
namespace {

/// Rounding tips a ReLU in about every other trial where it can, so this many all but surely show it.
constexpr int mostTrials = 16;
/// Otherwise later trials add little, so after this many an error that is still tenfold too large is a fault.
constexpr int trialsForGrossError = 4;
/// A trial is a sample, and a variant orders its arithmetic in another way.
constexpr double marginOverTrials = 4;
/// Products of numbers below this underflow in float32.
constexpr double smallestSize = 1e-20;

/// The largest difference in each row. Anything that is not finite is infinitely far off.
Row distancesByRow(const std::vector<double>& first, const std::vector<double>& second, std::size_t width)
{
    Row distances(first.size() / width);
    for (std::size_t index = 0; index < first.size(); ++index) {
        const double apart = std::abs(first[index] - second[index]);
        distances[index / width] = std::max(distances[index / width], std::isnan(apart) ? HUGE_VAL : apart);
    }
    return distances;
}

/// How far each row of a claim is off, and the size that this is relative to.
class RowErrors {
public:
    explicit RowErrors(const Claim& claim) : m_claim(claim), m_distances(claim.expected.size() / claim.width)
    {
        for (const std::vector<double>& found : claim.found) {
            std::ranges::transform(m_distances, distancesByRow(claim.expected, found, claim.width), m_distances.begin(),
                                   std::ranges::max);
        }
        double typical = 0;
        for (const double number : claim.expected) {
            typical += std::abs(number) / static_cast<double>(claim.expected.size());
        }
        m_sizes.assign(m_distances.size(), std::max({smallestSize, claim.leastSize, typical}));
        for (std::size_t index = 0; index < claim.expected.size(); ++index) {
            m_sizes[index / claim.width] = std::max(m_sizes[index / claim.width], std::abs(claim.expected[index]));
        }
    }

    double largest() const
    {
        double error = 0;
        for (std::size_t row = 0; row < m_sizes.size(); ++row) {
            error = std::max(error, std::isinf(m_distances[row]) ? HUGE_VAL : m_distances[row] / m_sizes[row]);
        }
        return error;
    }

    void allowFor(const Claim& trial, double tolerance)
    {
        const Row moved = distancesByRow(m_claim.expected, trial.expected, m_claim.width);
        for (std::size_t row = 0; row < m_sizes.size(); ++row) {
            if (std::isfinite(moved[row])) {
                m_sizes[row] = std::max(m_sizes[row], marginOverTrials * moved[row] / tolerance);
            }
        }
        hadTrials = true;
    }

    bool hadTrials = false;

private:
    const Claim& m_claim;
    Row m_distances;
    Row m_sizes;
};

} // namespace

void Judge::hear(const Claims& claims, Kinks kinks)
{
    const std::vector<Claim> exact = claims(Rounding());
    std::vector<RowErrors> arrays(exact.begin(), exact.end());
    int trial = 0;
    const auto mayBeRounding = [&](const RowErrors& array) {
        const double error = array.largest();
        const bool gross = kinks == Kinks::Settled && trial >= trialsForGrossError && error > 10 * m_tolerance;
        return error > m_tolerance && std::isfinite(error) && !gross;
    };
    for (; trial < mostTrials && std::ranges::any_of(arrays, mayBeRounding); ++trial) {
        const std::vector<Claim> coarse = claims(Rounding(trial, m_habits));
        for (std::size_t index = 0; index < arrays.size(); ++index) {
            if (mayBeRounding(arrays[index])) {
                arrays[index].allowFor(coarse[index], m_tolerance);
            }
        }
    }
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        const double error = arrays[index].largest();
        if (error > m_largestError) {
            m_largestError = error;
            m_worst = exact[index].what;
        }
        if (arrays[index].hadTrials && error <= m_tolerance) {
            m_cancelling.push_back(exact[index].what);
        }
    }
}

Check Judge::verdict(std::string method) const
{
    if (!m_cancelling.empty()) {
        const std::int64_t others = std::ssize(m_cancelling) - 1;
        method += std::format(". Terms cancel in {}{}, so errors there are relative to what float32 can lose",
                              m_cancelling.front(), others > 0 ? " and " + formatCount(others, "other array") : "");
    }
    return {.passed = m_largestError <= m_tolerance,
            .maxError = std::isfinite(m_largestError) ? std::optional(m_largestError) : std::nullopt,
            .tolerance = m_tolerance,
            .worst = m_worst,
            .method = std::move(method)};
}

} // namespace gnnscope
