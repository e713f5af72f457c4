#pragma once

#include <cstdint>
#include <optional>

namespace gnnscope {

/// Of the first processor. The engine asks this, and not hwloc, so that the Python package need not carry that library.
std::optional<std::int64_t> bytesOfLargestCache();

} // namespace gnnscope
