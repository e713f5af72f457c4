#pragma once

#include "engine/plan/plan.h"

namespace gnnscope {

/// Puts the operators on edges into regions, each with the gathers before it and the reductions after it.
void fuseEdges(Plan& plan, const Model& model, const Tuning& tuning);

/// Puts chains of steps that work on the same rows into regions, and gives a region to each step that has no kernel.
/// In a `sampled` batch, steps that need different numbers of rows stay apart.
void fuseRows(Plan& plan, const Model& model, const Tuning& tuning, bool sampled);

/// Lists the region in the plan, and marks its steps.
void addRegion(Plan& plan, const Region& region);

} // namespace gnnscope
