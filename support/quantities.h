#pragma once

#include "support/format_once.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace gnnscope {

// Numbers as people read them, the same in the terminal, the window and reports.

std::string formatSignificant(double value);                      ///< three digits: 0.0412, 4.12, 4120
std::string formatMilliseconds(double milliseconds);              ///< 41.2 µs, 4.12 ms, 4.12 s
std::string formatBytes(double bytes);                            ///< 32 KiB, 4.12 MiB
std::string formatCount(std::int64_t count);                      ///< 4,120,000
std::string formatCount(std::int64_t count, std::string_view of); ///< 1 edge, 4,120 edges
std::string formatLarge(double value);                            ///< 412, 4.12k, 4.12M, 4.12G
std::string formatShare(double share);                            ///< 41.2%
std::string formatRatio(double ratio);                            ///< 4.12×
std::string formatUtc(std::int64_t secondsSince1970);             ///< 2026-04-12T16:12:00

} // namespace gnnscope
