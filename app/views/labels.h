#pragma once

#include "app/views/chart.h"

namespace gnnscope {

// How runs are named and coloured, the same everywhere.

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

/// Band i lies at i.
Axis degreeAxis(const GraphSummary& graph);
/// "4 to 7"
std::string bandText(const DegreeBand& band);

} // namespace gnnscope
