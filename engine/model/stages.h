#pragma once

#include "engine/model/model.h"
#include "engine/model/syntax.h"

namespace gnnscope {

/// Gives each operator of a temporal model its stage: an aggregation the first that it can have, and any other the
/// last, since a later stage has fewer rows. Faults are reported at `position`.
void assignStages(Model& model, Temporal& temporal, const Position& position);

/// The stage whose rows the operator takes from its inputs.
int stageRead(const Operator& op, const Temporal& temporal);

} // namespace gnnscope
