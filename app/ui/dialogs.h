#pragma once

#include "app/ui/explorer.h"

class QDialog;
class QLayout;
class QWidget;

namespace gnnscope {

// Each opens a dialog over `parent` and returns at once; the explorer hears of the choice when it is made.

/// With OK and Cancel below the content.
QDialog* openDialog(QWidget* parent, std::string_view title, QLayout* content, const std::function<void()>& onAccepted);
void askForText(QWidget* parent, std::string_view title, const std::string& label, const std::string& text,
                const std::function<void(const std::string&)>& take);

void askForTrainingSettings(QWidget* parent, Explorer& explorer);
void askForBatchSettings(QWidget* parent, Explorer& explorer);
void askForStreamSettings(QWidget* parent, Explorer& explorer);
void askForGraphSettings(QWidget* parent, Explorer& explorer);
void askForModelSettings(QWidget* parent, Explorer& explorer);
/// Of the selected variant alone.
void askForVariantModel(QWidget* parent, Explorer& explorer);
/// Before the Python code of those models runs, which a workspace or an experiment names.
QDialog* askToRunPython(QWidget* parent, Explorer& explorer, const std::vector<std::string>& models,
                        const std::function<void()>& onAllowed);

} // namespace gnnscope
