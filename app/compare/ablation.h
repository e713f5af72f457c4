#pragma once

#include "app/compare/compare.h"

namespace gnnscope {

/// Takes the request's last variant apart. Each figure comes from interleaved rounds of two variants, so only two are
/// in memory at a time. The workload must be loaded. Throws InputError if nothing in the variant can be switched off.
/// When it is cancelled, it returns the steps that it has measured.
std::vector<AblationStep> ablate(Workbench& workbench, const Request& request, const Listener& listener);

} // namespace gnnscope
