#pragma once

#include "app/views/hot_spots.h"

#include <QTreeWidget>

#include <map>

namespace gnnscope {

/// Shows hot spots as a tree. It keeps its order and what is unfolded from one showing to the next.
class HotSpotTree : public QTreeWidget {
    Q_OBJECT

public:
    HotSpotTree();

    void setHotSpots(const HotSpots& spots, const Focus& focus);

Q_SIGNALS:
    /// Empty for a group.
    void operatorPicked(const std::string& name);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void addItems(const HotSpots& spots, const HotSpot& parent, QTreeWidgetItem* into);
    /// Unfolds what the user has, and otherwise the slowest groups, as long as there are few rows.
    void unfold(bool all);
    void select(const std::string& operatorName, const QString& before);
    void sort();
    void fitColumns();

    static constexpr std::pair<int, Qt::SortOrder> byTime{1, Qt::DescendingOrder};

    std::map<QString, bool> m_unfoldedByUser; ///< by full name
    std::pair<int, Qt::SortOrder> m_order = byTime;
    QStringList m_titles;
    std::vector<HotSpots::Column> m_columns;
};

} // namespace gnnscope
