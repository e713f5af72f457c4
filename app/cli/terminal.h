#pragma once

#include "app/protocol/messages.h"
#include "app/views/chart.h"

#include <string>

namespace gnnscope {

/// Without the control characters that a file's name or content could otherwise send to the terminal.
std::string printable(std::string text);

/// In aligned columns.
std::string tableText(const Table& table);
/// Its title, table and note; nothing if it is empty.
std::string chartText(const Chart& chart);
std::string comparisonText(const Comparison& comparison);

/// The stage, the time left and the loss curve, in at most that many columns.
std::string progressLineText(const Progress& progress, std::size_t columns);

/// One line on standard error that is rewritten, and erased at the end. Silent unless that is a terminal.
class ProgressLine {
public:
    ProgressLine();
    ~ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    void show(const Progress& progress) const;
    /// A line that stays, terminal or not.
    static void note(const std::string& text);

private:
    bool m_visible;
};

} // namespace gnnscope
