#pragma once

#include "app/report/figure_style.h"

#include <cstdint>
#include <string>
#include <vector>

namespace gnnscope {

/// What the user wants in a report.
struct ReportChoice {
    std::vector<std::int64_t> comparisons;
    std::vector<std::string> sweeps; ///< each a title or a digest
    bool lessons = false;
    bool machines = false;
    std::vector<std::string> sections; ///< of sectionNames(); none for all
    std::string chart;                 ///< the title of the only one that is wanted
    std::string title;
    std::string notes;
    bool showsPaths = false;
    std::vector<std::int64_t> pins; ///< stored runs to set beside each comparison
    std::string grouping;           ///< of groupingNames; empty for layers in the table, and kinds in the chart
    std::vector<std::string> axes;  ///< of the Pareto chart; none for the usual two
    FigureStyle figure;
};

/// The window's tabs, and "Method".
std::vector<std::string> sectionNames();

enum class ReportFormat : std::uint8_t { Html, Pdf, Markdown, Csv, Latex, Svg, Png };

/// By the file's extension. Throws InputError if there is no such format for this choice.
ReportFormat formatOf(const std::string& file, const ReportChoice& choice);

/// For the command line to hand to the program that can draw.
std::string encode(const ReportChoice& choice);
ReportChoice decodeChoice(std::string_view json);

} // namespace gnnscope
