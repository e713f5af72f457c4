#pragma once

#include "engine/reference/evidence.h"

namespace gnnscope {

inline constexpr int seededCheckedRows = 256;

/// The rows that the check of a large graph looks at, in the file's numbering. Besides seeded ones, they are those
/// where kernels go wrong: the first and the last, the largest hub, and those on both sides of where two tasks meet.
std::vector<std::int64_t> checkedRows(const Problem& problem, Domain domain, const Evidence& evidence);

/// The few rows of the output in which the timed pass differs most from the watched one.
std::vector<std::int64_t> rowsWherePassesDiffer(const Problem& problem, const Evidence& evidence);

} // namespace gnnscope
