#pragma once

#include "app/protocol/request.h"
#include "storage/answer.h"

namespace gnnscope {

/// As docs/teaching.md describes its file. It can ask for comparisons, and for nothing else.
struct Lesson {
    struct Option {
        std::string label;
        std::string condition; ///< empty in the last, which holds if no other does
        std::string explanation;
    };
    struct Step {
        std::string text;
        std::string question;
        Request request;
        std::string tab;
        std::string look;      ///< what to see there
        std::string selection; ///< an operator or a level
        std::string chart;     ///< the title of the one that a lab report shows
        std::vector<Option> options;

        /// The option that the measurement bears out, with its figures filled in. If a variant failed, or a figure is
        /// missing, it says that instead.
        Option outcome(const Comparison& comparison) const;
    };

    /// Throws InputError, with the line.
    static Lesson parse(const std::string& name, std::string_view text);
    /// A file, or else one of builtInLessons(), by its name or its number.
    static Lesson open(const std::string& name);

    std::string title;
    std::string about;
    std::vector<Step> steps;
};

/// In the order of a course.
std::vector<std::string> builtInLessons();

/// Whether a TOML file has steps, and so is no experiment.
bool looksLikeLesson(const std::string& file);

} // namespace gnnscope
