#pragma once

#include "engine/plan/problem.h"
#include "support/cancellation.h"

namespace gnnscope {

/// Counts the work of a variant's plan for a whole graph, kernel by kernel. Nothing is run.
PlannedWork plannedWorkOf(const Problem& problem, const Variant& variant);

/// A stream's rows differ from batch to batch, so each operator's FLOPs and bytes stand for its work, as that of rows
/// of a usual width. Drawing the neighbours is left out, since every back end does it alike.
PlannedWork plannedWorkOfStream(const Problem& problem, const Variant& variant, const Cancellation& cancellation);

} // namespace gnnscope
