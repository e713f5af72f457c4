#pragma once

#include <string_view>

// The kinds of a WorkItem. Each goes through `rows` rows of `width` numbers. Workspaces hold these names.
namespace gnnscope::work {

inline constexpr std::string_view call = "call";   ///< starts a kernel, `rows` times
inline constexpr std::string_view read = "read";   ///< an array, in order
inline constexpr std::string_view write = "write"; ///< likewise

inline constexpr std::string_view product = "product"; ///< of rows of `depth` numbers with weights
inline constexpr std::string_view weightGradient = "weight gradient";
inline constexpr std::string_view sparseProduct =
    "sparse product"; ///< adds a weighted row from cache, as for a stored feature

// With a row for each edge.
inline constexpr std::string_view gather = "gather";   ///< fetches its source's row
inline constexpr std::string_view scatter = "scatter"; ///< adds to its source's row
inline constexpr std::string_view extreme = "extreme"; ///< finds where a maximum came from
inline constexpr std::string_view score = "score";     ///< attention, for `width` heads
inline constexpr std::string_view scoreGradient = "score gradient";

// On rows that are in cache.
inline constexpr std::string_view arithmetic = "arithmetic";
inline constexpr std::string_view function = "function";      ///< such as an exponential, or a random mask
inline constexpr std::string_view withinRow = "within row";   ///< a sum or a maximum of a row's numbers
inline constexpr std::string_view acrossRows = "across rows"; ///< likewise of many rows

} // namespace gnnscope::work
