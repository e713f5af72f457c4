#pragma once

#include <string>

namespace gnnscope {

/// The outcome of a step in which a variant failed, or a figure was missing.
inline constexpr std::string_view undecided = "It could not be decided here";

/// One step of a lesson, as a student took it. It holds its own words, so that it reads the same without the lesson.
struct Answer {
    std::string comparison; ///< the uuid of the one that decided it
    std::string origin;     ///< the workspace that it was imported from
    std::string lesson;     ///< its title
    int step = 0;
    std::string question;
    std::string prediction;
    std::string outcome;
    std::string explanation;
    std::string tab; ///< that shows the evidence
    std::string note;
    std::string student; ///< their name, if they gave it
    std::string chart;   ///< the title of the one in that tab, if it is not the first

    bool operator==(const Answer&) const = default;
};

} // namespace gnnscope
