#pragma once

#include "app/report/choice.h"
#include "app/report/document.h"

namespace gnnscope {

/// In any format. A QApplication must exist, though no display.
std::string reportBytes(const Document& document, ReportFormat format);

} // namespace gnnscope
