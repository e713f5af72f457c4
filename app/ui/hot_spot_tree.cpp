#include "app/ui/hot_spot_tree.h"

#include "app/charts/look.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTreeWidgetItemIterator>

#include <algorithm>
#include <set>

namespace gnnscope {
namespace {

constexpr int sortRole = Qt::UserRole;
constexpr int fullNameRole = Qt::UserRole + 1;
constexpr int operatorRole = Qt::UserRole + 2;
constexpr int shareRole = Qt::UserRole + 3;

class SpotItem : public QTreeWidgetItem {
public:
    using QTreeWidgetItem::QTreeWidgetItem;

    bool operator<(const QTreeWidgetItem& other) const override
    {
        const int column = treeWidget()->sortColumn();
        return data(column, sortRole).toDouble() < other.data(column, sortRole).toDouble();
    }
};

/// Draws a bar behind each share, and shortens names without cutting a number.
class SpotDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = option.rect.adjusted(4, 3, -2, -3);
        bar.setWidth(bar.width() * index.data(shareRole).toDouble());
        painter->fillRect(bar, QColor(230, 159, 0, 70));
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.column() == 0 && option->rect.width() > 0) {
            option->text = look::elided(option->text.toStdString(), option->fontMetrics, option->rect.width() - 14);
        }
    }
};

} // namespace

HotSpotTree::HotSpotTree()
{
    setObjectName(toQt("hotSpotTree"));
    setAccessibleName(toQt("Hot spots"));
    setItemDelegate(new SpotDelegate(this));
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setTextElideMode(Qt::ElideNone);
    setIndentation(14);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    header()->setStretchLastSection(false);
    header()->setSectionsMovable(false);
    header()->setSectionsClickable(true);
    header()->setSortIndicatorShown(false);

    connect(header(), &QHeaderView::sectionClicked, this, [this](int column) {
        const HotSpots::Shows shows = m_columns.at(column).shows;
        const Qt::SortOrder first = shows == HotSpots::Shows::Name || shows == HotSpots::Shows::Difference
                                        ? Qt::AscendingOrder
                                        : Qt::DescendingOrder;
        const Qt::SortOrder reversed = m_order.second == Qt::AscendingOrder ? Qt::DescendingOrder : Qt::AscendingOrder;
        m_order = {column, column == m_order.first ? reversed : first};
        sort();
    });
    const auto remember = [this](const QTreeWidgetItem* item) {
        m_unfoldedByUser[item->data(0, fullNameRole).toString()] = item->isExpanded();
    };
    connect(this, &QTreeWidget::itemExpanded, this, remember);
    connect(this, &QTreeWidget::itemCollapsed, this, remember);
    // Queued, since the answer refills this tree.
    connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (item != nullptr) {
            QMetaObject::invokeMethod(
                this,
                [this, name = item->data(0, operatorRole).toString().toStdString()] { Q_EMIT operatorPicked(name); },
                Qt::QueuedConnection);
        }
    });
}

void HotSpotTree::setHotSpots(const HotSpots& spots, const Focus& focus)
{
    const QSignalBlocker quietly(this);
    const QString current = currentItem() != nullptr ? currentItem()->data(0, fullNameRole).toString() : QString();
    const int scrolled = verticalScrollBar()->value();
    clear();
    m_columns = spots.columns(false);
    setColumnCount(static_cast<int>(m_columns.size()));
    m_titles.clear();
    for (int column = 0; column < columnCount(); ++column) {
        const Table::Column heading = spots.headingOf(m_columns[column], shortNameOf);
        constexpr std::size_t longestTitle = 18;
        m_titles << toQt(m_columns[column].shows == HotSpots::Shows::Time ? "Time"
                                                                          : shortened(heading.title, longestTitle));
        headerItem()->setToolTip(column, plainTip(heading.tip));
        headerItem()->setForeground(column, look::of(Tone::Quiet));
        headerItem()->setTextAlignment(column, Qt::AlignVCenter | (heading.numeric ? Qt::AlignRight : Qt::AlignLeft));
    }
    setRootIsDecorated(
        std::ranges::any_of(spots.root().children, [](const HotSpot& spot) { return !spot.children.empty(); }));
    addItems(spots, spots.root(), invisibleRootItem());
    unfold(!focus.filter.empty());
    sort();
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
    select(focus.operatorName, current);
}

