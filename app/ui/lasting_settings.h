#pragma once

#include "app/protocol/request.h"

#include <functional>

namespace gnnscope {

/// A setting that stays from one run to the next, and that no button on the bar names.
struct LastingSetting {
    std::string text;
    std::function<void(Request&)> reset;
};

/// Those that differ from the usual.
std::vector<LastingSetting> lastingSettingsOf(const Request& request);

} // namespace gnnscope
