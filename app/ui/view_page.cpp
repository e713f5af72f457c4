#include "app/ui/view_page.h"

#include "app/ui/chart_card.h"
#include "app/ui/finding_list.h"
#include "app/ui/hot_spot_panel.h"
#include "app/ui/model_editor.h"
#include "app/ui/what_if_bars.h"
#include "app/ui/widgets.h"
#include "app/views/answers.h"

namespace gnnscope {

ViewPage::ViewPage(Explorer& explorer, std::string tab)
    : m_explorer(explorer), m_tab(std::move(tab)), m_answer(makeParagraph("answer")), m_source(makeLabel("badge"))
{
    m_answer->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* headline = new QHBoxLayout;
    headline->addWidget(m_answer, 1);
    headline->addWidget(m_source, 0, Qt::AlignVCenter);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addLayout(headline);
    if (QWidget* bar = makeWhatIfBar(m_tab, explorer)) {
        whole->addWidget(bar);
    }
    auto* views = new QWidget;
    whole->addWidget(scrolling(views), 1);

    auto* rows = new QVBoxLayout(views);
    rows->setContentsMargins({});
    rows->setSpacing(8);
    if (m_tab == "Compare") {
        rows->addWidget(makeTopFinding(explorer));
    }
    for (const Placement& placement : allPlacements()) {
        if (placement.tab != m_tab) {
            continue;
        }
        if (placement.describe == view::findings) {
            rows->addWidget(makeFindingList(explorer));
            continue;
        }
        const auto [place, isNew] = m_rows.try_emplace(placement.row);
        if (isNew) {
            place->second.widget = new QWidget;
            (new QHBoxLayout(place->second.widget))->setContentsMargins({});
            rows->addWidget(place->second.widget, placement.describe == view::hotSpots ? 4 : 1);
        }
        addView(placement, place->second);
    }
    // It takes the height only where no row shows.
    rows->addStretch();

    connect(&explorer, &Explorer::changed, this, [this] {
        if (isVisible()) {
            refresh();
        }
    });
}

void ViewPage::addView(const Placement& placement, Row& row)
{
    auto* layout = qobject_cast<QHBoxLayout*>(row.widget->layout());
    if (placement.describe == view::hotSpots) {
        layout->addWidget(m_hotSpots = new HotSpotPanel(m_explorer), placement.widthShare);
        row.stays = true;
        return;
    }
    auto* card = new ChartCard(m_explorer, placement.describe);
    QWidget* frame = card;
    if (placement.describe == view::operatorGraph) {
        // A long model scrolls by itself, beside an editor that stays in view.
        layout->addWidget(new ModelEditor(m_explorer), placement.widthShare + 1);
        frame = scrolling(card);
        row.stays = true;
    }
    layout->addWidget(frame, placement.widthShare);
    row.cards.push_back({&placement, card, frame});
}

void ViewPage::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void ViewPage::resizeEvent(QResizeEvent* /*event*/)
{
    arrangeRows();
}

/// Views that would be too narrow to read side by side stand one above the other.
void ViewPage::arrangeRows()
{
    const bool narrow = width() < look::scaled(700);
    for (const auto& [number, row] : m_rows) {
        qobject_cast<QBoxLayout*>(row.widget->layout())
            ->setDirection(narrow ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    }
}

void ViewPage::refresh()
{
    arrangeRows();
    const Comparison& comparison = m_explorer.comparison();
    // While a comparison runs, what it has not measured yet keeps its place, so that the page does not jump.
    const bool settled = !m_explorer.running();
    const TabAnswer answer = comparison.uuid.empty() ? TabAnswer() : answerOf(m_tab, comparison, m_explorer.focus());
    const bool waits = !settled && answer.text.empty() && !m_answer->text().isEmpty();
    m_answer->setText(toQt(waits ? "This is being measured…" : answer.text));
    const bool nothingRan = settled && comparison.uuid.empty();
    if (nothingRan && m_hotSpots != nullptr) {
        m_answer->setText(toQt("Nothing has been measured yet. Press Run, or run a lesson's experiment."));
    }
    m_answer->setHidden(m_answer->text().isEmpty());
    m_source->setText(toQt(nameOf(answer.source)));
    m_source->setHidden(answer.text.empty());
    if (m_hotSpots != nullptr) {
        m_hotSpots->setHidden(nothingRan);
        m_hotSpots->refresh();
    }
    for (const auto& [number, row] : m_rows) {
        bool anyShown = row.stays;
        for (const auto& [placement, card, frame] : row.cards) {
            const bool wanted = placement->inWindow == nullptr || placement->inWindow(comparison);
            if (wanted) {
                card->refresh();
            }
            const bool shown = wanted && (card->chart().whyEmpty.empty() || (!settled && frame->isVisible()));
            frame->setHidden(!shown);
            anyShown = anyShown || shown;
        }
        row.widget->setHidden(!anyShown);
    }
}

} // namespace gnnscope