void HotSpotTree::addItems(const HotSpots& spots, const HotSpot& parent, QTreeWidgetItem* into)
{
    for (const HotSpot& spot : parent.children) {
        auto* item = new SpotItem;
        item->setData(0, fullNameRole, toQt(spot.fullName));
        item->setData(0, operatorRole, toQt(spot.operatorName));
        for (int column = 0; column < columnCount(); ++column) {
            const Cell cell = spots.cellOf(spot, m_columns[column]);
            item->setText(column, toQt(cell.text));
            item->setToolTip(column, plainTip(cell.tip));
            item->setForeground(column, look::of(cell.tone));
            item->setTextAlignment(column, Qt::AlignVCenter | (column > 0 ? Qt::AlignRight : Qt::AlignLeft));
            item->setData(column, sortRole, spots.valueOf(spot, m_columns[column]));
            if (m_columns[column].shows == HotSpots::Shows::Share) {
                item->setData(column, shareRole, spots.valueOf(spot, m_columns[column]));
            }
        }
        addItems(spots, spot, item);
        into->addChild(item);
    }
}

void HotSpotTree::unfold(bool all)
{
    constexpr int mostRows = 14;
    // The slowest operator is in sight, since the page's first sentence names it.
    const QTreeWidgetItem* peak = nullptr;
    for (QTreeWidgetItemIterator item(this, QTreeWidgetItemIterator::NoChildren); *item != nullptr; ++item) {
        peak = peak == nullptr || (*item)->data(1, sortRole).toDouble() > peak->data(1, sortRole).toDouble() ? *item
                                                                                                             : peak;
    }
    std::set<const QTreeWidgetItem*> abovePeak;
    int rows = topLevelItemCount();
    for (; peak != nullptr; peak = peak->parent()) {
        abovePeak.insert(peak);
        rows += peak->childCount();
    }
    // Level by level, and within each the slowest first.
    std::vector<QTreeWidgetItem*> waiting{invisibleRootItem()};
    for (std::size_t next = 0; next < waiting.size(); ++next) {
        for (int index = 0; index < waiting[next]->childCount(); ++index) {
            QTreeWidgetItem* item = waiting[next]->child(index);
            const auto chosen = m_unfoldedByUser.find(item->data(0, fullNameRole).toString());
            const bool usual = abovePeak.contains(item) || rows + item->childCount() <= mostRows;
            if (item->childCount() > 0) {
                item->setExpanded(all || (chosen != m_unfoldedByUser.end() ? chosen->second : usual));
                rows += item->isExpanded() && !abovePeak.contains(item) ? item->childCount() : 0;
                waiting.push_back(item);
            }
        }
    }
}

void HotSpotTree::select(const std::string& operatorName, const QString& before)
{
    // A trace has one operator in many modules, so the row that was selected has the first claim.
    QTreeWidgetItem* found = nullptr;
    for (QTreeWidgetItemIterator item(this); *item != nullptr; ++item) {
        const bool wasCurrent = (*item)->data(0, fullNameRole) == before;
        if ((*item)->data(0, operatorRole) == toQt(operatorName) &&
            (wasCurrent || (found == nullptr && !operatorName.empty()))) {
            found = *item;
        }
    }
    if (found == nullptr) {
        return;
    }
    const bool isNew = found->data(0, fullNameRole) != before;
    setAutoScroll(isNew);
    setCurrentItem(found);
    setAutoScroll(true);
    for (const QTreeWidgetItem* above = found->parent(); isNew && above != nullptr; above = above->parent()) {
        m_unfoldedByUser[above->data(0, fullNameRole).toString()] = true;
    }
    if (isNew) {
        scrollToItem(found);
    }
}

void HotSpotTree::sort()
{
    m_order = m_order.first < columnCount() ? m_order : byTime;
    for (int column = 0; column < columnCount(); ++column) {
        const char* arrow = m_order.second == Qt::AscendingOrder ? " ▴" : " ▾";
        headerItem()->setText(column, m_titles[column] + toQt(column == m_order.first ? arrow : ""));
    }
    sortItems(m_order.first, m_order.second);
    fitColumns();
}

void HotSpotTree::resizeEvent(QResizeEvent* event)
{
    QTreeWidget::resizeEvent(event);
    fitColumns();
}

/// The numbers get what they need, and the names the rest.
void HotSpotTree::fitColumns()
{
    int left = viewport()->width();
    for (int column = 1; column < columnCount(); ++column) {
        int widest = fontMetrics().horizontalAdvance(headerItem()->text(column));
        for (QTreeWidgetItemIterator item(this); *item != nullptr; ++item) {
            widest = std::max(widest, fontMetrics().horizontalAdvance((*item)->text(column)));
        }
        setColumnWidth(column, widest + 14);
        left -= columnWidth(column);
    }
    setColumnWidth(0, std::max(left, look::scaled(140)));
}

} // namespace gnnscope
