#include "app/ui/workload_bar.h"

#include "app/ui/dialogs.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/model/model_file.h"
#include "support/quantities.h"

#include <QBoxLayout>
#include <QMenu>

#include <format>
#include <set>

namespace gnnscope {
namespace {

void setChoiceText(QPushButton* button, const std::string& text, const std::string& tip)
{
    constexpr int widest = 340;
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

WorkloadBar::WorkloadBar(Explorer& explorer)
    : m_explorer(explorer),
      m_history(makeButton("history", "History")),
      m_export(makeButton("export", "Export report…"))
{
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 14, 10);
    m_graph = addChooser("graph", &WorkloadBar::fillGraphMenu);
    m_model = addChooser("model", &WorkloadBar::fillModelMenu);
    m_task = addChooser("task", &WorkloadBar::fillTaskMenu);
    m_threads = addChooser("threads", &WorkloadBar::fillThreadMenu);
    QPushButton* run = makeButton("run", "Run");
    run->setToolTip(plainTip("Measure again (F5)"));
    row->addWidget(run);
    row->addStretch();
    row->addWidget(m_history);
    row->addWidget(m_export);

    connect(run, &QPushButton::clicked, &explorer, &Explorer::run);
    connect(m_history, &QPushButton::clicked, this, [this] { showHistory(window(), m_explorer); });
    connect(m_export, &QPushButton::clicked, this, [this] { askForReportFile(window(), m_explorer); });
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
        addChoice(menu, generator.name, [&](Workload& workload) { workload.graph = {.name = generator.example()}; });
        menu.actions().back()->setToolTip(plainTip(generator.description));
    }
    menu.addSection(toQt("Downloaded when first used"));
    for (const PublishedDataset& dataset : publishedDatasets()) {
        addChoice(menu, dataset.name,
                  [&](Workload& workload) { workload.graph = {.name = std::string(dataset.name)}; });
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
        // Settings that the next model has too carry over.
        addChoice(menu, model.name, [&](Workload& workload) {
            if (std::exchange(workload.model, model.name) != model.name) {
                workload.weightsFile.clear();
            }
            std::erase_if(workload.settings, [declared = settingsOf(model)](const auto& entry) {
                return std::ranges::count(declared, entry.first, &ModelSetting::name) == 0;
            });
        });
        menu.actions().back()->setToolTip(plainTip(model.description()));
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
    menu.addSeparator();
    menu.addAction(toQt("Batch size and fan-outs…"), this, [this] { askForBatchSettings(window(), m_explorer); });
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
    setChoiceText(m_task, std::format("Task: {}", taskLabel(workload.task)), "");
    const int threads = workload.threads > 0 ? workload.threads : m_explorer.machine().cores;
    setChoiceText(m_threads, threads > 0 ? formatCount(threads, "thread") : "Threads",
                  known ? machineText(comparison) : "");
    enableUnless(m_history, m_explorer.workspace() == nullptr ? "No workspace is open." : "");
    enableUnless(m_export, whyNoReport(m_explorer));
}

std::string_view whyNoReport(const Explorer& explorer)
{
    return explorer.complete() ? "" : "A report needs a finished comparison.";
}

} // namespace gnnscope
