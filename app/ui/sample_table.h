#pragma once

#include "profiling/records.h"

#include <QTableWidget>

namespace gnnscope {

/// A file's first rows, under a choice of role for each column.
class SampleTable : public QTableWidget {
    Q_OBJECT

public:
    SampleTable();

    /// Without `roleNames`, the columns have no roles to choose.
    void show(const TableSample& sample, const std::vector<std::string>& roleNames);
    /// As `--columns` takes them.
    std::string roles() const;

Q_SIGNALS:
    void roleChosen();
};

} // namespace gnnscope
