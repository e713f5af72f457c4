#pragma once

#include "app/ui/explorer.h"

#include <QFrame>

class QLabel;
class QPushButton;
class QStackedWidget;

namespace gnnscope {

class ChartCanvas;
class TableView;

/// One view: its title and source, the drawing or the table behind it, and its note.
class ChartCard : public QFrame {
    Q_OBJECT

public:
    ChartCard(Explorer& explorer, Describe describe);

    const Chart& chart() const { return m_chart; }
    Describe view() const { return m_describe; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void copy() const;
    bool showsTable() const;

    Explorer& m_explorer;
    Describe m_describe;
    Chart m_chart;
    QLabel* m_title;
    QLabel* m_source;
    QLabel* m_note;
    QWidget* m_zoomButtons;
    QPushButton* m_tableButton;
    QPushButton* m_copyButton;
    QStackedWidget* m_stack;
    ChartCanvas* m_canvas;
    TableView* m_table;
};

} // namespace gnnscope
