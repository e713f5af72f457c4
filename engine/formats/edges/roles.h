#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// What a column in a table of edges holds.
enum class Role : std::uint8_t {
    Source,
    Target,
    Item, ///< a target whose ids are apart from the sources', as in a bipartite graph
    Weight,
    Time,
    TimeDayFirst,
    TimeMonthFirst,
    Label,
    Feature,
    Features, ///< this column and all after it
    Split,
    Attributes, ///< a NetworkX dictionary
    Skip,
    WeightOrTime, ///< until its values tell
};

using Roles = std::vector<Role>;

/// Those that `--columns` takes.
std::vector<std::string> roleNames();
std::string nameOf(Role role);

/// From a header's cell, in any case and with any punctuation.
std::optional<Role> roleOfHeader(std::string_view cell);

/// The text of `--columns`, which may also use a header's words. Throws InputError.
Roles parseRoles(std::string_view text);

/// The same for roles of which a table can have only one, such as Target and Item.
Role familyOf(Role role);
std::optional<std::size_t> findFamily(const Roles& roles, Role family);

} // namespace gnnscope
