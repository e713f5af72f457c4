#pragma once

#include "engine/ir/model.h"
#include "engine/language/syntax.h"

namespace gnnscope {

/// Gives each operator of a temporal model its stage: an aggregation the first that it can have, and any other the
/// last, since a later stage has fewer rows. Faults are reported at `position`.
void assignStages(Model& model, Temporal& temporal, const Position& position);

} // namespace gnnscope
