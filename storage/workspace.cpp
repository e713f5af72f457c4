#include "storage/workspace.h"

#include "profiling/records_json.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Transaction.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <format>
#include <fstream>

namespace gnnscope {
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

} // namespace

Workspace::Workspace(const fs::path& path, IfMissing ifMissing, Migrations migrations) : m_path(fs::absolute(path))
{
    constexpr int waitForOthersMs = 10'000;
    requireUsable(m_path, ifMissing, migrations);
    try {
        m_database = std::make_unique<SQLite::Database>(m_path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                        waitForOthersMs);
        m_database->exec("PRAGMA foreign_keys = ON");
        migrate(migrations);
    } catch (const SQLite::Exception& error) {
        throw InputError(std::format("{}: cannot be opened: {}", m_path.string(), error.what()));
    }
}

Workspace::~Workspace() = default;

void Workspace::migrate(Migrations migrations)
{
    const auto storedVersion = [this] { return m_database->execAndGet("PRAGMA user_version").getInt(); };
    if (storedVersion() == std::ssize(migrations)) {
        return;
    }
    SQLite::Transaction transaction(*m_database, SQLite::TransactionBehavior::IMMEDIATE);
    // Another process may have got here first.
    const int version = storedVersion();
    requireKnownVersion(m_path, version, migrations);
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
    SQLite::Statement addComparison(*m_database, "INSERT INTO comparisons (uuid, record) VALUES (?, ?)");
    addComparison.bind(1, comparison.uuid);
    addComparison.bind(2, jsonText(record));
    addComparison.exec();
    const std::int64_t id = m_database->getLastInsertRowid();

    std::vector<std::int64_t> runIds;
    for (nlohmann::json& summary : runs) {
        nlohmann::json detail;
        for (const char* key : {"operators", "spans", "missCurve", "adjacency", "resources", "epochs", "rowNames",
                                "arrays", "reuses", "accesses", "bands", "policies", "tiles", "gpuSamples"}) {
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
    throw std::runtime_error(std::format("{}: the comparison could not be stored: {}", m_path.string(), error.what()));
}

Comparison Workspace::load(std::optional<std::int64_t> id) const
{
    constexpr std::int64_t newest = -1;
    std::vector<Comparison> found = id && *id < 0 ? std::vector<Comparison>() : read(id.value_or(newest));
    if (found.empty()) {
        throw InputError(
            std::format("{}: there is no comparison {}", m_path.string(), id ? std::to_string(*id) : "yet"));
    }
    return std::move(found.front());
}

std::vector<Comparison> Workspace::list() const
{
    return read(std::nullopt);
}

/// With an id, that comparison whole, where a negative one means the newest. Without, all of them in summary.
std::vector<Comparison> Workspace::read(std::optional<std::int64_t> onlyId) const
try {
    SQLite::Statement rows(*m_database, R"(
        SELECT comparisons.id, record, runs.id, summary, iif(?1 IS NULL, '{}', detail)
        FROM comparisons JOIN runs ON runs.comparison = comparisons.id
        WHERE ?1 IS NULL OR comparisons.id = iif(?1 < 0, (SELECT max(id) FROM comparisons), ?1)
        ORDER BY comparisons.id, position)");
    if (onlyId) {
        rows.bind(1, *onlyId);
    }
    std::vector<Comparison> comparisons;
    while (rows.executeStep()) {
        const std::int64_t id = rows.getColumn(0).getInt64();
        if (comparisons.empty() || comparisons.back().id != id) {
            comparisons.push_back(nlohmann::json::parse(rows.getColumn(1).getString()));
            comparisons.back().id = id;
        }
        nlohmann::json run = nlohmann::json::parse(rows.getColumn(3).getString());
        run.update(nlohmann::json::parse(rows.getColumn(4).getString()));
        run["id"] = rows.getColumn(2).getInt64();
        comparisons.back().runs.push_back(run);
    }
    return comparisons;
} catch (const std::exception& error) {
    throw InputError(std::format("{}: damaged: {}", m_path.string(), error.what()));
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
