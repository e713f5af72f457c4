#include "app/ui/import_dialog.h"

#include "app/ui/chart_canvas.h"
#include "app/ui/fitting.h"
#include "app/ui/sample_table.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "engine/graph/dataset.h"
#include "support/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QRegularExpressionValidator>
#include <QSpinBox>
#include <QTabWidget>

#include <format>

namespace gnnscope {

ImportDialog::ImportDialog(QWidget* parent, Explorer& explorer, Workload workload)
    : QDialog(parent),
      m_explorer(explorer),
      m_workload(std::move(workload)),
      m_samples(new QTabWidget),
      m_schema(new ChartCanvas),
      m_facts(new TableView),
      m_status(makeLabel("note")),
      m_error(makeLabel("problem")),
      m_notes(new QPlainTextEdit),
      m_load(makeButton("load", "Load"))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(toQt("Import a graph"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(m_load, QDialogButtonBox::AcceptRole);
    m_load->setDefault(true);
    auto* foot = new QHBoxLayout;
    foot->addWidget(m_status, 1);
    foot->addWidget(buttons);
    auto* column = new QVBoxLayout(this);
    column->addLayout(makeChoices());
    column->addLayout(makeResults(), 1);
    column->addLayout(foot);
    resize(1040, 800);
    m_load->setFocus();

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, &explorer, [this] { m_explorer.setWorkload(m_workload); });
    connect(this, &QDialog::rejected, &explorer, &Explorer::abandonPreview);
    connect(&explorer, &Explorer::previewed, this, &ImportDialog::take);
    for (const auto& [of, title] : {std::pair(TableOf::Edges, "Edges"), std::pair(TableOf::Nodes, "Nodes"),
                                    std::pair(TableOf::Graphs, "Graphs")}) {
        auto* table = new SampleTable;
        m_samples->addTab(table, toQt(title));
        connect(table, &SampleTable::roleChosen, this, [this, of, table] {
            columnsOf(of) = table->roles();
            readAgain();
        });
    }
    m_samples->addTab(m_schema, toQt("Schema"));
    forgetTables();
    readAgain();
}

SampleTable& ImportDialog::sampleTable(TableOf of) const
{
    return *qobject_cast<SampleTable*>(m_samples->widget(static_cast<int>(of)));
}

std::string& ImportDialog::columnsOf(TableOf of)
{
    GraphChoice& graph = m_workload.graph;
    return *std::array{&graph.columns, &graph.nodeColumns, &graph.graphColumns}.at(static_cast<std::size_t>(of));
}

void ImportDialog::forgetTables()
{
    m_samples->setTabVisible(static_cast<int>(TableOf::Nodes), false);
    m_samples->setTabVisible(static_cast<int>(TableOf::Graphs), false);
}

QLayout* ImportDialog::makeChoices()
{
    GraphChoice& graph = m_workload.graph;
    auto* format = new QComboBox;
    format->setObjectName(toQt("format"));
    format->addItem(toQt("Recognise it"));
    for (const std::string& name : m_explorer.machine().formats) {
        format->addItem(toQt(name), toQt(name));
    }
    format->setCurrentIndex(std::max(0, format->findData(toQt(graph.format))));
    connect(format, &QComboBox::activated, this, [this, format] {
        m_workload.graph.format = format->currentData().toString().toStdString();
        m_workload.graph.columns.clear();
        m_isTable = false;
        readAgain();
    });
    auto* seed = new QLineEdit(QString::number(m_workload.seed));
    seed->setValidator(new QRegularExpressionValidator(QRegularExpression(toQt("\\d{0,19}")), seed));
    connect(seed, &QLineEdit::editingFinished, this, [this, seed] {
        if (std::exchange(m_workload.seed, seed->text().toULongLong()) != m_workload.seed) {
            readAgain();
        }
    });

    auto* reading = new QFormLayout;
    reading->addRow(toQt("Format"), format);
    m_tableChoices.push_back(makeCount("headerRows", -1, mostHeaderRows, "Recognise them", graph.headerRows));
    reading->addRow(toQt("Header rows"), m_tableChoices.back());
    addSwitch(reading, "namedIds", "Ids are names, even if they are numbers", graph.namedIds);
    m_tableChoices.push_back(reading->itemAt(reading->count() - 1)->widget());
    addSwitch(reading, "undirected", "Undirected: add a reverse edge where there is none", graph.undirected);
    addSwitch(reading, "unweighted", "Leave out the weights", graph.unweighted);
    addSwitch(reading, "asStored", "Keep the edges as stored, even if they are called undirected", graph.asStored);
    addSwitch(reading, "typed", "Users and items are two node types", graph.typed);

    auto* seeded = new QHBoxLayout;
    seeded->addWidget(makeCount("features", 0, widestRow, "64 features", graph.features));
    seeded->addWidget(makeCount("classes", 0, widestRow, "16 classes", graph.classes));
    auto* tables = new QFormLayout;
    tables->addRow(toQt("Node table"), makeFileField("nodeFile", graph.nodeFile));
    tables->addRow(toQt("Node features"), makeFileField("featureFile", graph.featureFile));
    tables->addRow(toQt("Node labels"), makeFileField("labelFile", graph.labelFile));
    tables->addRow(toQt("Edge features"), makeFileField("edgeFeatureFile", graph.edgeFeatureFile));
    tables->addRow(toQt("Graph table"), makeFileField("graphFile", graph.graphFile));
    tables->addRow(toQt("Seeded, if it has none"), seeded);
    tables->addRow(toQt("Seed"), seed);

    auto* halves = new QHBoxLayout;
    halves->addLayout(reading, 1);
    halves->addSpacing(24);
    halves->addLayout(tables, 1);
    auto* name = new QFormLayout;
    name->addRow(toQt("File, data set or generator"), makeFileField("graphName", graph.name));
    auto* all = new QVBoxLayout;
    all->addLayout(name);
    all->addLayout(halves);
    return all;
}

QLayout* ImportDialog::makeResults()
{
    m_error->setWordWrap(true);
    m_error->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_facts->setFixedWidth(320);
    m_notes->setObjectName(toQt("importNotes"));
    m_notes->setReadOnly(true);
    m_notes->setFixedHeight(110);
    auto* tables = new QHBoxLayout;
    tables->addWidget(m_samples, 1);
    tables->addWidget(m_facts);
    auto* results = new QVBoxLayout;
    results->addLayout(tables, 1);
    results->addWidget(m_error);
    results->addWidget(m_notes);
    return results;
}

void ImportDialog::addSwitch(QFormLayout* form, std::string_view name, std::string_view text, bool& value)
{
    auto* box = new QCheckBox(toQt(text));
    box->setObjectName(toQt(name));
    box->setChecked(value);
    connect(box, &QCheckBox::toggled, this, [this, &value](bool checked) {
        value = checked;
        readAgain();
    });
    form->addRow(box);
}

QWidget* ImportDialog::makeCount(std::string_view name, int least, int most, std::string_view textOfLeast, int& value)
{
    auto* box = new QSpinBox;
    box->setObjectName(toQt(name));
    box->setRange(least, most);
    box->setSpecialValueText(toQt(textOfLeast));
    box->setSuffix(least == 0 ? u' ' + toQt(name) : QString());
    box->setKeyboardTracking(false);
    box->setValue(value);
    connect(box, &QSpinBox::valueChanged, this, [this, &value](int chosen) {
        value = chosen;
        readAgain();
    });
    return box;
}

QLayout* ImportDialog::makeFileField(std::string_view name, std::string& value)
{
    auto* field = new QLineEdit(toQt(value));
    field->setObjectName(toQt(name));
    QPushButton* browse = makeButton("browse", "Choose…");
    browse->setFlat(true);
    browse->setAutoDefault(false);
    const auto take = [this, field, &value] {
        if (std::exchange(value, absoluteIfFile(field->text().trimmed().toStdString())) != value) {
            // Another file's columns have roles of their own.
            GraphChoice& graph = m_workload.graph;
            if (&value == &graph.name) {
                graph.columns = graph.nodeColumns = graph.graphColumns = "";
                m_isTable = false;
            } else if (&value != &graph.edgeFeatureFile) {
                columnsOf(&value == &graph.graphFile ? TableOf::Graphs : TableOf::Nodes).clear();
            }
            forgetTables();
            readAgain();
        }
    };
    connect(field, &QLineEdit::editingFinished, this, take);
    connect(browse, &QPushButton::clicked, this, [this, field, take] {
        auto* dialog = new QFileDialog(this, toQt("Choose a file"), QFileInfo(toQt(m_workload.graph.name)).path());
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setFileMode(QFileDialog::ExistingFile);
        connect(dialog, &QFileDialog::fileSelected, field, [field, take](const QString& file) {
            field->setText(file);
            take();
        });
        dialog->open();
    });
    auto* row = new QHBoxLayout;
    row->addWidget(field, 1);
    row->addWidget(browse);
    return row;
}

void ImportDialog::readAgain()
{
    m_error->hide();
    m_notes->clear();
    m_facts->setTable({});
    m_samples->setTabVisible(m_samples->indexOf(m_schema), false);
    m_status->setText(toQt("Reading the graph"));
    enableUnless(m_load, "");
    m_explorer.preview(m_workload);
}

void ImportDialog::showSample(TableSample sample)
{
    // A table whose roles could not be settled comes without any.
    if (!sample.roleNames.empty() && sample.roles.empty()) {
        const std::string& given = columnsOf(sample.of);
        const std::vector<std::string_view> chosen =
            split(given.empty() ? std::string_view(sample.of == TableOf::Edges ? "source,target" : "id") : given, ',');
        sample.roles.assign(chosen.begin(), chosen.end());
    }
    sampleTable(sample.of).show(sample);
    m_samples->setTabVisible(static_cast<int>(sample.of), true);
    if (sample.of != TableOf::Edges) {
        return;
    }
    m_isTable = !sample.roleNames.empty();
    for (QWidget* choice : m_tableChoices) {
        enableUnless(choice, m_isTable ? "" : "Only a table of edges has this.");
    }
}

void ImportDialog::take(const Reply& reply)
{
    if (reply.kind == Reply::Kind::Progress) {
        m_status->setText(toQt(std::format("{}: {:.0f}%", reply.progress.stage, 100 * reply.progress.share)));
    } else if (reply.kind == Reply::Kind::Sample) {
        showSample(reply.sample);
    } else if (reply.kind == Reply::Kind::Preview) {
        std::vector<std::string> lines;
        for (const auto& [heading, notes] :
             {std::pair("Warning: ", &reply.graph.warnings), std::pair("Assumed: ", &reply.graph.assumptions)}) {
            std::ranges::transform(*notes, std::back_inserter(lines),
                                   [&](const std::string& note) { return heading + note; });
        }
        m_notes->setPlainText(toQt(joined(lines, "\n")));
        m_facts->setTable(graphFactsTable(reply.graph));
        if (!reply.graph.edgeTypes.empty()) {
            m_schema->setChart(schemaChart(reply.graph), "");
            m_samples->setTabVisible(m_samples->indexOf(m_schema), true);
            m_samples->setCurrentWidget(m_schema);
        }
        if (m_workload.graph.name != m_explorer.request().workload.graph.name || reply.graph.events == 0) {
            fitModel(m_workload, reply.graph.events > 0);
        }
        m_status->setText(toQt("The figures are counted from the whole graph."));
    } else if (reply.kind == Reply::Kind::Error) {
        if (!m_isTable) {
            sampleTable(TableOf::Edges).show({});
        }
        m_error->setText(toQt(reply.message));
        m_error->show();
        m_status->clear();
        enableUnless(m_load, "The graph cannot be read like this.");
    }
}

} // namespace gnnscope
