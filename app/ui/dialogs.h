#pragma once

#include "app/ui/explorer.h"

class QWidget;

namespace gnnscope {

// Each opens a dialog over `parent` and returns at once; the explorer hears of the choice when it is made.

/// A model, a trace or a workspace opens at once, and a graph in a preview.
void openAnything(QWidget* parent, Explorer& explorer, const std::string& name);

void askForGraphFile(QWidget* parent, Explorer& explorer);
void askForGraphFolder(QWidget* parent, Explorer& explorer);
void askForModelFile(QWidget* parent, Explorer& explorer);
void askForWorkspace(QWidget* parent, Explorer& explorer);
void askForNewWorkspace(QWidget* parent, Explorer& explorer);
void askForReportFile(QWidget* parent, Explorer& explorer);

void askForWeights(QWidget* parent, Explorer& explorer);
void askForTraces(QWidget* parent, Explorer& explorer);
void askForTraceFile(QWidget* parent, Explorer& explorer);
void askToSave(QWidget* parent, Explorer& explorer, std::string_view title, std::string_view suffix,
               const std::string& bytes);

void askForTrainingSettings(QWidget* parent, Explorer& explorer);
void askForBatchSettings(QWidget* parent, Explorer& explorer);
void askForGraphSettings(QWidget* parent, Explorer& explorer);
void askForModelSettings(QWidget* parent, Explorer& explorer);
void showHistory(QWidget* parent, Explorer& explorer);

} // namespace gnnscope
