#include "app/ui/dialogs.h"

#include "app/ui/file_dialogs.h"
#include "app/ui/import_dialog.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "support/text.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpressionValidator>

#include <QDialog>
#include <format>

namespace gnnscope {
namespace {

QLineEdit* addField(QFormLayout* form, const std::string& label, const std::string& text, std::string_view pattern)
{
    auto* field = new QLineEdit(toQt(text));
    field->setObjectName(toQt(label));
    field->setValidator(new QRegularExpressionValidator(QRegularExpression(toQt(pattern)), field));
    field->setAccessibleName(toQt(label));
    form->addRow(makeLabel("", label), field);
    return field;
}

QLineEdit* addAssignments(QFormLayout* form, const std::string& label, const std::map<std::string, double>& settings)
{
    std::vector<std::string> assignments;
    assignments.reserve(settings.size());
    for (const auto& [name, value] : settings) {
        assignments.push_back(std::format("{}={}", name, value));
    }
    QLineEdit* field = addField(form, label, joined(assignments, " "), R"((\w+=-?[\d.]+(e[-+]?\d+)?[, ]*)*)");
    field->setPlaceholderText(toQt("hidden=64 layers=2"));
    field->setMinimumWidth(320);
    return field;
}

std::map<std::string, double> assignmentsIn(const QLineEdit* field)
{
    std::map<std::string, double> settings;
    for (const QString& assignment : field->text().replace(u',', u' ').split(u' ', Qt::SkipEmptyParts)) {
        if (const std::optional<double> value = parseNumber<double>(assignment.section(u'=', 1).toStdString())) {
            settings[assignment.section(u'=', 0, 0).toStdString()] = *value;
        }
    }
    return settings;
}

/// Only running a module's code would tell its parameters, so the user writes them out.
void askForModuleSettings(QWidget* parent, Explorer& explorer, const ModuleName& module)
{
    const Workload workload = explorer.request().workload;
    auto* form = new QFormLayout;
    const QLineEdit* name = addField(form, "Class or function", module.name, R"(\w*)");
    const QLineEdit* numbers = addAssignments(form, "Parameters", workload.settings);
    openDialog(parent, "Model settings", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.model = ModuleName{module.file, name->text().toStdString()}.text();
        chosen.settings = assignmentsIn(numbers);
        explorer.setWorkload(chosen);
    });
}

} // namespace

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

void askForText(QWidget* parent, std::string_view title, const std::string& label, const std::string& text,
                const std::function<void(const std::string&)>& take)
{
    auto* form = new QFormLayout;
    QLineEdit* field = addField(form, label, text, ".{0,200}");
    field->setMinimumWidth(320);
    field->selectAll();
    openDialog(parent, title, form, [field, take] { take(field->text().trimmed().toStdString()); });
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
    const QLineEdit* epochs = addField(
        form, "Epochs", std::to_string(workload.epochs > 0 ? workload.epochs : (explorer.kind() == "stream" ? 5 : 200)),
        "\\d{0,5}");
    const QLineEdit* seeds = addField(form, "Seeds", std::to_string(workload.seeds), "\\d{0,3}");
    const UsualValues usual = UsualValues::of(explorer.kind() == "stream");
    const QLineEdit* rate = addField(form, "Learning rate",
                                     std::format("{:g}", workload.learningRate.value_or(usual.learningRate)), number);
    const QLineEdit* decay =
        addField(form, "Weight decay", std::format("{:g}", workload.weightDecay.value_or(usual.weightDecay)), number);
    const QComboBox* predict = addChoice("Predict", "what has labels,nodes,graphs,links", workload.predict);
    QComboBox* type = addChoice("Type to predict", "the usual one", "");
    const GraphSummary& graph = explorer.comparison().graph;
    for (const NodeTypeSummary& nodes : graph.nodeTypes) {
        type->addItem(toQt(nodes.name));
    }
    for (const EdgeTypeSummary& edges : graph.edgeTypes) {
        type->addItem(toQt(graph.nameOf(edges)));
    }
    type->setCurrentText(toQt(workload.predictType));
    form->setRowVisible(type, type->count() > 1);
    const QComboBox* decoder = addChoice("Decoder for links", "the usual one,dot,distmult,mlp", workload.decoder);
    const QLineEdit* negatives =
        addField(form, "Negatives for each link", std::to_string(workload.negatives), "\\d{0,4}");
    const QComboBox* readout = addChoice("Readout for graphs", "sum,mean,max", workload.readout);
    form->addRow(makeLabel("note", "With 0 epochs, only the step is timed."));
    openDialog(parent, "Train to the end", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.task = workload.task == "minibatch" ? workload.task : "train";
        chosen.epochs = epochs->text().toInt();
        chosen.seeds = chosen.epochs > 0 ? std::max(1, seeds->text().toInt()) : 1;
        // A usual value stays unsaid, so that it follows the model.
        const auto unless = [](double given, double known) {
            return given == known ? std::nullopt : std::optional(given);
        };
        chosen.learningRate = unless(rate->text().toDouble(), usual.learningRate);
        chosen.weightDecay = unless(decay->text().toDouble(), usual.weightDecay);
        chosen.predict = predict->currentIndex() > 0 ? predict->currentText().toStdString() : "";
        chosen.predictType = type->currentIndex() > 0 ? type->currentText().toStdString() : "";
        chosen.decoder = decoder->currentIndex() > 0 ? decoder->currentText().toStdString() : "";
        chosen.negatives = std::max(1, negatives->text().toInt());
        chosen.readout = readout->currentText().toStdString();
        explorer.setWorkload(chosen);
    });
}

