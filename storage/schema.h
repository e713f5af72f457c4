#pragma once

#include <cstdint>
#include <span>

namespace gnnscope {

/// "GNNS", in SQLite's application_id.
inline constexpr std::int32_t workspaceApplicationId = 0x474e4e53;

/// SQL scripts. Script i takes a workspace from schema version i to i + 1, and SQLite's user_version counts those that
/// have run. Append to the list; a released script never changes.
using Migrations = std::span<const char* const>;
Migrations workspaceMigrations();

} // namespace gnnscope
