#include "profiling/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace gnnscope {
namespace {

double quantile(std::vector<double>& values, double share)
{
    if (values.empty()) {
        throw std::invalid_argument("no samples");
    }
    std::ranges::sort(values);
    const double position = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - std::floor(position));
}

/// How many samples may be dropped from each end. The number that fall below the median is binomial, and each tail of
/// it may hold 2.5%. Terms are kept as logarithms, since 2^-count underflows for long runs.
int droppableSamples(int count)
{
    double logTerm = -count * std::numbers::ln2;
    double tail = 0;
    for (int below = 0;; ++below) {
        tail += std::exp(logTerm);
        if (tail > 0.025) {
            return below - 1;
        }
        logTerm += std::log(static_cast<double>(count - below) / (below + 1));
    }
}

Verdict verdictOf(const Interval& interval)
{
    constexpr double lower = 1 - negligibleDifference;
    constexpr double upper = 1 + negligibleDifference;
    if (interval.low > upper) {
        return Verdict::Faster;
    }
    if (interval.high < lower) {
        return Verdict::Slower;
    }
    return interval.low >= lower && interval.high <= upper ? Verdict::Same : Verdict::Inconclusive;
}

} // namespace

std::string_view nameOf(Verdict verdict)
{
    static constexpr std::array names{"inconclusive", "faster", "slower", "same"};
    return names.at(static_cast<std::size_t>(verdict));
}

double median(std::vector<double> values)
{
    return quantile(values, 0.5);
}

double percentile(std::vector<double> values, double share)
{
    const auto place = static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size()))) - 1;
    std::ranges::nth_element(values, values.begin() + std::max<std::ptrdiff_t>(place, 0));
    return values.at(std::max<std::ptrdiff_t>(place, 0));
}

double relativeSpread(std::vector<double> values)
{
    return (quantile(values, 0.75) - quantile(values, 0.25)) / 2 / quantile(values, 0.5);
}

std::optional<Interval> medianInterval(std::vector<double> values)
{
    const int dropped = droppableSamples(static_cast<int>(values.size()));
    if (dropped < 0) {
        return std::nullopt;
    }
    std::ranges::sort(values);
    return Interval{.low = values[dropped], .high = values[values.size() - 1 - dropped]};
}

double meanOf(std::span<const double> values)
{
    if (values.empty()) {
        throw std::invalid_argument("there is no mean of no values");
    }
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

std::optional<Interval> meanInterval(std::span<const double> values)
{
    if (values.size() < 2) {
        return std::nullopt;
    }
    // By degrees of freedom from 1. Beyond them, the first terms of the quantile's series are within 0.1%.
    constexpr std::array quantiles{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
    const auto freedom = static_cast<double>(values.size() - 1);
    const double quantile = values.size() - 1 <= quantiles.size()
                                ? quantiles.at(values.size() - 2)
                                : 1.96 + (2.372 / freedom) + (2.823 / (freedom * freedom));
    const double mean = meanOf(values);
    double squares = 0;
    for (const double value : values) {
        squares += (value - mean) * (value - mean);
    }
    const double reach = quantile * std::sqrt(squares / freedom / (freedom + 1));
    return Interval{mean - reach, mean + reach};
}

std::optional<Interval> differenceInterval(std::span<const double> one, std::span<const double> other)
{
    if (one.size() != other.size()) {
        return std::nullopt;
    }
    std::vector<double> differences(one.size());
    std::ranges::transform(other, one, differences.begin(), std::minus());
    return meanInterval(differences);
}

Interval shareInterval(double share, std::int64_t cases)
{
    const double weight = 1.96 * 1.96 / static_cast<double>(std::max<std::int64_t>(cases, 1));
    const double centre = (share + (weight / 2)) / (1 + weight);
    const double reach = std::sqrt((weight * share * (1 - share)) + (weight * weight / 4)) / (1 + weight);
    return {centre - reach, centre + reach};
}

Speedup pairedSpeedup(std::span<const double> baseline, std::span<const double> variant)
{
    const auto isTime = [](double sample) { return std::isfinite(sample) && sample > 0; };
    if (baseline.size() != variant.size() || !std::ranges::all_of(baseline, isTime) ||
        !std::ranges::all_of(variant, isTime)) {
        throw std::invalid_argument("samples must come in pairs of positive times");
    }
    std::vector<double> ratios(baseline.size());
    std::ranges::transform(baseline, variant, ratios.begin(), std::divides());
    const std::optional<Interval> interval = medianInterval(ratios);
    return {.median = median(ratios),
            .interval = interval,
            .verdict = interval ? verdictOf(*interval) : Verdict::Inconclusive};
}

} // namespace gnnscope
