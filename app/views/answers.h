#pragma once

#include "app/views/views.h"

namespace gnnscope {

/// What a tab's charts say of the selected variant, in a sentence or two.
struct TabAnswer {
    std::string text;                 ///< empty if there is nothing to say yet
    Source source = Source::Measured; ///< of its figures
};

TabAnswer answerOf(std::string_view tab, const Comparison& comparison, const Focus& focus);

} // namespace gnnscope
