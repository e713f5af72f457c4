#pragma once

#include "storage/answer.h"

#include <vector>

namespace gnnscope {

/// All that one student answered.
struct StudentWork {
    /// One question, with every attempt at it in the order in which they were made.
    using Step = std::vector<const Answer*>;

    std::string name;        ///< empty if the student gave none, and the workspace was not imported
    std::vector<Step> steps; ///< lesson by lesson, each in its own order

    /// "Of 5 first predictions, the measurements bore out 3." A second one could have been copied from the first's
    /// result.
    std::string scoreText() const;
};

std::vector<StudentWork> workByStudent(const std::vector<const Answer*>& oldestFirst);

} // namespace gnnscope
