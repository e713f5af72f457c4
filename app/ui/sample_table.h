#pragma once

#include "profiling/records.h"

#include <QTableWidget>

namespace gnnscope {

/// A file's first rows, under a choice of role for each column.
class SampleTable : public QTableWidget {
    Q_OBJECT

public:
    SampleTable();

    /// Without its `roleNames`, the columns have no roles to choose.
    void show(const TableSample& sample);
    /// As `--columns` takes them.
    std::string roles() const;

Q_SIGNALS:
    void roleChosen();

private:
    std::vector<std::string> m_hiddenRoles; ///< of the columns that a wide table has beyond those shown
};

} // namespace gnnscope
