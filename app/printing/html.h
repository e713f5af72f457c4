#pragma once

#include "app/report/document.h"

namespace gnnscope {

/// One page that needs no other file, no script and no network. A QApplication must exist.
std::string htmlOf(const Document& document);

} // namespace gnnscope
