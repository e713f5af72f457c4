#include "app/ui/dialogs.h"

#include "app/ui/import_dialog.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "engine/model/model_file.h"
#include "storage/traces.h"
#include "support/files.h"
#include "support/text.h"

#include <QComboBox>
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
    if (lowercase(name).ends_with(".json") || lowercase(name).ends_with(".json.gz")) {
        explorer.importTraces({toQt(name)});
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

void askForWeights(QWidget* parent, Explorer& explorer)
{
    makeFileDialog(parent, "Open weights", "Weights (*.pt *.pth *.ckpt *.safetensors);;All files (*)",
                   [&](const std::string& file) {
                       Workload workload = explorer.request().workload;
                       workload.weightsFile = file;
                       explorer.setWorkload(workload);
                   })
        ->open();
}

void askForTraces(QWidget* parent, Explorer& explorer)
{
    QFileDialog* dialog = makeFileDialog(parent, "Import traces, to set them side by side",
                                         "Traces (*.json *.gz);;All files (*)", [](const std::string&) {});
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, &explorer, &Explorer::importTraces);
    dialog->open();
}

void askForTraceFile(QWidget* parent, Explorer& explorer)
{
    askToSave(parent, explorer, "Export the selected variant's trace", "json",
              exportTrace(explorer.comparison().runs[explorer.focus().run]));
}

void askToSave(QWidget* parent, Explorer& explorer, std::string_view title, std::string_view suffix,
               const std::string& bytes)
{
    openToSave(makeFileDialog(parent, title, std::format("*.{}", suffix),
                              [&explorer, bytes](const std::string& file) {
                                  explorer.attempt([&] { writeFileWhole(file, bytes); });
                              }),
               suffix);
}

void askForTrainingSettings(QWidget* parent, Explorer& explorer)
{
    constexpr std::string_view number = R"(\d{0,6}\.?\d{0,12}(e-?\d\d?)?)";
    const Workload workload = explorer.request().workload;
    auto* form = new QFormLayout;
    const auto addChoice = [&](std::string_view label, std::string_view words, const std::string& chosen) {
        auto* box = new QComboBox;
        box->addItems(toQt(words).split(u','));
        box->setCurrentText(toQt(chosen));
        form->addRow(toQt(label), box);
        return box;
    };
    const QLineEdit* epochs =
        addField(form, "Epochs", workload.epochs > 0 ? std::to_string(workload.epochs) : "200", "\\d{0,5}");
    const QLineEdit* seeds = addField(form, "Seeds", std::to_string(workload.seeds), "\\d{0,3}");
    const QLineEdit* rate = addField(form, "Learning rate", std::format("{}", workload.learningRate), number);
    const QLineEdit* decay = addField(form, "Weight decay", std::format("{:g}", workload.weightDecay), number);
    const QComboBox* predict = addChoice("Predict", "what has labels,nodes,graphs,links", workload.predict);
    const QComboBox* readout = addChoice("Readout for graphs", "sum,mean,max", workload.readout);
    form->addRow(makeLabel("note", "With 0 epochs, only the step is timed."));
    openDialog(parent, "Train to the end", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.task = workload.task == "infer" ? "train" : workload.task;
        chosen.epochs = epochs->text().toInt();
        chosen.seeds = chosen.epochs > 0 ? std::max(1, seeds->text().toInt()) : 1;
        chosen.learningRate = rate->text().toDouble();
        chosen.weightDecay = decay->text().toDouble();
        chosen.predict = predict->currentIndex() > 0 ? predict->currentText().toStdString() : "";
        chosen.readout = readout->currentText().toStdString();
        explorer.setWorkload(chosen);
    });
}

void askForBatchSettings(QWidget* parent, Explorer& explorer)
{
    const Workload workload = explorer.request().workload;
    auto* form = new QFormLayout;
    const QLineEdit* size = addField(form, "Batch size", std::to_string(workload.batchSize), "\\d{0,9}");
    const QLineEdit* fanouts = addField(form, "Fan-outs", fanoutsText(workload), R"((-?\d{0,9}[, ]+)*-?\d{0,9})");
    form->addRow(makeLabel("note", "One fan-out for each hop, from the seeds outward. -1 takes every neighbour."));
    openDialog(parent, "Mini-batches", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.task = "minibatch";
        chosen.batchSize = size->text().toInt();
        chosen.fanouts.clear();
        for (const QString& number : fanouts->text().replace(u',', u' ').split(u' ', Qt::SkipEmptyParts)) {
            chosen.fanouts.push_back(number.toInt());
        }
        explorer.setWorkload(chosen);
    });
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
