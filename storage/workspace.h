#pragma once

#include "profiling/records.h"
#include "storage/schema.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

namespace SQLite { // NOLINT(readability-identifier-naming)
class Database;
}

namespace gnnscope {

/// One SQLite file of comparisons. Several processes may have it open at once.
class Workspace {
public:
    enum class IfMissing : std::uint8_t { Create, Fail };

    /// Migrates an older workspace. Throws InputError, and leaves the file untouched, if it is newer or not one at all.
    Workspace(const std::filesystem::path& path, IfMissing ifMissing, Migrations migrations = workspaceMigrations());
    ~Workspace();

    const std::filesystem::path& path() const { return m_path; }

    /// Stores all of it or nothing, and then gives the comparison and its runs their ids.
    void store(Comparison& comparison);

    /// The newest if no id is given. Throws InputError if there is none.
    Comparison load(std::optional<std::int64_t> id = std::nullopt) const;

    /// Oldest first. The runs lack their operators, spans, curves and pictures.
    std::vector<Comparison> list() const;

private:
    void migrate(Migrations migrations);
    std::vector<Comparison> read(std::optional<std::int64_t> onlyId) const;

    std::filesystem::path m_path;
    std::unique_ptr<SQLite::Database> m_database;
};

/// In the user's data folder, which this creates.
std::filesystem::path defaultWorkspacePath();

/// By its extension, or else by its first bytes.
bool looksLikeWorkspace(const std::filesystem::path& path);

} // namespace gnnscope
