#pragma once

#include "engine/formats/tables/table_file.h"

namespace gnnscope {

/// What the user wants of a table of nodes or graphs.
enum class Purpose : std::uint8_t {
    Whatever, ///< it holds
    Features,
    Labels,
    FeaturesAndLabels,
};

/// A table of nodes or graphs, and what is known of those already.
struct ItemQuestion {
    TableOf of = TableOf::Nodes;
    Purpose purpose = Purpose::Whatever;
    std::string columns; ///< the roles, if the user gives them
    std::int64_t count = 0;
    std::function<bool(std::string_view)> isKnownId;
};

/// Finds the header and each column's role. Throws InputError where a guess could mislead.
TableLayout findItemLayout(TableFile& table, const ItemQuestion& question);

/// For a column whose name says nothing: a feature, a category, a node's time, or nothing to use.
Role roleOfValues(TableFile& table, const TableLayout& layout, std::size_t column, TableOf of);

} // namespace gnnscope
