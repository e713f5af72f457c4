#pragma once

#include "engine/workloads/program.h"

namespace gnnscope {

/// Throws InputError for a problem, or a mix of switches, that ranks cannot take.
void requireFitForRanks(const Problem& problem, const Variant& variant);

/// Cuts the graph, and starts the variant's ranks. Its preparation includes the partitioning, but neither starting the
/// processes nor handing the data over. A fault of a rank is a std::runtime_error that names it, here and in any call
/// of the program. The problem must outlive that.
Prepared prepareOnRanks(const Problem& problem, const Variant& variant, const Launch& launch,
                        const Cancellation& cancellation);

} // namespace gnnscope
