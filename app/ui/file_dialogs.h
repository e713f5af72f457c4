#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

// Each opens a dialog over `parent` and returns at once; the explorer hears of the choice when it is made.

using TakeFile = std::function<void(const std::string&)>;

void askToOpen(QWidget* parent, std::string_view title, std::string_view filter, const TakeFile& take);
/// `suffixes` has spaces between them. The chosen kind's is added to a name without one.
void askWhereToSave(QWidget* parent, std::string_view title, std::string_view suffixes, const TakeFile& take);
void askToSave(QWidget* parent, Explorer& explorer, std::string_view title, std::string_view suffix,
               const std::string& bytes);

/// A graph opens in a preview, and all else at once.
void openAnything(QWidget* parent, Explorer& explorer, const std::string& name);

void askForGraphFile(QWidget* parent, Explorer& explorer);
void askForGraphFolder(QWidget* parent, Explorer& explorer);
void askForModelFile(QWidget* parent, Explorer& explorer);
void askForWorkspace(QWidget* parent, Explorer& explorer);
void askForNewWorkspace(QWidget* parent, Explorer& explorer);
void askToSaveElsewhere(QWidget* parent, Explorer& explorer);
void askForWeights(QWidget* parent, Explorer& explorer);
void askForImports(QWidget* parent, Explorer& explorer);
void askForTraceFile(QWidget* parent, Explorer& explorer);

} // namespace gnnscope
