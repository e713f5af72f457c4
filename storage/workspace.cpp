#include "storage/workspace.h"

#include "profiling/records_json.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Transaction.h>
#include <nlohmann/json.hpp>
#include <sqlite3.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>

namespace gnnscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Answer, comparison, origin, lesson, step, question, prediction, outcome,
                                                explanation, tab, note, student, chart)

namespace {

namespace fs = std::filesystem;

struct Header {
    std::int64_t applicationId = 0;
    std::int64_t version = 0;
};

/// Read without SQLite, which would recover or checkpoint another program's database on opening it.
Header readHeader(const fs::path& path)
{
    std::string bytes(72, '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    const auto bigEndianAt = [&](std::size_t offset) {
        std::int64_t value = 0;
        for (const char byte : bytes.substr(offset, 4)) {
            value = (value << 8) | static_cast<unsigned char>(byte);
        }
        return value;
    };
    return bytes.starts_with("SQLite format 3") ? Header{.applicationId = bigEndianAt(68), .version = bigEndianAt(60)}
                                                : Header();
}

void requireKnownVersion(const fs::path& path, std::int64_t version, Migrations migrations)
{
    if (version > std::ssize(migrations)) {
        throw InputError(
            std::format("{}: written by a newer gnnscope (format {}; this one reads up to {}). It was left as it is",
                        path.string(), version, migrations.size()));
    }
}

void requireUsable(const fs::path& path, Workspace::IfMissing ifMissing, Migrations migrations)
{
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error == std::errc::no_such_file_or_directory && ifMissing == Workspace::IfMissing::Create) {
        requireWritable(path);
        return;
    }
    if (error) {
        throw InputError(std::format("{}: cannot be opened as a workspace: {}", path.string(), error.message()));
    }
    const Header header = readHeader(path);
    if (header.applicationId != workspaceApplicationId && (size > 0 || ifMissing == Workspace::IfMissing::Fail)) {
        throw InputError(std::format("{}: not a gnnscope workspace. It was left as it is", path.string()));
    }
    requireKnownVersion(path, header.version, migrations);
}

std::string schemaOf(SQLite::Database& database)
{
    std::string text;
    for (SQLite::Statement rows(
             database, "SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' OR type != 'table' ORDER BY name");
         rows.executeStep();) {
        text += rows.getColumn(0).getString();
    }
    return text;
}

/// A view or a trigger that someone put into the file would run with our own statements.
void requireOwnSchema(SQLite::Database& database, const fs::path& path, Migrations applied)
{
    SQLite::Database expected(":memory:", SQLite::OPEN_READWRITE);
    std::ranges::for_each(applied, [&](const char* script) { expected.exec(script); });
    if (schemaOf(database) != schemaOf(expected)) {
        throw InputError(
            std::format("{}: damaged: its tables are not those of a workspace. It was left as it is", path.string()));
    }
}

/// Returns if the cause may lie in the file's content.
void throwIfUnavailable(const fs::path& path, const std::exception& cause)
{
    const auto* error = dynamic_cast<const SQLite::Exception*>(&cause);
    const int code = error != nullptr ? error->getErrorCode() : SQLITE_OK;
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED) {
        throw WorkspaceUnavailable(
            std::format("{}: busy: another program has locked it. Try again when that has finished", path.string()));
    }
    if (code == SQLITE_READONLY || code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN) {
        throw WorkspaceUnavailable(std::format("{}: cannot be used now: {}", path.string(), cause.what()));
    }
}

} // namespace

