#include "profiling/records_json.h"
#include "storage/workspace.h"
#include "support/json.h"
#include "tests/support/testing.h"

#include <SQLiteCpp/Database.h>
#include <nlohmann/json.hpp>

namespace gnnscope {
namespace {

constexpr auto create = Workspace::IfMissing::Create;

Comparison example(const std::string& uuid)
{
    Run run{.variant = "cpu",
            .slot = 2,
            .check = Check{.passed = true, .maxError = 1e-7},
            .speedup = Speedup{2, Interval{1.5, 2.5}, Verdict::Faster},
            .samplesMs = {0.1, 1.0 / 3},
            .operators = {{.name = "layer 1 · aggregate", .group = OperatorGroup::Aggregate}},
            .spans = {{.row = 1, .startNs = 5, .durationNs = 9'000'000'000}},
            .missCurve = {{1024, 0.5}},
            .adjacency = {1, "f"}};
    run.metrics.set(metric::medianTime, 0.25);
    run.metrics.setUnavailable(metric::l1HitRate, "why not");
    return {.uuid = uuid,
            .workload = {.settings = {{"hidden", 8}}, .seed = ~std::uint64_t{0}},
            .graph = {.title = "'); DROP TABLE runs; -- é"},
            .runs = {run, Run{.variant = "torch-scatter", .failure = "no room"}}};
}

void execute(const std::string& path, const char* sql)
{
    SQLite::Database(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
}

} // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aComparisonComesBackWhole()
    {
        const Sandbox sandbox;
        Comparison first = example("a");
        Comparison second = example("b");
        Workspace(sandbox.path("w"), create).store(first);
        Workspace(sandbox.path("w"), create).store(second);
        QCOMPARE(second.id, 2);
        QCOMPARE(second.runs[1].id, 4);

        const Workspace workspace(sandbox.path("w"), Workspace::IfMissing::Fail);
        QCOMPARE(jsonText(workspace.load(1)), jsonText(first));
        QCOMPARE(workspace.load(1).runs[0].spans.at(0).durationNs, 9'000'000'000);
        QCOMPARE(workspace.load().uuid, "b");
        QCOMPARE(workspace.list().size(), 2);
        QCOMPARE(workspace.list()[0].runs[0].metrics.value(metric::medianTime), 0.25);
        QVERIFY(workspace.list()[0].runs[0].spans.empty());
        VERIFY_CONTAINS(inputErrorOf([&] { workspace.load(3); }), "there is no comparison 3");
        // At rest it is one file.
        QCOMPARE(std::distance(std::filesystem::directory_iterator(sandbox.path()), {}), 1);
    }

    void aFailureHalfwayStoresNothing()
    {
        const Sandbox sandbox;
        Workspace workspace(sandbox.path("w"), create);
        execute(
            sandbox.path("w"),
            "CREATE TRIGGER full BEFORE INSERT ON runs WHEN new.position = 1 BEGIN SELECT raise(FAIL, 'full'); END");
        Comparison comparison = example("a");
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, workspace.store(comparison));
        QCOMPARE(comparison.id, 0);
        QCOMPARE(SQLite::Database(sandbox.path("w"))
                     .execAndGet("SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM comparisons)")
                     .getInt(),
                 0);
    }

    void newerAndForeignFilesAreRefusedUntouched()
    {
        const Sandbox sandbox;
        const Workspace newer(sandbox.path("newer"), create);
        execute(sandbox.path("newer"), "PRAGMA user_version = 99");
        execute(sandbox.path("foreign"), "PRAGMA journal_mode = WAL; CREATE TABLE runs (id)");
        sandbox.write("text", "0 1\n");
        for (const auto& [name, cause] :
             {std::pair("newer", "a newer gnnscope"), std::pair("foreign", "not a gnnscope workspace"),
              std::pair("text", "not a gnnscope workspace")}) {
            const std::string before = contentOf(sandbox.path(name));
            VERIFY_CONTAINS(inputErrorOf([&] { const Workspace opened(sandbox.path(name), create); }), cause);
            QCOMPARE(contentOf(sandbox.path(name)), before);
        }
        VERIFY_CONTAINS(inputErrorOf([&] { return Workspace(sandbox.path("none"), Workspace::IfMissing::Fail); }),
                        "No such file");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(sandbox.path()), {}), 3);
    }

    void migrationsRunOnceAndWholeOrNotAtAll()
    {
        const Sandbox sandbox;
        Comparison comparison = example("a");
        Workspace(sandbox.path("w"), create).store(comparison);
        const std::string before = contentOf(sandbox.path("w"));

        std::vector<const char*> later(workspaceMigrations().begin(), workspaceMigrations().end());
        later.insert(later.end(), {"ALTER TABLE runs ADD COLUMN label TEXT", "no SQL"});
        VERIFY_CONTAINS(inputErrorOf([&] { return Workspace(sandbox.path("w"), create, later); }), "cannot be opened");
        QCOMPARE(contentOf(sandbox.path("w")), before);

        later.pop_back();
        for (int opening = 0; opening < 2; ++opening) {
            QCOMPARE(jsonText(Workspace(sandbox.path("w"), create, later).load()), jsonText(comparison));
        }
        QCOMPARE(
            SQLite::Database(sandbox.path("w")).execAndGet("SELECT count(*) FROM runs WHERE label IS NULL").getInt(),
            2);
    }

    void aDamagedRecordIsAnError()
    {
        const Sandbox sandbox;
        Comparison comparison = example("a");
        Workspace workspace(sandbox.path("w"), create);
        workspace.store(comparison);
        execute(sandbox.path("w"), R"(UPDATE runs SET detail = '{"spans": [[7, 0, 0, 1]]}')");
        VERIFY_CONTAINS(inputErrorOf([&] { workspace.load(); }), "damaged: a span belongs to no operator");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::WorkspaceTest)
#include "workspace_test.moc"
