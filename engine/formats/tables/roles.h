#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// What a column holds, in a table of edges, nodes or graphs.
enum class Role : std::uint8_t {
    Source,
    Target,
    Item, ///< a target whose ids are apart from the sources', as in a bipartite graph
    Weight,
    Time,
    TimeDayFirst,
    TimeMonthFirst,
    Id,
    Graph,    ///< the one of a collection that the row belongs to
    Relation, ///< the edge's type
    Feature,  ///< a number or a list of numbers
    Features, ///< this column and all after it
    // From here on, a cell may be empty.
    Category, ///< text that becomes one-hot features
    Label,
    Regression, ///< a label that is a number to predict, even if it is whole
    Split,
    TrainingMask,
    ValidationMask,
    TestMask,
    Direction,  ///< whether the edge is undirected
    Attributes, ///< a NetworkX dictionary
    Skip,
    WeightOrTime, ///< until its values tell
};

using Roles = std::vector<Role>;

/// The flag that gives such a table's roles.
std::string_view columnsFlag(TableOf table);
/// Those that the flag takes.
std::vector<std::string> roleNames(TableOf table);
std::string nameOf(Role role);

/// From a header's cell, in any case and with any punctuation.
std::optional<Role> roleOfHeader(std::string_view cell, TableOf table = TableOf::Edges);
/// Of a name that often means something else, such as `year` or `cost`. It counts only if the values fit, and no other
/// column has that role.
std::optional<Role> likelyRoleOfHeader(std::string_view cell, TableOf table);

/// The flag's text, which may also use a header's words. Throws InputError.
Roles parseRoles(std::string_view text, TableOf table);

/// The same for roles of which a table can have only one, such as Target and Item.
Role familyOf(Role role);
std::optional<std::size_t> findFamily(const Roles& roles, Role family);
bool isRepeatable(Role role);

} // namespace gnnscope
