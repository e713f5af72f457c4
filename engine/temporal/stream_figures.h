#pragma once

#include "engine/plan/operator_index.h"
#include "engine/temporal/stream_plan.h"
#include "support/cancellation.h"

namespace gnnscope {

/// The events of one pass: all, or in training the training part.
EventId eventsInPass(const Problem& problem);

/// Builds the blocks of one pass, without any arithmetic, and sets all that can be counted from them: the run's
/// operators with their work and stages, and its StreamFigures.
void describeStream(const Problem& problem, const StreamPlan& plan, const Cancellation& cancellation, Run& run);

/// An estimate of the variant's peak.
double estimatedStreamBytes(const Problem& problem, const Variant& variant);

} // namespace gnnscope
