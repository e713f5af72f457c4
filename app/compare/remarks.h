#pragma once

#include "app/protocol/request.h"
#include "engine/plan/problem.h"

namespace gnnscope {

/// What a reader should know of a request before any figure: the flags and the data that play no part in it, and the
/// figures that are not alike on both sides.
std::vector<std::string> remarksOn(const Request& request, const Problem& problem,
                                   const std::vector<Variant>& variants);

} // namespace gnnscope
