#include "app/ui/dialogs.h"

#include "app/ui/import_dialog.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "engine/model/model_file.h"
#include "support/text.h"

#include <QDateTime>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpressionValidator>

#include <format>
#include <ranges>

namespace gnnscope {
namespace {

QFileDialog* makeFileDialog(QWidget* parent, std::string_view title, std::string_view filter,
                            const std::function<void(const std::string&)>& take)
{
    auto* dialog = new QFileDialog(parent, toQt(title), {}, toQt(filter));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [take](const QString& file) { take(file.toStdString()); });
    return dialog;
}

void openToSave(QFileDialog* dialog, std::string_view suffix)
{
    dialog->setFileMode(QFileDialog::AnyFile);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(toQt(suffix));
    dialog->open();
}

QDialog* openDialog(QWidget* parent, std::string_view title, QLayout* content, const std::function<void()>& onAccepted)
{
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(toQt(title));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(dialog);
    column->addLayout(content);
    column->addWidget(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, onAccepted);
    dialog->open();
    return dialog;
}

QLineEdit* addField(QFormLayout* form, const std::string& label, const std::string& text, std::string_view pattern)
{
    auto* field = new QLineEdit(toQt(text));
    field->setObjectName(toQt(label));
    field->setValidator(new QRegularExpressionValidator(QRegularExpression(toQt(pattern)), field));
    form->addRow(makeLabel("", label), field);
    return field;
}

Table historyTable(const std::vector<Comparison>& comparisons)
{
    Table table{.columns = {{"No."},
                            {"When", false},
                            {"Graph", false},
                            {"Workload", false},
                            {"Variants, and their measured times", false}}};
    for (const Comparison& comparison : comparisons | std::views::reverse) {
        std::vector<std::string> runs;
        runs.reserve(comparison.runs.size());
        for (const Run& run : comparison.runs) {
            runs.push_back(
                std::format("{} {}", run.variant, run.succeeded() ? run.metrics.text(metric::medianTime) : "failed"));
        }
        const QDateTime when = QDateTime::fromString(toQt(comparison.created), Qt::ISODate).toLocalTime();
        table.rows.push_back({{{std::to_string(comparison.id)},
                               {when.toString(u"yyyy-MM-dd HH:mm").toStdString()},
                               {comparison.graph.title, Tone::Plain, comparison.workload.graph.name},
                               {workloadText(comparison)},
                               {joined(runs, " · ")}}});
    }
    return table;
}

} // namespace

void openAnything(QWidget* parent, Explorer& explorer, const std::string& name)
{
    if (looksLikeWorkspace(name) || lowercase(name).ends_with(".gnn")) {
        explorer.open(name);
        return;
    }
    Workload workload = explorer.request().workload;
    workload.graph = {.name = absoluteIfFile(name)};
    (new ImportDialog(parent, explorer, workload))->open();
}

void askForGraphFile(QWidget* parent, Explorer& explorer)
{
    makeFileDialog(parent, "Open a graph", "All files (*)", [parent, &explorer](const std::string& file) {
        openAnything(parent, explorer, file);
    })->open();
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
    makeFileDialog(parent, "Open a model", "Models (*.gnn)", [&](const std::string& file) {
        explorer.open(file);
    })->open();
}

void askForWorkspace(QWidget* parent, Explorer& explorer)
{
    makeFileDialog(parent, "Open a workspace", "Workspaces (*.gnnscope);;All files (*)", [&](const std::string& file) {
        explorer.openWorkspace(file, Workspace::IfMissing::Fail);
    })->open();
}

void askForNewWorkspace(QWidget* parent, Explorer& explorer)
{
    QFileDialog* dialog =
        makeFileDialog(parent, "New workspace", "Workspaces (*.gnnscope)",
                       [&](const std::string& file) { explorer.openWorkspace(file, Workspace::IfMissing::Create); });
    // One that exists is opened, never replaced.
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    openToSave(dialog, "gnnscope");
}

void askForReportFile(QWidget* parent, Explorer& explorer)
{
    openToSave(makeFileDialog(parent, "Export a report", "Web pages (*.html)",
                              [&](const std::string& file) {
                                  if (lowercase(file).ends_with(".html")) {
                                      explorer.exportReport(file);
                                  } else {
                                      explorer.setError("A report's name must end in .html.");
                                  }
                              }),
               "html");
}

void askForGraphSettings(QWidget* parent, Explorer& explorer)
{
    (new ImportDialog(parent, explorer, explorer.request().workload))->open();
}

void askForModelSettings(QWidget* parent, Explorer& explorer)
{
    const Workload workload = explorer.request().workload;
    std::vector<ModelSetting> settings;
    if (!explorer.attempt([&] { settings = settingsOf(openModel(workload.model)); })) {
        return;
    }
    auto* form = new QFormLayout;
    std::map<std::string, const QLineEdit*> fields;
    for (const ModelSetting& setting : settings) {
        const double value =
            workload.settings.contains(setting.name) ? workload.settings.at(setting.name) : setting.usual;
        fields[setting.name] =
            addField(form, setting.name, std::format("{}", value), R"(-?\d{0,12}\.?\d{0,17}(e[-+]?\d\d?)?)");
    }
    if (settings.empty()) {
        form->addRow(makeLabel("", "This model has no settings."));
    }
    openDialog(parent, "Model settings", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.settings.clear();
        for (const auto& [name, field] : fields) {
            if (const std::optional<double> value = parseNumber<double>(field->text().toStdString())) {
                chosen.settings[name] = *value;
            }
        }
        explorer.setWorkload(chosen);
    });
}

void showHistory(QWidget* parent, Explorer& explorer)
{
    std::vector<Comparison> comparisons;
    if (explorer.workspace() == nullptr || !explorer.attempt([&] { comparisons = explorer.workspace()->list(); })) {
        return;
    }
    auto* table = new TableView;
    table->setTable(historyTable(comparisons));
    table->selectRow(0);
    table->setMinimumSize(940, 380);
    auto* column = new QVBoxLayout;
    column->addWidget(makeLabel("note", comparisons.empty()
                                            ? "No comparison has finished yet."
                                            : "Open a comparison as it was measured. Nothing runs again."));
    column->addWidget(table);
    QDialog* dialog = openDialog(parent, "History", column, [table, &explorer] {
        if (table->currentRow() >= 0) {
            explorer.reopen(table->item(table->currentRow(), 0)->text().toLongLong());
        }
    });
    QObject::connect(table, &QTableWidget::cellDoubleClicked, dialog, &QDialog::accept);
    table->setFocus();
}

} // namespace gnnscope
