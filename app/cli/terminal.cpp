#include "app/cli/terminal.h"

#include "app/findings/findings.h"
#include "app/findings/script_lines.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/trade_offs.h"
#include "app/views/views.h"
#include "support/quantities.h"
#include "support/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

constexpr std::size_t mostRowsInTerminal = 30;
constexpr std::string_view eraseLine = "\r\x1b[K";

std::size_t characterCount(std::string_view text)
{
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string findingsText(const Comparison& comparison)
{
    // The lines to paste would be much the same for the other runs of PyG.
    const auto firstOfPyg =
        std::ranges::find_if(comparison.runs, [](const Run& run) { return run.variant.starts_with("pyg"); });
    std::string text;
    for (const Finding& finding : findingsOf(comparison)) {
        text += std::format("  {}: {} {}\n     {}{} {}{}.\n", shortNameOf(comparison.runs[finding.run]),
                            finding.sentence, finding.evidence, finding.remedy,
                            finding.variant.empty() ? "." : ": --variant " + shellWord(finding.variant) + ".",
                            gainSentence(finding.gain),
                            finding.measured ? "; measured " + verdictCell(*finding.measured).text : "");
        if (firstOfPyg != comparison.runs.end() && firstOfPyg->slot == comparison.runs[finding.run].slot) {
            const std::string lines = scriptLines(comparison, finding.variant);
            for (const std::string_view line : split(lines, '\n')) {
                text += line.empty() ? "" : std::format("         {}\n", line);
            }
        }
    }
    return text.empty() ? "" : "\nFindings\n" + text;
}

/// A tree that would be cut short gives way to a list of the slowest operators.
Focus hotSpotFocus(const Comparison& comparison)
{
    Focus focus{.run = comparison.runs.size() - 1};
    if (view::hotSpots(comparison, focus).table.rows.size() > mostRowsInTerminal) {
        focus.grouping = Grouping::Operator;
    }
    return focus;
}

/// The losses as blocks of eight heights.
std::string lossCurveText(const std::vector<double>& losses)
{
    constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::size_t longest = 16;
    const std::size_t count = std::min(losses.size(), longest);
    const double highest = losses.empty() ? 0 : std::ranges::max(losses);
    std::string curve;
    for (std::size_t point = 0; count > 1 && highest > 0 && point < count; ++point) {
        const double share = std::max(0.0, losses[point * (losses.size() - 1) / (count - 1)] / highest);
        curve += blocks.at(std::lround(share * (blocks.size() - 1)));
    }
    return curve.empty() ? "" : " " + curve;
}

/// A trace's tables can have thousands of rows.
std::string shortenedText(Chart chart)
{
    if (chart.table.rows.size() > mostRowsInTerminal) {
        chart.table.rows.resize(mostRowsInTerminal);
        chart.note += "\nThese are the first. The window, a report and --json have all.";
    }
    return chartText(chart);
}

} // namespace

std::string printable(std::string text)
{
    std::ranges::replace_if(text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7f; }, ' ');
    return text;
}

std::string tableText(const Table& table)
{
    std::vector<std::vector<Cell>> rows(1);
    for (const Table::Column& column : table.columns) {
        rows.front().push_back({column.title});
    }
    std::ranges::transform(table.rows, std::back_inserter(rows), &Table::Row::cells);
    std::vector<std::size_t> widths(table.columns.size());
    for (const std::vector<Cell>& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], characterCount(row[column].text));
        }
    }
    std::string text;
    for (const std::vector<Cell>& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - characterCount(row[column].text), ' ');
            text += "  " + (table.columns[column].numeric ? padding + row[column].text : row[column].text + padding);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return printable(text);
}

std::string chartText(const Chart& chart)
{
    if (!chart.whyEmpty.empty()) {
        return {};
    }
    return printable(std::format("\n{}\n{}{}", captionOf(chart), tableText(chart.table),
                                 chart.note.empty() ? "" : chart.note + "\n"));
}

std::string comparisonText(const Comparison& comparison)
{
    std::string text = comparison.imported() ? ""
                                             : std::format("{}\n{}; {}\n", graphText(comparison.graph),
                                                           workloadText(comparison), machineText(comparison));
    for (const std::string& note : notesOf(comparison)) {
        text += "  " + note + "\n";
    }
    const Focus last{.run = comparison.runs.size() - 1};
    Chart summary = view::summary(comparison, last);
    if (comparison.rounds > 0) {
        summary.note = std::format("{}. They ended because {}.", roundsText(comparison), comparison.stopReason);
    }
    text += chartText(summary);
    if (comparison.imported()) {
        text += shortenedText(view::stepPhases(comparison, last));
        for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
            text += shortenedText(view::stepModules(comparison, {run}));
            text += shortenedText(view::stepCalls(comparison, {run}));
        }
    }
    if (comparison.rounds > 0 || comparison.imported()) {
        text += shortenedText(view::hotSpots(comparison, hotSpotFocus(comparison)));
        for (const Describe describe :
             {view::repeats, view::policies, view::partitionings, view::rankLoads, view::exchanges, view::metrics}) {
            text += chartText(describe(comparison, last));
        }
        Chart tradeOffs = view::tradeOffTable(comparison, last);
        tradeOffs.note = verdictOnTradeOffs(comparison) + " " + tradeOffs.note;
        text += chartText(tradeOffs);
    }
    for (const Describe describe : {view::waterfall, view::trials, view::speedAgainstError}) {
        text += chartText(describe(comparison, last));
    }
    if (comparison.rounds > 0 || comparison.imported()) {
        text += findingsText(comparison);
    }
    return printable(text);
}

std::string progressLineText(const Progress& progress, std::size_t columns)
{
    const std::string figures = progress.figuresText() + lossCurveText(progress.losses);
    const std::string start = std::format("{:3.0f}% ", progress.share * 100);
    const std::size_t room = columns - std::min(columns, start.size() + characterCount(figures));
    return shortened(start + shortened(printable(progress.stage), std::max<std::size_t>(room, 12)) + figures, columns);
}

ProgressLine::ProgressLine() : m_visible(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine()
{
    std::cerr << (m_visible ? eraseLine : "");
}

void ProgressLine::show(const Progress& progress) const
{
    if (m_visible) {
        winsize size{};
        const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
        // A line that wraps could not be erased.
        std::cerr << eraseLine << progressLineText(progress, columns - 1);
    }
}

void ProgressLine::note(const std::string& text)
{
    std::cerr << std::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? eraseLine : "", printable(text));
}

} // namespace gnnscope