Workspace::Workspace(const fs::path& path, IfMissing ifMissing, Migrations migrations,
                     std::chrono::milliseconds patience)
    : m_path(fs::absolute(path))
{
    requireUsable(m_path, ifMissing, migrations);
    try {
        m_database = std::make_unique<SQLite::Database>(m_path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                        static_cast<int>(patience.count()));
        m_database->exec("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
        migrate(migrations);
    } catch (const SQLite::Exception& error) {
        throwIfUnavailable(m_path, error);
        throw InputError(std::format("{}: cannot be opened: {}. It was left as it is", m_path.string(), error.what()));
    }
}

Workspace::~Workspace() = default;

void Workspace::migrate(Migrations migrations)
{
    const auto storedVersion = [this] { return m_database->execAndGet("PRAGMA user_version").getInt(); };
    if (storedVersion() == std::ssize(migrations)) {
        requireOwnSchema(*m_database, m_path, migrations);
        return;
    }
    SQLite::Transaction transaction(*m_database, SQLite::TransactionBehavior::IMMEDIATE);
    // Another process may have got here first.
    const int version = storedVersion();
    requireKnownVersion(m_path, version, migrations);
    requireOwnSchema(*m_database, m_path, migrations.first(version));
    if (version > 0 && version < std::ssize(migrations)) {
        // Through SQLite, since closing a descriptor of our own would give up this process's lock on the file.
        replaceWhole(std::format("{}.format-{}.backup", m_path.string(), version), [this](const fs::path& copy) {
            SQLite::Database(m_path.string(), SQLite::OPEN_READONLY).backup(copy.c_str(), SQLite::Database::Save);
        });
    }
    for (const char* script : migrations.subspan(version)) {
        m_database->exec(script);
    }
    m_database->exec(
        std::format("PRAGMA application_id = {}; PRAGMA user_version = {}", workspaceApplicationId, migrations.size()));
    transaction.commit();
}

void Workspace::store(Comparison& comparison)
try {
    SQLite::Transaction transaction(*m_database, SQLite::TransactionBehavior::IMMEDIATE);
    nlohmann::json record = comparison;
    nlohmann::json runs = std::move(record["runs"]);
    record.erase("runs");
    SQLite::Statement addComparison(*m_database, "INSERT INTO comparisons (uuid, record, sweep) VALUES (?, ?, ?)");
    if (comparison.point) {
        addComparison.bind(3, comparison.point->sweep);
    }
    addComparison.bind(1, comparison.uuid);
    addComparison.bind(2, jsonText(record));
    addComparison.exec();
    const std::int64_t id = m_database->getLastInsertRowid();

    std::vector<std::int64_t> runIds;
    for (nlohmann::json& summary : runs) {
        nlohmann::json detail;
        for (const char* key :
             {"operators", "spans", "missCurve", "adjacency", "resources", "epochs", "rowNames", "arrays", "reuses",
              "accesses", "bands", "policies", "tiles", "gpuSamples", "stream", "search", "trace"}) {
            detail[key] = std::move(summary[key]);
            summary.erase(key);
        }
        SQLite::Statement addRun(*m_database,
                                 "INSERT INTO runs (comparison, position, summary, detail) VALUES (?, ?, ?, ?)");
        addRun.bind(1, id);
        addRun.bind(2, static_cast<int>(runIds.size()));
        addRun.bind(3, jsonText(summary));
        addRun.bind(4, jsonText(detail));
        addRun.exec();
        runIds.push_back(m_database->getLastInsertRowid());
    }
    transaction.commit();

    comparison.id = id;
    for (std::size_t index = 0; index < runIds.size(); ++index) {
        comparison.runs[index].id = runIds[index];
    }
} catch (const SQLite::Exception& error) {
    throwIfUnavailable(m_path, error);
    throw std::runtime_error(std::format("{}: the comparison could not be stored: {}", m_path.string(), error.what()));
}

Comparison Workspace::load(std::optional<std::int64_t> id) const
{
    std::vector<Comparison> found =
        read(id ? "?1" : "SELECT max(id) FROM comparisons", std::to_string(id.value_or(0)), true);
    if (found.empty()) {
        throw InputError(
            std::format("{}: there is no comparison {}", m_path.string(), id ? std::to_string(*id) : "yet"));
    }
    return std::move(found.front());
}

std::vector<Comparison> Workspace::list() const
{
    return read("SELECT id FROM comparisons", "");
}

std::vector<Comparison> Workspace::search(std::string_view words, int most) const
{
    std::vector<Comparison> found = read(std::format(R"(
        SELECT id FROM comparisons AS candidate WHERE NOT EXISTS (
            SELECT 1 FROM json_each(?1) WHERE value != '' AND 0 = instr(lower(
                json_extract(record, '$.title', '$.graph.title', '$.modelName', '$.workload.task', '$.origin') ||
                (SELECT group_concat(summary ->> 'variant') FROM runs WHERE comparison = candidate.id)), lower(value)))
        ORDER BY id DESC LIMIT {})",
                                                     most),
                                         jsonText(split(words, ' ')));
    std::ranges::reverse(found);
    return found;
}

bool Workspace::empty() const
{
    return search("", 1).empty();
}

std::optional<std::int64_t> Workspace::idOf(const std::string& uuid) const
{
    const std::vector<Comparison> found = read("SELECT id FROM comparisons WHERE uuid = ?1", uuid);
    return found.empty() ? std::nullopt : std::optional(found.front().id);
}

void Workspace::rename(std::int64_t id, const std::string& title)
{
    change("UPDATE comparisons SET record = json_set(record, '$.title', ?) WHERE id = ?", {title, std::to_string(id)});
}

void Workspace::remove(std::int64_t id)
{
    change("DELETE FROM comparisons WHERE id = ?", {std::to_string(id)});
}

std::vector<Comparison> Workspace::sweep(const std::string& digest) const
{
    std::vector<Comparison> points =
        read("SELECT max(id) FROM comparisons WHERE sweep = ?1 GROUP BY record ->> '$.point.index'", digest);
    std::erase_if(points, [](const Comparison& each) { return !each.point; });
    std::ranges::sort(points, {}, [](const Comparison& each) { return each.point ? each.point->index : 0; });
    return points;
}

