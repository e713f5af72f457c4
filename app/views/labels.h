#pragma once

#include "app/views/chart.h"

namespace gnnscope {

// How runs are named, coloured and put into words, the same everywhere.

inline constexpr int distinctColours = 8;

std::string letterOf(int slot);
Colour colourOf(int slot);
Colour colourOf(OperatorGroup group);
/// Apart from the variants' colours, for lines and parts that are not variants.
Colour partColour(std::size_t index);
std::vector<LegendEntry> operatorLegend(const Comparison& comparison);

/// An axis reaches this far beyond the longest bar, for the label at its end.
inline constexpr double labelRoom = 1.22;

inline constexpr const char* notRun = "This variant has not run.";

/// The variant's label, or else its text without the folders of its model.
std::string variantNameOf(const Run& run);
/// What a figure calls it: its label, or else "B · cpu,fuse=off". A pinned run also says where it is from.
std::string titleOf(const Run& run);
/// What a sentence beside the window's cards calls it: its label, or else its letter.
std::string shortNameOf(const Run& run);
/// "sage (hidden 64, layers 2)"
std::string modelText(const std::string& name, const std::map<std::string, double>& settings);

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

/// Band i lies at i.
Axis degreeAxis(const GraphSummary& graph);
/// "4 to 7"
std::string bandText(const DegreeBand& band);

/// What one pass is, such as "training step".
std::string_view taskLabel(std::string_view task, bool temporal = false);
/// "15,10"
std::string fanoutsText(const Workload& workload);
/// "an imported trace of 3 steps on NVIDIA A100"
std::string traceText(const Comparison& comparison);
/// "gcn (hidden 64, layers 2), inference"
std::string workloadText(const Comparison& comparison);
/// "cora: 2,708 nodes, 10,556 edges"
std::string graphText(const GraphSummary& graph);
std::string machineText(const Comparison& comparison);
/// The user's title, or "gcn on cora".
std::string titleOf(const Comparison& comparison);
/// "14 interleaved rounds, noise ±1.5%"
std::string roundsText(const Comparison& comparison);

/// Failures, warnings and assumptions: all that a reader of the figures should know.
std::vector<std::string> notesOf(const Comparison& comparison);

/// Where the user wrote an operator.
struct SourceLine {
    int line = 0;            ///< in the `.gnn` text; 0 if the model does not have the operator
    std::string text;        ///< of that line
    std::string modulePlace; ///< FILE:LINE, if that text is the translation of a PyTorch module
    std::string moduleText;
};
/// For a backward operator, that of its forward one.
SourceLine sourceLineOf(const Comparison& comparison, const Run& run, const OperatorRecord& op);

} // namespace gnnscope