void askForBatchSettings(QWidget* parent, Explorer& explorer)
{
    const Workload workload = explorer.request().workload;
    auto* form = new QFormLayout;
    const bool ofGraphs =
        workload.predict.empty() ? explorer.comparison().graph.graphs > 1 : workload.predict == "graphs";
    const int usualSize = ofGraphs ? UsualValues::graphsInBatch : UsualValues::of(false).batchSize;
    const QLineEdit* size =
        addField(form, "Batch size", std::to_string(workload.batchSize.value_or(usualSize)), "\\d{0,9}");
    const QLineEdit* fanouts = addField(form, "Fan-outs", fanoutsText(workload), R"((-?\d{0,9}[, ]+)*-?\d{0,9})");
    form->addRow(
        makeLabel("note", ofGraphs ? "A batch holds that many whole graphs. Fan-outs are only for predicting nodes."
                                   : "One fan-out for each hop, from the seeds outward. -1 takes every neighbour."));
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

void askForStreamSettings(QWidget* parent, Explorer& explorer)
{
    const Workload workload = explorer.request().workload;
    auto* form = new QFormLayout;
    const QLineEdit* events =
        addField(form, "Events", workload.events > 0 ? std::to_string(workload.events) : "", "\\d{0,12}");
    const QLineEdit* size = addField(
        form, "Batch size", std::to_string(workload.batchSize.value_or(UsualValues::of(true).batchSize)), "\\d{0,9}");
    form->addRow(makeLabel("note", "Events are taken from the start of the stream. Leave it empty for all."));
    openDialog(parent, "Events", form, [=, &explorer] {
        Workload chosen = workload;
        chosen.events = events->text().toLongLong();
        chosen.batchSize = size->text().toInt();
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
    if (const std::optional<ModuleName> module = moduleNamed(workload.model)) {
        askForModuleSettings(parent, explorer, *module);
        return;
    }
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

QDialog* askToRunPython(QWidget* parent, Explorer& explorer, const std::vector<std::string>& models,
                        const std::function<void()>& onAllowed)
{
    auto* content = new QVBoxLayout;
    content->addWidget(makeLabel("", "This would run Python code, which can do anything that you can:"));
    content->addWidget(makeLabel("title", joined(models, "\n")));
    content->addWidget(makeLabel("", "Go on only if you trust that code."));
    QDialog* dialog = openDialog(parent, "Run Python code?", content, [=, &explorer] {
        std::ranges::for_each(models, [&](const std::string& model) { explorer.allowPython(model); });
        onAllowed();
    });
    dialog->setObjectName(toQt("pythonConsent"));
    const auto* buttons = dialog->findChild<QDialogButtonBox*>();
    buttons->button(QDialogButtonBox::Ok)->setText(toQt("Run it"));
    buttons->button(QDialogButtonBox::Cancel)->setDefault(true);
    buttons->button(QDialogButtonBox::Cancel)->setFocus();
    return dialog;
}

void askForVariantModel(QWidget* parent, Explorer& explorer)
{
    const Variant variant(explorer.selectedRun().variant);
    auto* model = named<QComboBox>("otherModel", "Model");
    model->addItem(toQt("Same as the others"), QString());
    for (const ModelFile& builtIn : builtInModels()) {
        if (looksTemporal(builtIn) == (explorer.kind() == "stream")) {
            model->addItem(toQt(builtIn.name), toQt(builtIn.name));
        }
    }
    const auto choose = [model](const std::string& name) {
        if (model->findData(toQt(name)) < 0) {
            model->addItem(toQt(std::filesystem::path(name).filename().string()), toQt(name));
        }
        model->setCurrentIndex(model->findData(toQt(name)));
    };
    choose(variant.modelChange().model);
    QPushButton* open = makeButton("openOtherModel", "Open a model…");
    open->setAutoDefault(false);
    QObject::connect(open, &QPushButton::clicked, model, [=, &explorer] {
        askToOpen(model->window(), "Open a model", "Models (*.gnn *.py)", [=, &explorer](const std::string& file) {
            explorer.allowPython(file);
            choose(file);
        });
    });
    auto* form = new QFormLayout;
    form->addRow(toQt("Model"), barOf({model, open}));
    const QLineEdit* numbers = addAssignments(form, "Settings", variant.modelChange().settings);
    form->addRow(makeParagraph(
        "note",
        "A setting that you leave out is that of the other variants. The variant is checked against its own model."));
    openDialog(parent, "This variant's model", form, [=, &explorer] {
        explorer.attempt([&] {
            explorer.changeVariant(
                variant.withModel({model->currentData().toString().toStdString(), assignmentsIn(numbers)}).text());
        });
    });
}

} // namespace gnnscope
