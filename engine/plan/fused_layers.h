#pragma once

#include "engine/plan/plan.h"

namespace gnnscope {

/// Joins each sum over neighbours with the transforms right after it, where `tuning` asks for that and allows it.
void fuseLayers(Plan& plan, const Tuning& tuning, std::int64_t nodes);

} // namespace gnnscope
