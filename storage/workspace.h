#pragma once

#include "profiling/records.h"
#include "storage/answer.h"
#include "storage/schema.h"

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

namespace SQLite { // NOLINT(readability-identifier-naming)
class Database;
}

namespace gnnscope {

/// The workspace is sound, but another program holds it, or it cannot be written now.
class WorkspaceUnavailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// One SQLite file of comparisons. Several processes may have it open at once.
class Workspace {
public:
    enum class IfMissing : std::uint8_t { Create, Fail };

    /// Migrates an older workspace, after copying it to NAME.format-N.backup. Throws InputError, and leaves the file
    /// untouched, if it is newer, damaged or not one at all. Any call may throw WorkspaceUnavailable, once it has
    /// waited that long for other programs.
    Workspace(const std::filesystem::path& path, IfMissing ifMissing, Migrations migrations = workspaceMigrations(),
              std::chrono::milliseconds patience = std::chrono::seconds(10));
    ~Workspace();

    const std::filesystem::path& path() const { return m_path; }

    /// Stores all of it or nothing, and then gives the comparison and its runs their ids.
    void store(Comparison& comparison);

    /// The newest if no id is given. Throws InputError if there is none.
    Comparison load(std::optional<std::int64_t> id = std::nullopt) const;

    /// Oldest first. The runs lack their operators, spans, curves and pictures.
    std::vector<Comparison> list() const;
    /// Likewise the newest few whose title, graph, model, variants or origin hold every word, newest first.
    std::vector<Comparison> search(std::string_view words, int most) const;
    bool empty() const;
    std::optional<std::int64_t> idOf(const std::string& uuid) const;

    void rename(std::int64_t id, const std::string& title);
    void remove(std::int64_t id);

    /// In summary: the latest comparison of each point, in the points' order.
    std::vector<Comparison> sweep(const std::string& digest) const;
    /// The latest point of each sweep, newest first.
    std::vector<SweepPoint> sweeps() const;

    /// One that is there already, by its comparison, only has its note replaced.
    void store(const Answer& answer);
    std::vector<Answer> answers() const;
    /// In the answers that were given in this workspace.
    void nameStudent(const std::string& name);
    /// The comparison that has the run of that id, and the run's place in it. Throws InputError if there is none.
    std::pair<Comparison, std::size_t> loadWithRun(std::int64_t run) const;

private:
    void migrate(Migrations migrations);
    /// `ids` is SQL of our own that selects comparisons, and ?1 in it stands for `value`.
    std::vector<Comparison> read(std::string_view ids, const std::string& value, bool whole = false) const;
    /// The values stand for the question marks.
    void change(const char* sql, const std::vector<std::string>& values);
    [[noreturn]] void failToRead(const std::exception& cause) const;

    std::filesystem::path m_path;
    std::unique_ptr<SQLite::Database> m_database;
};

/// Stores a comparison that its workspace did not take in a new one of its own, and returns that file. It lies beside
/// the workspace, or else in the first of the current, the data and the temporary folder that can be written.
std::filesystem::path rescue(Comparison& comparison, const std::filesystem::path& workspace);

/// In the user's data folder, which this creates.
std::filesystem::path defaultWorkspacePath();

/// By its extension, or else by its first bytes.
bool looksLikeWorkspace(const std::filesystem::path& path);

} // namespace gnnscope
