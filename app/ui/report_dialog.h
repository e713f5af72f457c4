#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

/// Lets the user choose what a report holds, beside a preview. If `start` names nothing, it begins with the comparison
/// on screen.
void showReportDialog(QWidget* parent, Explorer& explorer, const ReportChoice& start);

/// Empty if a report can be exported.
std::string_view whyNoReport(const Explorer& explorer);

} // namespace gnnscope
