#pragma once

#include "app/report/choice.h"
#include "app/report/document.h"

namespace gnnscope {

/// Markdown, CSV and LaTeX, which need no Qt. They give each chart as the table behind it.
bool isPlainText(ReportFormat format);
std::string plainText(const Document& document, ReportFormat format);

std::string markdownOf(const Document& document);
/// A lone table as it stands. Several become one, with a row for each cell and the number in it.
std::string csvOf(const Document& document);
/// A chart's table for another program to plot: plain numbers, with each column's unit in its title.
std::string dataCsvOf(const Table& table);
/// A whole document for pdflatex, whose tables need only booktabs and longtable.
std::string latexOf(const Document& document);

/// With an apostrophe before it, if a spreadsheet would run it as a formula.
std::string spreadsheetText(const std::string& text);

} // namespace gnnscope
