#pragma once

#include "profiling/records.h"

#include <string_view>

namespace gnnscope {

/// A PyTorch profiler trace as a run, named after the file. Throws InputError.
Run importTrace(std::string_view json, const std::string& file);

/// The run's recorded pass in the Chrome trace format, which Perfetto opens.
std::string exportTrace(const Run& run);

} // namespace gnnscope
