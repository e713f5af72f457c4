#pragma once

#include "app/compare/outline.h"
#include "app/protocol/messages.h"

#include <functional>

namespace gnnscope {

/// A window that redraws takes a core from the next round, so news goes out seldom.
inline constexpr double newsEveryMs = 500;

/// Both are called between passes, never during one.
struct Listener {
    std::function<void(const Progress&)> onProgress = [](const Progress&) {};
    std::function<void(const Comparison&)> onPartial = [](const Comparison&) {};
};

/// What a study found before the comparison, which then holds it.
struct Studied {
    std::vector<TuningTrial> trials;
    std::vector<AblationStep> ablation;
};

/// The comparison as it stands before any variant is prepared. Throws InputError for a bad request.
Comparison outlineOf(Workbench& workbench, const Request& request, const Listener& listener);

/// Loads, prepares, checks, times, profiles and trains. Throws InputError for a bad request. When it is cancelled, it
/// returns what has finished, marked as cut short, or throws Cancelled if nothing has.
Comparison compare(Workbench& workbench, const Request& request, const Listener& listener = {},
                   const Studied& studied = {});

} // namespace gnnscope
