#include "app/ui/hot_spot_panel.h"

#include "app/ui/figure_dialog.h"
#include "app/ui/hot_spot_tree.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QAbstractItemView>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QLineEdit>

#include <format>

namespace gnnscope {
namespace {

std::string sourceTextOf(const Comparison& comparison, const Run& run, const OperatorRecord& op,
                         const SourceLine& source)
{
    if (source.line == 0) {
        return std::format("{} is not written in the model's text.", op.name);
    }
    if (!source.modulePlace.empty()) {
        return std::format("{}\n{}", source.modulePlace, source.moduleText.empty() ? source.text : source.moduleText);
    }
    const std::string file = std::filesystem::path(comparison.workload.model).stem().string() + ".gnn";
    return std::format("{}:{}\n{}", run.otherModel ? run.otherModel->name : file, source.line, source.text);
}

} // namespace

HotSpotPanel::HotSpotPanel(Explorer& explorer)
    : m_explorer(explorer),
      m_title(makeLabel("title")),
      m_sources(makeLabel("badge")),
      m_grouping(named<QComboBox>("grouping", "Grouping")),
      m_filter(named<QLineEdit>("hotSpotFilter", "Filter")),
      m_against(named<QComboBox>("against", "Differences against")),
      m_tree(new HotSpotTree),
      m_sourceLine(makeParagraph("sourceLine")),
      m_openModel(makeFlatButton("openModel", "Open the model"))
{
    m_grouping->addItems({toQt("By layer"), toQt("By kind"), toQt("By operator"), toQt("By relation")});
    m_filter->setPlaceholderText(toQt("Filter"));
    m_filter->setClearButtonEnabled(true);
    m_against->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_against->setMinimumContentsLength(12);
    m_sourceLine->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_sourceLine->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_sourceLine->setProperty("code", true);
    QPushButton* copy = makeFlatButton("copyHotSpots", "Copy");
    QPushButton* save = makeFlatButton("saveHotSpots", "Save");

    auto* header = new QHBoxLayout;
    header->addWidget(m_title);
    header->addWidget(m_sources);
    header->addStretch();
    header->addWidget(copy);
    header->addWidget(save);
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_grouping);
    controls->addWidget(m_filter, 1);
    controls->addWidget(m_against, 2);
    auto* source = new QHBoxLayout;
    source->addWidget(m_sourceLine, 1);
    source->addWidget(m_openModel);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 8, 10, 8);
    column->addLayout(header);
    column->addLayout(controls);
    column->addWidget(m_tree, 1);
    column->addLayout(source);

    const auto asChart = [&explorer] { return view::hotSpots(explorer.comparison(), explorer.focus()); };
    connect(m_grouping, &QComboBox::activated, this, &HotSpotPanel::changeFocus);
    connect(m_against, &QComboBox::activated, this, &HotSpotPanel::changeFocus);
    connect(m_filter, &QLineEdit::textEdited, this, &HotSpotPanel::changeFocus);
    connect(m_tree, &HotSpotTree::operatorPicked, &explorer, &Explorer::selectOperator);
    connect(m_openModel, &QPushButton::clicked, this, [&explorer] { explorer.pointAt("Model", explorer.focus()); });
    connect(copy, &QPushButton::clicked, this,
            [asChart] { QGuiApplication::clipboard()->setText(tabbedText(asChart().table)); });
    connect(save, &QPushButton::clicked, this, [this, asChart] { showFigureDialog(window(), m_explorer, asChart()); });
}

void HotSpotPanel::changeFocus()
{
    Focus focus = m_explorer.focus();
    focus.grouping = static_cast<Grouping>(m_grouping->currentIndex());
    focus.filter = m_filter->text().toStdString();
    focus.against = m_against->currentData().toInt();
    m_explorer.setFocus(focus);
}

void HotSpotPanel::refresh()
{
    const Comparison& comparison = m_explorer.comparison();
    const Focus& focus = m_explorer.focus();
    const HotSpots spots(comparison, focus);
    constexpr std::size_t longestName = 24;
    m_title->setText(toQt("Hot spots of " + shortened(shortNameOf(m_explorer.selectedRun()), longestName)));
    const std::string sources = spots.root().costs[focus.run].flops > 0 ? "measured, counted" : "measured";
    m_sources->setText(toQt(focus.grouping == Grouping::Relation ? sources + ", estimated" : sources));
    m_grouping->setCurrentIndex(static_cast<int>(focus.grouping));
    m_grouping->setHidden(comparison.workload.task == "bfs");
    if (m_filter->text() != toQt(focus.filter)) {
        m_filter->setText(toQt(focus.filter));
    }
    offerReferences();
    m_tree->setMinimumHeight(look::scaled(250));
    m_tree->setHotSpots(spots, focus);
    showSource();
}

void HotSpotPanel::offerReferences()
{
    const Comparison& comparison = m_explorer.comparison();
    const Focus& focus = m_explorer.focus();
    if (m_against->view()->isVisible()) {
        return;
    }
    std::vector<std::string> usual;
    for (const std::size_t run : referencesOf(comparison, {.run = focus.run})) {
        usual.push_back(shortNameOf(comparison.runs[run]));
    }
    m_against->clear();
    m_against->addItem(toQt(usual.empty() ? "No differences" : "Differences against " + joined(usual, " and ")), -1);
    for (const Run& run : comparison.runs) {
        if (&run != &m_explorer.selectedRun()) {
            m_against->addItem(toQt("Against " + titleOf(run)), run.slot);
        }
    }
    m_against->setCurrentIndex(std::max(0, m_against->findData(focus.against)));
    m_against->setHidden(comparison.runs.size() == 1);
}

void HotSpotPanel::showSource()
{
    const Comparison& comparison = m_explorer.comparison();
    const Run& run = m_explorer.selectedRun();
    const OperatorRecord* op = findOperator(run, m_explorer.focus().operatorName);
    const SourceLine source = op != nullptr ? sourceLineOf(comparison, run, *op) : SourceLine();
    m_sourceLine->setText(toQt(op != nullptr ? sourceTextOf(comparison, run, *op, source)
                                             : "Click an operator to see its line of source code."));
    m_sourceLine->setHidden(run.imported || comparison.workload.task == "bfs");
    m_openModel->setVisible(source.line > 0 && !run.otherModel);
}

} // namespace gnnscope
