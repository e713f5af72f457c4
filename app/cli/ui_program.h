#pragma once

#include <string>
#include <vector>

namespace gnnscope {

// This program links no Qt, so it hands the window and reports to gnnscope-ui, which lies beside it.

bool hasDisplay();

/// Returns its exit status.
int runUiProgram(const std::vector<std::string>& arguments);
[[noreturn]] void becomeUiProgram(const std::vector<std::string>& arguments);

} // namespace gnnscope
