#include "app/ui/file_dialogs.h"

#include "app/ui/import_dialog.h"
#include "app/ui/widgets.h"
#include "storage/traces.h"
#include "support/files.h"
#include "support/text.h"

#include <QFileDialog>

namespace gnnscope {
namespace {

QFileDialog* makeFileDialog(QWidget* parent, std::string_view title, std::string_view filter, const TakeFile& take)
{
    auto* dialog = new QFileDialog(parent, toQt(title), {}, toQt(filter));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [take](const QString& file) { take(file.toStdString()); });
    return dialog;
}

QFileDialog* makeSaveDialog(QWidget* parent, std::string_view title, std::string_view suffixes, const TakeFile& take)
{
    QFileDialog* dialog = makeFileDialog(parent, title, "*." + replaced(suffixes, " ", ";;*."), take);
    dialog->setFileMode(QFileDialog::AnyFile);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(toQt(split(suffixes, ' ').front()));
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                     [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.mid(2)); });
    return dialog;
}

/// One that exists is opened, never replaced.
void askWhichWorkspace(QWidget* parent, std::string_view title, const TakeFile& take)
{
    QFileDialog* dialog = makeSaveDialog(parent, title, "gnnscope", take);
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    dialog->open();
}

} // namespace

void askToOpen(QWidget* parent, std::string_view title, std::string_view filter, const TakeFile& take)
{
    makeFileDialog(parent, title, filter, take)->open();
}

void askWhereToSave(QWidget* parent, std::string_view title, std::string_view suffixes, const TakeFile& take)
{
    makeSaveDialog(parent, title, suffixes, take)->open();
}

void askToSave(QWidget* parent, Explorer& explorer, std::string_view title, std::string_view suffix,
               const std::string& bytes)
{
    askWhereToSave(parent, title, suffix, [&explorer, bytes](const std::string& file) {
        explorer.attempt([&] { writeFileWhole(file, bytes); });
    });
}

void openAnything(QWidget* parent, Explorer& explorer, const std::string& name)
{
    const std::string lower = lowercase(name);
    if (looksLikeWorkspace(name) || lower.ends_with(".gnn") || lower.ends_with(".toml") || lower.ends_with(".py")) {
        explorer.open(name);
        return;
    }
    if (lower.ends_with(".json") || lower.ends_with(".json.gz")) {
        explorer.importFiles({toQt(name)});
        return;
    }
    Workload workload = explorer.request().workload;
    workload.graph = {.name = absoluteIfFile(name)};
    workload.source.clear();
    (new ImportDialog(parent, explorer, workload))->open();
}

void askForGraphFile(QWidget* parent, Explorer& explorer)
{
    askToOpen(parent, "Open a graph", "All files (*)",
              [parent, &explorer](const std::string& file) { openAnything(parent, explorer, file); });
}

void askForGraphFolder(QWidget* parent, Explorer& explorer)
{
    QFileDialog* dialog =
        makeFileDialog(parent, "Open a data set's folder", "",
                       [parent, &explorer](const std::string& folder) { openAnything(parent, explorer, folder); });
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void askForModelFile(QWidget* parent, Explorer& explorer)
{
    askToOpen(parent, "Open a model", "Models (*.gnn *.py)", [&](const std::string& file) { explorer.open(file); });
}

void askForWorkspace(QWidget* parent, Explorer& explorer)
{
    askToOpen(parent, "Open a workspace", "Workspaces (*.gnnscope);;All files (*)",
              [&](const std::string& file) { explorer.openWorkspace(file, Workspace::IfMissing::Fail); });
}

void askForNewWorkspace(QWidget* parent, Explorer& explorer)
{
    askWhichWorkspace(parent, "New workspace",
                      [&](const std::string& file) { explorer.openWorkspace(file, Workspace::IfMissing::Create); });
}

void askToSaveElsewhere(QWidget* parent, Explorer& explorer)
{
    askWhichWorkspace(parent, "Save this comparison in another workspace",
                      [&](const std::string& file) { explorer.saveIn(file); });
}

void askForWeights(QWidget* parent, Explorer& explorer)
{
    askToOpen(parent, "Open weights", "Weights (*.pt *.pth *.ckpt *.safetensors);;All files (*)",
              [&](const std::string& file) {
                  Workload workload = explorer.request().workload;
                  workload.weightsFile = file;
                  explorer.setWorkload(workload);
              });
}

void askForImports(QWidget* parent, Explorer& explorer)
{
    QFileDialog* dialog =
        makeFileDialog(parent, "Import traces or workspaces",
                       "Traces and workspaces (*.json *.gz *.gnnscope);;All files (*)", [](const std::string&) {});
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, &explorer, &Explorer::importFiles);
    dialog->open();
}

void askForTraceFile(QWidget* parent, Explorer& explorer)
{
    askToSave(parent, explorer, "Export the selected variant's trace", "json",
              exportTrace(explorer.comparison().runs[explorer.focus().run]));
}

} // namespace gnnscope
