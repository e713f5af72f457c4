#pragma once

#include "app/protocol/request.h"

namespace gnnscope {

// A user changes one thing at a time, and the rest must follow.

/// As workKind() gives it. A model that cannot be read counts as a static one.
std::string kindOf(const Workload& workload);

/// Swaps a model that could not run on that kind of data, or would ignore its times, for the usual one.
void fitModel(Workload& workload, bool onStream);

/// The request with that workload, and without what the workload cannot take.
Request withWorkload(Request request, const Workload& workload);
/// A sentence for each variant that withWorkload() changed or removed.
std::string whatWasDropped(const Request& before, const Request& after);

} // namespace gnnscope
