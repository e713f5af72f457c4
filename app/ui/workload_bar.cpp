#include "app/ui/workload_bar.h"

#include "app/ui/command_search.h"
#include "app/ui/dialogs.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/fitting.h"
#include "app/ui/history_dialog.h"
#include "app/ui/lasting_settings.h"
#include "app/ui/preferences.h"
#include "app/ui/report_dialog.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/language/model_file.h"
#include "support/quantities.h"
#include "support/text.h"

#include <QBoxLayout>
#include <QMenu>
#include <QStyleOptionButton>
#include <QStylePainter>

#include <format>
#include <set>

namespace gnnscope {
namespace {

/// Where the bar is narrow, it shortens its text and keeps the sign at its end.
class ShrinkingButton : public QPushButton {
public:
    ShrinkingButton(std::string_view name, std::string_view sign) : m_sign(toQt("  ") + toQt(sign))
    {
        setObjectName(toQt(name));
        setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    }

    QSize sizeHint() const override
    {
        const QSize whole = QPushButton::sizeHint() + QSize(fontMetrics().horizontalAdvance(m_sign) + 2, 0);
        return whole.boundedTo({look::scaled(380), whole.height()});
    }
    QSize minimumSizeHint() const override { return sizeHint().boundedTo({look::scaled(64), sizeHint().height()}); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QStyleOptionButton option;
        initStyleOption(&option);
        const int room = style()->subElementRect(QStyle::SE_PushButtonContents, &option, this).width() -
                         fontMetrics().horizontalAdvance(m_sign);
        option.text = look::elided(option.text.toStdString(), fontMetrics(), room + 4) + m_sign;
        QStylePainter(this).drawControl(QStyle::CE_PushButton, option);
    }

private:
    QString m_sign;
};

void setChoiceText(QPushButton* button, const std::string& text, const std::string& tip)
{
    // An ampersand would otherwise mark a shortcut.
    button->setText(toQt(text).replace(u'&', toQt("&&")));
    button->setToolTip(plainTip(tip.empty() ? text : tip));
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
    auto* rows = new QVBoxLayout(this);
    rows->setContentsMargins(14, 4, 14, 8);
    rows->addLayout(m_row = new QHBoxLayout);
    m_row->addWidget(m_trace = makeLabel("traceContext"));
    m_trace->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_row->setStretchFactor(m_trace, 10);
    rows->addWidget(m_lasting = barOf({makeLabel("note", "Also set:")}));
    m_graph = addChooser("Graph", &WorkloadBar::fillGraphMenu);
    m_model = addChooser("Model", &WorkloadBar::fillModelMenu);
    m_task = addChooser("Task", &WorkloadBar::fillTaskMenu);
    m_threads = addChooser("Threads", &WorkloadBar::fillThreadMenu);
    m_host = addChooser("Host", &WorkloadBar::fillHostMenu);
    QPushButton* learn = makeButton("lessons", "Lessons");
    learn->setCheckable(true);
    connect(learn, &QPushButton::toggled, lessons, &QAction::setChecked);
    connect(lessons, &QAction::toggled, learn, &QPushButton::setChecked);
    QPushButton* search = makeButton("searchAll", "Search");
    search->setToolTip(plainTip("Find a switch, a metric, a view or a command (Ctrl+K)"));
    m_row->addWidget(m_run = makeButton("run", "Run"));
    m_row->addStretch(1);
    for (QPushButton* button : {search, learn, m_history, m_export}) {
        m_row->addWidget(button);
    }

    connect(m_run, &QPushButton::clicked, &explorer, &Explorer::run);
    connect(search, &QPushButton::clicked, this, [this] { showCommandSearch(window(), m_explorer); });
    connect(m_history, &QPushButton::clicked, this, [this] { showHistory(window(), m_explorer); });
    connect(m_export, &QPushButton::clicked, this, [this] { showReportDialog(window(), m_explorer, {}); });
    connect(&explorer, &Explorer::changed, this, &WorkloadBar::refresh);
    refresh();
}

QPushButton* WorkloadBar::addChooser(std::string_view name, void (WorkloadBar::*fill)(QMenu&))
{
    QPushButton* button = new ShrinkingButton(lowercase(name), "▾");
    auto* menu = new QMenu(toQt(name), button);
    menu->setToolTipsVisible(true);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, fill] {
        menu->clear();
        (this->*fill)(*menu);
    });
    connect(button, &QPushButton::clicked, menu,
            [button, menu] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
    m_row->addWidget(button);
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
    const GraphSummary& graph = m_explorer.comparison().graph;
    const bool inverts = m_explorer.request().workload.inverseRelations.value_or(graph.format == "triples");
    addChoice(menu, "Inverse relations", [inverts](Workload& workload) { workload.inverseRelations = !inverts; });
    menu.actions().back()->setChecked(inverts);
    enableUnless(menu.actions().back(), graph.edgeTypes.empty() ? "This is for typed graphs." : "");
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
                                 ? std::format(", {} layers of {}", settings.at("layers"), settings.at("hidden"))
                                 : "";
    setChoiceText(m_model, "Model: " + shortName(workload.model) + size, known ? workloadText(comparison) : "");
    setChoiceText(m_task, std::format("Task: {}", taskLabel(workload.task, m_explorer.kind() == "stream")), "");
    const int threads = workload.threads > 0 ? workload.threads : m_explorer.machine().cores;
    setChoiceText(m_threads, threads > 0 ? formatCount(threads, "thread") : "Threads",
                  known ? machineText(comparison) : "");
    setChoiceText(m_host, "On: " + (m_explorer.host().empty() ? "this machine" : m_explorer.host()),
                  "The machine that runs comparisons");
    enableUnless(m_history, m_explorer.workspace() == nullptr ? "No workspace is open." : "");
    enableUnless(m_export, whyNoReport(m_explorer));

    // A trace has a workload of its own, which the buttons would misstate.
    const bool traced = comparison.imported();
    for (QPushButton* chooser : {m_graph, m_task, m_threads, m_host}) {
        chooser->setHidden(traced);
    }
    m_model->setHidden(traced || workload.task == "bfs");
    m_trace->setText(toQt(traced ? std::format("{}: {}", comparison.graph.title, traceText(comparison)) : ""));
    m_trace->setVisible(traced);
    m_run->setText(toQt(traced ? "Back to my comparison" : "Run"));
    m_run->setToolTip(plainTip(traced ? "Run the graph and model that were open before" : "Measure again (F5)"));
    showLastingSettings();
}

void WorkloadBar::showLastingSettings()
{
    const std::vector<LastingSetting> settings =
        m_explorer.comparison().imported() ? std::vector<LastingSetting>() : lastingSettingsOf(m_explorer.request());
    m_lasting->setHidden(settings.empty());
    std::vector<std::string> texts;
    std::ranges::transform(settings, std::back_inserter(texts), &LastingSetting::text);
    if (std::exchange(m_lastingTexts, texts) == texts) {
        return;
    }
    // One of them may have asked for this.
    for (QPushButton* old : m_lasting->findChildren<QPushButton*>()) {
        old->hide();
        old->deleteLater();
    }
    auto* row = qobject_cast<QHBoxLayout*>(m_lasting->layout());
    for (const LastingSetting& setting : settings) {
        QPushButton* chip = new ShrinkingButton("chip", "×");
        setChoiceText(chip, setting.text, "Every run has this setting. Click to take it back.");
        row->insertWidget(row->count() - 1, chip);
        connect(chip, &QPushButton::clicked, this, [this, reset = setting.reset] {
            Request request = m_explorer.request();
            reset(request);
            m_explorer.setRequest(request);
        });
    }
}

} // namespace gnnscope