std::vector<SweepPoint> Workspace::sweeps() const
{
    std::vector<SweepPoint> latest;
    for (const Comparison& each : read("SELECT max(id) FROM comparisons WHERE sweep IS NOT NULL GROUP BY sweep", "")) {
        if (each.point) {
            latest.insert(latest.begin(), *each.point);
        }
    }
    return latest;
}

void Workspace::store(const Answer& answer)
{
    change("INSERT INTO answers (uuid, record) VALUES (?, ?) ON CONFLICT (uuid) DO UPDATE SET record = "
           "json_set(record, '$.note', ?)",
           {answer.comparison, jsonText(answer), answer.note});
}

void Workspace::nameStudent(const std::string& name)
{
    change("UPDATE answers SET record = json_set(record, '$.student', ?) WHERE json_extract(record, '$.origin') = ''",
           {name});
}

std::pair<Comparison, std::size_t> Workspace::loadWithRun(std::int64_t run) const
{
    for (const Comparison& summary : list()) {
        if (const auto found = std::ranges::find(summary.runs, run, &Run::id); found != summary.runs.end()) {
            return {load(summary.id), found - summary.runs.begin()};
        }
    }
    throw InputError(std::format("{}: there is no run {}. 'gnnscope list runs' shows them", m_path.string(), run));
}

std::vector<Answer> Workspace::answers() const
try {
    std::vector<Answer> all;
    for (SQLite::Statement rows(*m_database, "SELECT record FROM answers ORDER BY id"); rows.executeStep();) {
        all.push_back(parseJson(rows.getColumn(0).getString()));
    }
    return all;
} catch (const std::exception& error) {
    failToRead(error);
}

void Workspace::change(const char* sql, const std::vector<std::string>& values)
try {
    SQLite::Statement statement(*m_database, sql);
    for (int index = 0; index < std::ssize(values); ++index) {
        statement.bind(index + 1, values[index]);
    }
    statement.exec();
} catch (const SQLite::Exception& error) {
    throwIfUnavailable(m_path, error);
    throw std::runtime_error(std::format("{}: the change could not be stored: {}", m_path.string(), error.what()));
}

void Workspace::failToRead(const std::exception& cause) const
{
    throwIfUnavailable(m_path, cause);
    throw InputError(std::format("{}: damaged: {}", m_path.string(), cause.what()));
}

std::vector<Comparison> Workspace::read(std::string_view ids, const std::string& value, bool whole) const
try {
    SQLite::Statement rows(*m_database, std::format(R"(
        SELECT comparisons.id, {}, runs.id, summary, {}
        FROM comparisons JOIN runs ON runs.comparison = comparisons.id
        WHERE comparisons.id IN ({}) ORDER BY comparisons.id, position)",
                                                    whole ? "record" : "json_remove(record, '$.plannedWork')",
                                                    whole ? "detail" : "'{}'", ids));
    if (rows.getBindParameterCount() > 0) {
        rows.bind(1, value);
    }
    std::vector<Comparison> comparisons;
    while (rows.executeStep()) {
        const std::int64_t id = rows.getColumn(0).getInt64();
        if (comparisons.empty() || comparisons.back().id != id) {
            comparisons.push_back(parseJson(rows.getColumn(1).getString()));
            comparisons.back().id = id;
        }
        nlohmann::json run = parseJson(rows.getColumn(3).getString());
        run.update(parseJson(rows.getColumn(4).getString()));
        run["id"] = rows.getColumn(2).getInt64();
        comparisons.back().runs.push_back(run);
    }
    return comparisons;
} catch (const std::exception& error) {
    failToRead(error);
}

fs::path rescue(Comparison& comparison, const fs::path& workspace)
{
    const std::string name =
        std::format("{}-rescue-{}.gnnscope", workspace.stem().string(), comparison.uuid.substr(0, 8));
    std::error_code ignored;
    std::string lastCause;
    for (const fs::path& folder : {workspace.parent_path(), fs::current_path(ignored),
                                   defaultWorkspacePath().parent_path(), fs::temp_directory_path(ignored)}) {
        try {
            replaceWhole(folder / name, [&](const fs::path& partial) {
                Workspace(partial, Workspace::IfMissing::Create).store(comparison);
            });
            return folder / name;
        } catch (const std::runtime_error& error) {
            lastCause = error.what();
        }
    }
    throw std::runtime_error("no rescue file could be written either: " + lastCause);
}

fs::path defaultWorkspacePath()
{
    const fs::path folder = dataFolder();
    // If this fails, opening the workspace says why.
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    return folder / "default.gnnscope";
}

bool looksLikeWorkspace(const fs::path& path)
{
    std::error_code ignored;
    return lowercase(path.extension().string()) == ".gnnscope" ||
           (fs::is_regular_file(path, ignored) && readHeader(path).applicationId == workspaceApplicationId);
}

} // namespace gnnscope
