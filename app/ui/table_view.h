#pragma once

#include "app/views/chart.h"

#include <QTableWidget>

namespace gnnscope {

/// For a spreadsheet, through the clipboard.
QString tabbedText(const Table& table);

/// Shows a Table. Ctrl+C copies it with tabs between the cells.
class TableView : public QTableWidget {
    Q_OBJECT

public:
    TableView();

    void setTable(const Table& table, const std::string& selectedOperator = "");
    QString text() const { return tabbedText(m_table); }
    void showRow(const std::string& firstCell);

Q_SIGNALS:
    /// Empty to clear the selection.
    void operatorPicked(const std::string& name);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void spreadColumns();

    Table m_table;
};

} // namespace gnnscope
