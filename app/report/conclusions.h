#pragma once

#include "profiling/records.h"

#include <span>

namespace gnnscope {

// The sentence that a report opens with. None claims more than the intervals bear out.

std::string conclusionOf(const Comparison& comparison);
std::string conclusionOfSweep(std::span<const Comparison> points);
std::string conclusionOfMachines(std::span<const Comparison> group);

} // namespace gnnscope
