#include "app/ui/workload_bar.h"

#include "app/ui/dialogs.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/fitting.h"
#include "app/ui/history_dialog.h"
#include "app/ui/preferences.h"
#include "app/ui/report_dialog.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/language/model_file.h"
#include "support/quantities.h"

#include <QBoxLayout>
#include <QMenu>

#include <format>
#include <set>

namespace gnnscope {
namespace {

void setChoiceText(QPushButton* button, const std::string& text, const std::string& tip)
{
    constexpr int widest = 290;
    // An ampersand would otherwise mark a shortcut.
    button->setText(button->fontMetrics().elidedText(toQt(text), Qt::ElideMiddle, widest).replace(u'&', toQt("&&")) +
                    toQt("  ▾"));
    button->setToolTip(plainTip(tip));
}

std::string shortName(const std::string& name)
{
    const std::filesystem::path path = name;
    return (path.has_filename() ? path : path.parent_path()).filename().string();
}

} // namespace

WorkloadBar::WorkloadBar(Explorer& explorer, QAction* lessons)
    : m_explorer(explorer), m_history(makeButton("history", "History")), m_export(makeButton("export", "Report…"))
{
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 14, 10);
    m_graph = addChooser("graph", &WorkloadBar::fillGraphMenu);
    m_model = addChooser("model", &WorkloadBar::fillModelMenu);
    m_task = addChooser("task", &WorkloadBar::fillTaskMenu);
    m_threads = addChooser("threads", &WorkloadBar::fillThreadMenu);
    m_host = addChooser("host", &WorkloadBar::fillHostMenu);
    QPushButton* learn = makeButton("lessons", "Lessons");
    learn->setCheckable(true);
    connect(learn, &QPushButton::toggled, lessons, &QAction::setChecked);
    connect(lessons, &QAction::toggled, learn, &QPushButton::setChecked);
    QPushButton* run = makeButton("run", "Run");
    run->setToolTip(plainTip("Measure again (F5)"));
    row->addWidget(run);
    row->addStretch();
    row->addWidget(learn);
    row->addWidget(m_history);
    row->addWidget(m_export);

    connect(run, &QPushButton::clicked, &explorer, &Explorer::run);
    connect(m_history, &QPushButton::clicked, this, [this] { showHistory(window(), m_explorer); });
    connect(m_export, &QPushButton::clicked, this, [this] { showReportDialog(window(), m_explorer, {}); });
    connect(&explorer, &Explorer::changed, this, &WorkloadBar::refresh);
    refresh();
}

QPushButton* WorkloadBar::addChooser(std::string_view name, void (WorkloadBar::*fill)(QMenu&))
{
    QPushButton* button = makeButton(name, "");
    auto* menu = new QMenu(button);
    menu->setToolTipsVisible(true);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, fill] {
        menu->clear();
        (this->*fill)(*menu);
    });
    connect(button, &QPushButton::clicked, menu,
            [button, menu] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
    button->setMinimumWidth(70);
    layout()->addWidget(button);
    return button;
}

void WorkloadBar::addChoice(QMenu& menu, std::string_view text, const std::function<void(Workload&)>& change)
{
    Workload changed = m_explorer.request().workload;
    change(changed);
    QAction* action = menu.addAction(toQt(text), this, [this, changed] { m_explorer.setWorkload(changed); });
    action->setCheckable(true);
    action->setChecked(changed == m_explorer.request().workload);
}

void WorkloadBar::fillGraphMenu(QMenu& menu)
{
    menu.addAction(toQt("Open a file…"), this, [this] { askForGraphFile(window(), m_explorer); });
    menu.addAction(toQt("Open a folder…"), this, [this] { askForGraphFolder(window(), m_explorer); });
    menu.addSeparator();
    for (const Generator& generator : generators()) {
        addChoice(menu, generator.name, [&](Workload& workload) {
            workload.graph = {.name = generator.example()};
            workload.source.clear();
            fitModel(workload, generator.isStream);
        });
        menu.actions().back()->setToolTip(plainTip(generator.description));
    }
    menu.addSection(toQt("Downloaded when first used"));
    for (const PublishedDataset& dataset : publishedDatasets()) {
        addChoice(menu, dataset.name, [&](Workload& workload) {
            workload.graph = {.name = std::string(dataset.name)};
            workload.source.clear();
            fitModel(workload, dataset.isStream);
        });
        menu.actions().back()->setToolTip(plainTip(std::format("{} By {}.", dataset.description, dataset.credit)));
    }
    menu.addSeparator();
    addChoice(menu, "Undirected", [](Workload& workload) { workload.graph.undirected = !workload.graph.undirected; });
    menu.actions().back()->setChecked(m_explorer.request().workload.graph.undirected);
    menu.addAction(toQt("Settings…"), this, [this] { askForGraphSettings(window(), m_explorer); });
}

