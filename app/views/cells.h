// The cells and columns that many tables share.
#pragma once

#include "app/views/chart.h"

namespace gnnscope {

/// "2.41× faster", "1.20× slower", "same", "1.03×, inconclusive", or why there is none.
Cell speedupCell(const Comparison& comparison, const Run& run);
Cell verdictCell(const Speedup& speedup);
/// A time against an earlier one, each with its noise in milliseconds: "−3.20 ms", "similar" or "too noisy".
Cell differenceCell(double timeMs, double noiseMs, double beforeMs, double noiseBeforeMs);
/// "2.31 to 2.52×", or nothing.
std::string intervalText(const Run& run);
Cell checkCell(const Run& run);

/// The value, or "unavailable" with the reason as its tip.
Cell metricCell(const Readings& readings, const Metric& metric);
/// Its tip names the source and explains the metric.
Table::Column metricColumn(const Metric& metric, std::string title = "");

/// "Break-even against A" for that metric, and the plain label for any other.
std::string labelIn(const Comparison& comparison, const Metric& metric);
/// One sentence for each reason why some of those metrics cannot be had in any of those runs, which names them.
std::vector<std::string> whyUnavailable(std::span<const Run> runs, std::span<const Metric* const> metrics);
/// A row for each run.
Table tableByRun(const Comparison& comparison, std::initializer_list<const Metric*> metrics);

} // namespace gnnscope
