#include "app/ui/sweep_page.h"

#include "app/ui/chart_card.h"
#include "app/ui/dialogs.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/highlighter.h"
#include "app/ui/widgets.h"
#include "engine/optimizations/optimization.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>

#include <format>

namespace gnnscope {
namespace {

/// The choice stays if it is still among them.
void refill(QComboBox* box, const std::vector<std::string>& names, int usualFromEnd)
{
    const QString before = box->currentText();
    box->clear();
    std::ranges::for_each(names, [&](const std::string& name) { box->addItem(toQt(name)); });
    box->setCurrentIndex(box->findText(before) >= 0 ? box->findText(before) : std::max(0, box->count() - usualFromEnd));
    box->setEnabled(names.size() > 1);
}

} // namespace

SweepPage::SweepPage(Explorer& explorer)
    : m_explorer(explorer),
      m_editor(named<QPlainTextEdit>("experimentText", "The experiment")),
      m_status(makeParagraph("sweepStatus")),
      m_axis(named<QComboBox>("axis", "Axis")),
      m_values(named<QLineEdit>("axisValues", "The axis's values")),
      m_run(makeButton("runSweep", "Run the sweep")),
      m_sweeps(named<QComboBox>("sweeps", "Stored sweep")),
      m_across(named<QComboBox>("across", "Axis across")),
      m_down(named<QComboBox>("down", "Axis down")),
      m_variant(named<QComboBox>("sweepVariant", "Variant of the heat map"))
{
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 8, 0, 0);
    column->addWidget(
        makeParagraph("answer", "A sweep repeats the comparison while it varies a setting, which is called an axis. "
                                "Choose an axis, type its values, add it, and run the sweep."));
    column->addWidget(makeBuilder());
    column->addWidget(barOf({m_sweeps, makeLabel("", "x-axis"), m_across, makeLabel("", "Heat map rows"), m_down,
                             makeLabel("", "of"), m_variant}));
    m_sweeps->setPlaceholderText(toQt("No sweep yet"));
    for (QComboBox* box : {m_sweeps, m_across, m_down, m_variant}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(box == m_sweeps ? 16 : 8);
        connect(box, &QComboBox::activated, this, &SweepPage::showSweep);
    }
    addCharts(column);
    column->addStretch();

    endWithThisProcess(m_process);
    m_process.setStandardOutputFile(QProcess::nullDevice());
    connect(&m_process, &QProcess::readyReadStandardError, this, &SweepPage::readProgress);
    connect(&m_process, &QProcess::stateChanged, this, [this](QProcess::ProcessState state) {
        m_run->setText(toQt(state == QProcess::NotRunning ? "Run the sweep" : "Stop"));
    });
    connect(&m_process, &QProcess::finished, this, [this] { listSweeps(m_running); });
    connect(&explorer, &Explorer::workspaceChanged, this, [this] { listSweeps(""); });
}

SweepPage::~SweepPage()
{
    m_process.disconnect(this);
    m_process.kill();
    m_process.waitForFinished();
}

QWidget* SweepPage::makeBuilder()
{
    QPushButton* take = makeButton("takeComparison", "From this comparison");
    QPushButton* examples = makeButton("examples", "Open  ▾");
    QPushButton* save = makeButton("saveExperiment", "Save…");
    QPushButton* add = makeButton("addAxis", "Add the axis");
    auto* menu = new QMenu(examples);
    menu->addAction(toQt("A file…"), this, [this] {
        askToOpen(window(), "Open an experiment", "Experiments (*.toml)",
                  [this](const std::string& file) { open(file); });
    });
    for (const std::string& name : exampleExperiments()) {
        menu->addAction(toQt("Example: " + name), this, [this, name] { open(name); });
    }
    m_axis->setEditable(true);
    m_axis->addItems(
        toQt("width layers threads batch-size features events graph.nodes graph.scale graph.degree").split(u' '));
    std::ranges::for_each(allOptimizations(), [&](const Optimization& each) { m_axis->addItem(toQt(each.name)); });
    m_values->setPlaceholderText(toQt("16, 64, 256"));
    m_editor->setFixedHeight(230);
    m_editor->setTabChangesFocus(true);
    new Highlighter(m_editor->document(), "axes|settings", "true|false");

    auto* builder = new QWidget;
    auto* column = new QVBoxLayout(builder);
    column->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{barOf({take, examples, save, m_run}), m_editor,
                                                           barOf({m_axis, m_values, add}), m_status}) {
        column->addWidget(widget);
    }
    connect(take, &QPushButton::clicked, this, &SweepPage::takeComparison);
    connect(examples, &QPushButton::clicked, menu,
            [examples, menu] { menu->popup(examples->mapToGlobal(examples->rect().bottomLeft())); });
    connect(save, &QPushButton::clicked, this, [this] {
        askToSave(window(), m_explorer, "Save the experiment", "toml", m_editor->toPlainText().toStdString());
    });
    connect(add, &QPushButton::clicked, this, &SweepPage::addAxis);
    connect(m_values, &QLineEdit::returnPressed, this, &SweepPage::addAxis);
    connect(m_run, &QPushButton::clicked, this, &SweepPage::startOrStop);
    connect(m_editor, &QPlainTextEdit::textChanged, this, &SweepPage::check);
    return builder;
}

