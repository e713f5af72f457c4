// A comparison in words: its workload, its machine and its notes.
#pragma once

#include "app/views/chart.h"

namespace gnnscope {

/// "sage (hidden 64, layers 2)"
std::string modelText(const std::string& name, const std::map<std::string, double>& settings);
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
