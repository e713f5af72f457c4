#pragma once

#include "profiling/trace_records.h"
#include "storage/trace_events.h"

#include <span>

namespace gnnscope {

/// By step, phase, module and the operator that the user's code called. The spans are sorted by their start, and
/// `ownNs` has each one's time without the operators that it calls.
TraceFigures groupTrace(std::span<const TraceSpan> spans, std::span<const std::int64_t> ownNs);

} // namespace gnnscope
