#pragma once

#include "app/ui/explorer.h"

#include <QFrame>

class QBoxLayout;
class QLabel;
class QPushButton;
class QStackedWidget;

namespace gnnscope {

class ChartCanvas;
class TableView;

/// One view: its title and source, the drawing or the table behind it, and its note. Its page tells it when to refresh.
class ChartCard : public QFrame {
    Q_OBJECT

public:
    /// Of the explorer's comparison.
    ChartCard(Explorer& explorer, Describe describe);
    ChartCard(Explorer& explorer, std::function<Chart()> source);

    void refresh();

    const Chart& chart() const { return m_chart; }
    Describe view() const { return m_describe; }

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrangeHeader();
    void copy() const;
    void save();
    bool showsTable() const;

    Explorer& m_explorer;
    Describe m_describe = nullptr;
    std::function<Chart()> m_chartSource;
    Chart m_chart;
    QLabel* m_title;
    QLabel* m_source;
    QLabel* m_note;
    QWidget* m_zoomButtons;
    QPushButton* m_tableButton;
    QPushButton* m_copyButton;
    QPushButton* m_saveButton;
    QBoxLayout* m_header;
    QBoxLayout* m_actions; ///< the badge and the buttons
    QStackedWidget* m_stack;
    ChartCanvas* m_canvas;
    TableView* m_table;
};

} // namespace gnnscope