void SweepPage::addCharts(QBoxLayout* column)
{
    QHBoxLayout* row = nullptr;
    for (std::size_t index = 0; index < view::ofSweep.size(); ++index) {
        if (index != 1) {
            column->addLayout(row = new QHBoxLayout);
        }
        auto* card = new ChartCard(m_explorer, [this, describe = view::ofSweep.at(index)] {
            return m_points.empty()
                       ? Chart{.title = "Sweep", .whyEmpty = "Run a sweep to see this."}
                       : describe(m_points, {m_across->currentText().toStdString(), m_down->currentText().toStdString(),
                                             m_variant->currentText().toStdString()});
        });
        card->setMinimumHeight(index < 3 ? 290 : 200);
        row->addWidget(card);
    }
}

void SweepPage::showEvent(QShowEvent* /*event*/)
{
    if (m_editor->document()->isEmpty()) {
        takeComparison();
    }
    listSweeps(m_sweeps->currentData().toString().toStdString());
}

void SweepPage::open(const std::string& name)
{
    // Written anew, with absolute paths, since it will run from another folder.
    m_explorer.attempt([&] { m_editor->setPlainText(toQt(Experiment::open(name).text())); });
}

std::optional<Experiment> SweepPage::check()
try {
    Experiment experiment = Experiment::parse("line", m_editor->toPlainText().toStdString());
    m_status->setText(toQt("The sweep has " + formatCount(std::ssize(experiment.points()), "point") +
                           ", each of which is one comparison. Points that are already stored are not run again."));
    return experiment;
} catch (const std::exception& error) {
    m_status->setText(toQt(replaced(error.what(), "line:", "Line ")));
    return std::nullopt;
}

void SweepPage::takeComparison()
{
    const Request& request = m_explorer.request();
    m_editor->setPlainText(toQt(Experiment{.title = "My sweep",
                                           .graphs = {request.workload.graph.name},
                                           .models = {request.workload.model},
                                           .common = request}
                                    .text()));
}

void SweepPage::addAxis()
{
    if (std::optional<Experiment> experiment = check()) {
        Experiment::Axis axis{m_axis->currentText().trimmed().toStdString()};
        const QString given = m_values->text().isEmpty() ? m_values->placeholderText() : m_values->text();
        for (const QString& value : QString(given).replace(u',', u' ').split(u' ', Qt::SkipEmptyParts)) {
            axis.values.push_back(value.toStdString());
        }
        std::erase_if(experiment->axes, [&](const Experiment::Axis& each) { return each.name == axis.name; });
        experiment->axes.push_back(axis);
        m_editor->setPlainText(toQt(experiment->text()));
        m_editor->moveCursor(QTextCursor::End);
    }
}

void SweepPage::startOrStop()
{
    if (m_process.state() != QProcess::NotRunning) {
        m_process.kill();
        m_status->setText(toQt("Stopped. Running it again goes on where it was."));
        return;
    }
    const std::optional<Experiment> experiment = check();
    std::vector<std::string> unknownCode = experiment ? experiment->models : std::vector<std::string>();
    if (experiment) {
        std::ranges::copy(experiment->common.models(), std::back_inserter(unknownCode));
    }
    std::erase_if(unknownCode, [this](const std::string& model) { return m_explorer.mayRun(model); });
    if (!unknownCode.empty()) {
        askToRunPython(this, m_explorer, unknownCode, [this] { startOrStop(); });
        return;
    }
    const std::filesystem::path file = m_explorer.draftFolder() / "sweep.toml";
    const auto write = [&] {
        if (m_explorer.workspace() == nullptr) {
            throw std::runtime_error("A sweep is stored in a workspace, and none is open.");
        }
        create_directories(file.parent_path());
        writeFileWhole(file, experiment.value_or(Experiment()).text());
    };
    if (experiment && m_explorer.attempt(write)) {
        // Two things that are timed at once would spoil each other.
        m_explorer.cancel();
        const std::string& host = m_explorer.host();
        m_running = experiment->points().front().place.sweep + (host.empty() ? "" : "-" + host);
        m_status->setText(toQt("Running the first point…"));
        m_process.start(m_explorer.program(),
                        QStringList{toQt("sweep"), toQt(file.string()), toQt("--allow-python"), toQt("--workspace"),
                                    toQt(m_explorer.workspace()->path().string())} +
                            hostFlags(host));
    }
}

void SweepPage::readProgress()
{
    m_process.setReadChannel(QProcess::StandardError);
    while (m_process.canReadLine()) {
        m_status->setText(QString::fromUtf8(m_process.readLine().trimmed()));
    }
    listSweeps(m_running);
}

void SweepPage::listSweeps(const std::string& chosen)
{
    m_sweeps->clear();
    m_explorer.attempt([&] {
        for (const SweepPoint& sweep :
             m_explorer.workspace() != nullptr ? m_explorer.workspace()->sweeps() : std::vector<SweepPoint>()) {
            m_sweeps->addItem(toQt(std::format("{} ({})", sweep.title, formatCount(sweep.count, "point"))),
                              toQt(sweep.sweep));
        }
    });
    m_sweeps->setCurrentIndex(std::max(0, m_sweeps->findData(toQt(chosen))));
    showSweep();
}

void SweepPage::showSweep()
{
    m_points.clear();
    if (m_sweeps->currentIndex() >= 0) {
        m_explorer.attempt(
            [&] { m_points = m_explorer.workspace()->sweep(m_sweeps->currentData().toString().toStdString()); });
    }
    const std::vector<std::string> axes = m_points.empty() ? std::vector<std::string>() : axesOf(m_points);
    refill(m_across, axes, 1);
    refill(m_down, axes, 2);
    refill(m_variant, m_points.empty() ? axes : variantsOf(m_points), 1);
    for (ChartCard* card : findChildren<ChartCard*>()) {
        card->refresh();
        card->setVisible(card->chart().whyEmpty.empty());
    }
}

} // namespace gnnscope
