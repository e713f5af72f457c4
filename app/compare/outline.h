// What a comparison says of its request before any variant is prepared.
#pragma once

#include "app/compare/workbench.h"

namespace gnnscope {

/// Throws InputError for numbers beyond their limits, and for hardware that is unknown.
void requireSensible(const Request& request);

/// With its identity, date and build, and nothing else.
Comparison newComparison();

/// A new comparison, with the workload that the workbench has loaded, the machine and the request's flags.
Comparison describeWorkload(const Workbench& workbench, const Request& request);

/// For a request that names none. `notes` gets the reason if a usual one is left out.
std::vector<VariantChoice> defaultVariants(const Workbench& workbench, std::vector<std::string>& notes);

} // namespace gnnscope
