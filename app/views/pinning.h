#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// One run of a stored comparison, with what it was measured on.
struct Pin {
    Pin(const Comparison& from, std::size_t index);

    Comparison origin; ///< without its runs
    Run run;
};

/// Puts the pin's run after the comparison's own, unpaired. It keeps its slot if that is free.
void addPinned(Comparison& comparison, const Pin& pin);
Comparison withoutPinned(Comparison comparison);
/// How many runs come before the pinned ones.
std::size_t ownRunCount(const Comparison& comparison);

} // namespace gnnscope
