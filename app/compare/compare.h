#pragma once

#include "app/compare/workbench.h"
#include "app/protocol/messages.h"

#include <functional>

namespace gnnscope {

/// Both are called between passes, never during one.
struct Listener {
    std::function<void(const Progress&)> onProgress = [](const Progress&) {};
    std::function<void(const Comparison&)> onPartial = [](const Comparison&) {};
};

/// With its identity, date and build, and nothing else.
Comparison newComparison();

/// Loads, prepares, checks, times, profiles and trains. Throws InputError for a bad request, and Cancelled.
Comparison compare(Workbench& workbench, const Request& request, const Listener& listener = {});

} // namespace gnnscope
