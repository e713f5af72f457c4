#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// The lines of Python that give a user's PyG script what the variant does on this workload. Empty where no script can
/// have it, or where it is the plain script.
std::string scriptLines(const Comparison& comparison, const std::string& variantText);

} // namespace gnnscope
