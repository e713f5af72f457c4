#include "app/ui/table_view.h"

#include "app/charts/look.h"
#include "app/report/text_formats.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>

namespace gnnscope {

TableView::TableView()
{
    setEditTriggers(NoEditTriggers);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    setTextElideMode(Qt::ElideNone);
    horizontalHeader()->setSectionsClickable(false);
    horizontalHeader()->setHighlightSections(false);
    // Queued, since the answer refills this table.
    connect(this, &QTableWidget::itemSelectionChanged, this, [this] {
        const QModelIndexList rows = selectionModel()->selectedRows();
        const std::string name = rows.empty() ? "" : m_table.rows[rows.front().row()].operatorName;
        if (rows.empty() || !name.empty()) {
            QMetaObject::invokeMethod(this, [this, name] { Q_EMIT operatorPicked(name); }, Qt::QueuedConnection);
        }
    });
}

void TableView::setTable(const Table& table, const std::string& selectedOperator)
{
    const QSignalBlocker quietly(this);
    const bool keepsSelection = currentRow() >= 0 && currentRow() < std::ssize(table.rows) &&
                                !selectedOperator.empty() &&
                                table.rows[currentRow()].operatorName == selectedOperator && !selectedItems().empty();
    m_table = table;
    verticalHeader()->setDefaultSectionSize(look::scaled(25));
    setColumnCount(static_cast<int>(table.columns.size()));
    setRowCount(static_cast<int>(table.rows.size()));
    const auto makeItem = [&](const Cell& cell, int column) {
        auto* item = new QTableWidgetItem(toQt(cell.text));
        item->setToolTip(plainTip(cell.tip));
        item->setForeground(look::of(cell.tone));
        item->setTextAlignment(Qt::AlignVCenter | (table.columns[column].numeric ? Qt::AlignRight : Qt::AlignLeft));
        return item;
    };
    for (int column = 0; column < columnCount(); ++column) {
        setHorizontalHeaderItem(
            column, makeItem({table.columns[column].title, Tone::Quiet, table.columns[column].tip}, column));
        for (int row = 0; row < rowCount(); ++row) {
            const std::vector<Cell>& cells = table.rows[row].cells;
            setItem(row, column, makeItem(column < std::ssize(cells) ? cells[column] : Cell(), column));
        }
    }
    if (!keepsSelection) {
        clearSelection();
        const auto selected = std::ranges::find(table.rows, selectedOperator, &Table::Row::operatorName);
        if (!selectedOperator.empty() && selected != table.rows.end()) {
            selectRow(static_cast<int>(selected - table.rows.begin()));
        }
    }
    spreadColumns();
}

void TableView::showRow(const std::string& firstCell)
{
    const auto found =
        std::ranges::find_if(m_table.rows, [&](const Table::Row& row) { return row.cells.front().text == firstCell; });
    if (found != m_table.rows.end()) {
        selectRow(static_cast<int>(found - m_table.rows.begin()));
    }
}

QString tabbedText(const Table& table)
{
    const auto lineOf = [](const auto& items, auto member) {
        QStringList cells;
        for (const auto& item : items) {
            cells << toQt(spreadsheetText(toQt(item.*member).simplified().toStdString()));
        }
        return cells.join(u'\t') + u'\n';
    };
    QString text = lineOf(table.columns, &Table::Column::title);
    for (const Table::Row& row : table.rows) {
        text += lineOf(row.cells, &Cell::text);
    }
    return text;
}

void TableView::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Copy)) {
        QGuiApplication::clipboard()->setText(text());
    } else {
        QTableWidget::keyPressEvent(event);
    }
}

void TableView::resizeEvent(QResizeEvent* event)
{
    QTableWidget::resizeEvent(event);
    spreadColumns();
}

/// Each column gets what its text needs, and an equal part of what is left.
void TableView::spreadColumns()
{
    resizeColumnsToContents();
    const int spare = std::max(0, viewport()->width() - horizontalHeader()->length());
    for (int column = 0; column < columnCount(); ++column) {
        setColumnWidth(column, columnWidth(column) + (spare / columnCount()));
    }
}

} // namespace gnnscope
