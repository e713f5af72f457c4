#pragma once

#include "support/text.h"

#include <iostream>
#include <utility>

namespace gnnscope::benchmark {

inline constexpr int exitMissed = 1;
inline constexpr int exitFailed = 2;

/// Prints a benchmark's figures as Markdown while they arrive, and notes whether every target is met.
class Report {
public:
    void table(const std::vector<std::string>& titles)
    {
        startBlock();
        row(titles);
        std::cout << '|' << joined(std::vector<std::string>(titles.size(), "---"), "|") << "|\n";
    }

    static void row(const std::vector<std::string>& cells)
    {
        std::cout << "| " << joined(cells, " | ") << " |\n" << std::flush;
    }

    void say(const std::string& paragraph)
    {
        startBlock();
        std::cout << paragraph << '\n' << std::flush;
    }

    /// The target, marked if it is missed.
    std::string target(const std::string& text, bool met)
    {
        m_met = m_met && met;
        return met ? text : text + ", **missed**";
    }

    int exitStatus() const { return m_met ? 0 : exitMissed; }

private:
    void startBlock() { std::cout << (std::exchange(m_started, true) ? "\n" : ""); }

    bool m_started = false;
    bool m_met = true;
};

} // namespace gnnscope::benchmark
