#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gnnscope {

/// With fewer samples even the smallest and the largest do not hold the median with 95% confidence.
inline constexpr int fewestSamplesForInterval = 6;

/// Differences within this share count as none.
inline constexpr double negligibleDifference = 0.02;

enum class Verdict : std::uint8_t { Inconclusive, Faster, Slower, Same };

std::string_view nameOf(Verdict verdict);

struct Interval {
    double low = 0;
    double high = 0;
};

/// The baseline's time over the variant's.
struct Speedup {
    double median = 1;
    std::optional<Interval> interval;
    Verdict verdict = Verdict::Inconclusive;
};

/// Throws std::invalid_argument if there are no values.
double median(std::vector<double> values);

/// The least value that this share of them does not exceed.
double percentile(std::vector<double> values, double share);

/// Half the interquartile range over the median.
double relativeSpread(std::vector<double> values);

/// Holds the true median with at least 95% confidence. It is a pair of order statistics, which assumes nothing about
/// the distribution; timings are skewed and have outliers.
std::optional<Interval> medianInterval(std::vector<double> values);

/// Throws std::invalid_argument if there are no values.
double meanOf(std::span<const double> values);

/// Student's 95% interval. Nothing for fewer than two values.
std::optional<Interval> meanInterval(std::span<const double> values);

/// That of the differences `other - one`, seed by seed. Nothing unless both have the same seeds, and at least two.
std::optional<Interval> differenceInterval(std::span<const double> one, std::span<const double> other);

/// Wilson's 95% interval for a share of so many cases.
Interval shareInterval(double share, std::int64_t cases);

/// From the ratio within each round, in which slow drift of the machine cancels. Throws std::invalid_argument unless
/// both have the same number of positive, finite samples.
Speedup pairedSpeedup(std::span<const double> baseline, std::span<const double> variant);

} // namespace gnnscope