void WorkloadBar::fillModelMenu(QMenu& menu)
{
    for (const ModelFile& model : builtInModels()) {
        // Settings that the next model has too carry over, if it is of the same kind.
        const bool temporal = looksTemporal(model);
        addChoice(menu, model.name, [&](Workload& workload) {
            fitModel(workload, temporal);
            if (std::exchange(workload.model, model.name) != model.name) {
                workload.weightsFile.clear();
            }
            std::erase_if(workload.settings, [declared = settingsOf(model)](const auto& entry) {
                return std::ranges::count(declared, entry.first, &ModelSetting::name) == 0;
            });
        });
        enableUnless(menu.actions().back(),
                     temporal && m_explorer.comparison().graph.events == 0 ? "It needs a stream of events." : "",
                     model.description());
    }
    menu.addSeparator();
    menu.addAction(toQt("Open a model…"), this, [this] { askForModelFile(window(), m_explorer); });
    menu.addAction(toQt("Open weights…"), this, [this] { askForWeights(window(), m_explorer); });
    addChoice(menu, "Seeded weights", [](Workload& workload) { workload.weightsFile.clear(); });
    menu.addAction(toQt("Settings…"), this, [this] { askForModelSettings(window(), m_explorer); });
}

void WorkloadBar::fillTaskMenu(QMenu& menu)
{
    addChoice(menu, "Inference", [](Workload& workload) {
        workload.task = "infer";
        workload.epochs = 0;
        workload.seeds = 1;
    });
    addChoice(menu, "Training", [](Workload& workload) { workload.task = "train"; });
    addChoice(menu, "Mini-batches", [](Workload& workload) { workload.task = "minibatch"; });
    const bool onStream = m_explorer.kind() == "stream";
    enableUnless(menu.actions().back(), onStream ? "A temporal model always runs in batches." : "");
    addChoice(menu, "Breadth-first search", [](Workload& workload) { workload.task = "bfs"; });
    menu.addSeparator();
    menu.addAction(toQt(onStream ? "Events and batch size…" : "Batch size and fan-outs…"), this,
                   [this, onStream] { (onStream ? askForStreamSettings : askForBatchSettings)(window(), m_explorer); });
    menu.addAction(toQt("Train to the end…"), this, [this] { askForTrainingSettings(window(), m_explorer); });
}

void WorkloadBar::fillThreadMenu(QMenu& menu)
{
    addChoice(menu, "One for each core", [](Workload& workload) { workload.threads = 0; });
    std::set<int> counts{std::max(1, m_explorer.machine().cores)};
    for (int count = 1; count < m_explorer.machine().cores; count *= 2) {
        counts.insert(count);
    }
    for (const int count : counts) {
        addChoice(menu, formatCount(count, "thread"), [count](Workload& workload) { workload.threads = count; });
    }
}

void WorkloadBar::fillHostMenu(QMenu& menu)
{
    for (const QString& host : QStringList{QString()} + remembered("hosts")) {
        QAction* action = menu.addAction(host.isEmpty() ? toQt("This machine") : host, this,
                                         [this, host] { m_explorer.setHost(host.toStdString()); });
        action->setCheckable(true);
        action->setChecked(host == toQt(m_explorer.host()));
    }
    menu.addAction(toQt("Another host…"), this, [this] {
        askForText(window(), "Run on a host that your ssh knows", "Host", "", [this](const std::string& host) {
            if (!host.empty()) {
                remember("hosts", host);
                m_explorer.setHost(host);
            }
        });
    });
}

void WorkloadBar::refresh()
{
    const Workload& workload = m_explorer.request().workload;
    const Comparison& comparison = m_explorer.comparison();
    const bool known = !comparison.uuid.empty() && !comparison.imported();
    const GraphSummary& graph = comparison.graph;
    setChoiceText(m_graph,
                  "Graph: " + (known ? std::format("{} · {} nodes, {} edges", graph.title,
                                                   formatLarge(static_cast<double>(graph.nodes)),
                                                   formatLarge(static_cast<double>(graph.edges)))
                                     : shortName(workload.graph.name)),
                  workload.graph.name);
    const auto& settings = comparison.workload.settings;
    const std::string size = settings.contains("layers") && settings.contains("hidden")
                                 ? std::format(" {} × {}", settings.at("layers"), settings.at("hidden"))
                                 : "";
    setChoiceText(m_model, "Model: " + shortName(workload.model) + size, known ? workloadText(comparison) : "");
    m_model->setVisible(workload.task != "bfs");
    setChoiceText(m_task,
                  std::format("Task: {}{}", taskLabel(workload.task, m_explorer.kind() == "stream"),
                              workload.events > 0 ? ", " + formatCount(workload.events, "event") : ""),
                  "");
    const int threads = workload.threads > 0 ? workload.threads : m_explorer.machine().cores;
    setChoiceText(m_threads, threads > 0 ? formatCount(threads, "thread") : "Threads",
                  known ? machineText(comparison) : "");
    setChoiceText(m_host, "On: " + (m_explorer.host().empty() ? "here" : m_explorer.host()),
                  "The machine that runs comparisons");
    enableUnless(m_history, m_explorer.workspace() == nullptr ? "No workspace is open." : "");
    enableUnless(m_export, whyNoReport(m_explorer));
}

} // namespace gnnscope
