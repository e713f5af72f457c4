#pragma once

#include "app/ui/explorer.h"

class QPushButton;
class QWidget;

namespace gnnscope {

QPushButton* makeScriptButton();
/// Enables the button if a script can have what the variant does.
void offerScript(QPushButton* button, const Comparison& comparison, const std::string& variant);
/// Shows those lines, to be copied.
void showScript(QWidget* parent, const Comparison& comparison, const std::string& variant);

} // namespace gnnscope
