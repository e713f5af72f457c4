#pragma once

#include "app/ui/explorer.h"

#include <QWidget>

class QLabel;

namespace gnnscope {

class ChartCard;
class HotSpotPanel;

/// One tab: its answer and its controls, which stay in sight, over those of its views that have something to show.
class ViewPage : public QWidget {
public:
    ViewPage(Explorer& explorer, std::string tab);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Card {
        const Placement* placement;
        ChartCard* card;
        QWidget* frame; ///< the card, or what it scrolls in
    };
    struct Row {
        QWidget* widget;
        std::vector<Card> cards;
        bool stays = false; ///< it has more than cards
    };

    void addView(const Placement& placement, Row& row);
    void arrangeRows();
    void refresh();

    Explorer& m_explorer;
    std::string m_tab;
    QLabel* m_answer;
    QLabel* m_source;
    HotSpotPanel* m_hotSpots = nullptr;
    std::map<int, Row> m_rows;
};

} // namespace gnnscope
