#pragma once

#include "app/compare/compare.h"

namespace gnnscope {

/// Carries out the request's Study, if it has one, and the comparison that follows from it.
Comparison study(Workbench& workbench, const Request& request, const Listener& listener = {});

} // namespace gnnscope
