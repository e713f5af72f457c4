// What a workspace survives.
#include "storage/workspace.h"
#include "tests/support/testing.h"

#include <SQLiteCpp/Database.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <format>
#include <iostream>
#include <random>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;
constexpr auto create = Workspace::IfMissing::Create;
constexpr std::size_t spansEach = 1500;

void storeOne(Workspace& workspace, const std::string& uuid)
{
    const Run run{.variant = "cpu", .operators = {{.name = "sum"}}, .spans = std::vector<Span>(spansEach)};
    Comparison comparison{.uuid = uuid, .runs = {run, run}};
    workspace.store(comparison);
}

/// Its exit status is 1 if the action throws.
pid_t inChild(const std::function<void()>& action)
{
    const pid_t child = fork();
    if (child == 0) {
        try {
            action();
        } catch (const std::exception& error) {
            std::cerr << error.what() << '\n';
            _exit(1);
        }
        _exit(0);
    }
    return child;
}

int statusOf(pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/// The number of its comparisons, or -1 unless the file is sound and each of them whole.
int wholeComparisonsIn(const std::string& path)
{
    const Workspace workspace(path, Workspace::IfMissing::Fail);
    const std::vector<Comparison> all = workspace.list();
    const bool whole = std::ranges::all_of(
        all, [&](const Comparison& each) { return workspace.load(each.id).runs.at(1).spans.size() == spansEach; });
    return whole && SQLite::Database(path).execAndGet("PRAGMA integrity_check").getString() == "ok"
               ? static_cast<int>(all.size())
               : -1;
}

std::string withOne(const Sandbox& sandbox, const std::string& name)
{
    Workspace workspace(sandbox.path(name), create);
    storeOne(workspace, "first");
    return sandbox.path(name);
}

} // namespace

class DurabilityTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aKilledWriterLosesNothingThatItFinished()
    {
        const Sandbox sandbox;
        std::mt19937 random(11); // NOLINT(cert-msc51-cpp,bugprone-random-generator-seed)
        for (int moment = 0; moment < 100; ++moment) {
            const std::string path = withOne(sandbox, std::to_string(moment));
            const pid_t writer = inChild([&] {
                Workspace workspace(path, create);
                for (std::ofstream finished(path + ".finished");; finished << 'x' << std::flush) {
                    storeOne(workspace, std::to_string(finished.tellp()));
                }
            });
            usleep(random() % 25'000);
            kill(writer, SIGKILL);
            QCOMPARE(statusOf(writer), -1);
            const auto unreported = wholeComparisonsIn(path) - 1 - std::ssize(contentOf(path + ".finished"));
            QVERIFY2(unreported == 0 || unreported == 1, path.c_str());
        }
    }

    void aFullDiskFailsOneStoreAndNoMore()
    {
        const Sandbox sandbox;
        const std::string path = withOne(sandbox, "w");
        for (const rlim_t room : {rlim_t{0}, rlim_t{5000}, fs::file_size(path) + 5000}) {
            QCOMPARE(statusOf(inChild([&] {
                         Workspace workspace(path, create);
                         const rlimit limit{room, room};
                         std::signal(SIGXFSZ, SIG_IGN);
                         setrlimit(RLIMIT_FSIZE, &limit);
                         storeOne(workspace, "second");
                     })),
                     1);
            QCOMPARE(wholeComparisonsIn(path), 1);
        }
    }

    void aReadOnlyWorkspaceCanBeReadAndStaysAsItIs()
    {
        const Sandbox sandbox;
        const std::string path = withOne(sandbox, "w");
        const std::string before = contentOf(path);
        fs::permissions(sandbox.path(), fs::perms::all);
        fs::permissions(path, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
        const auto asUser = [&](const std::function<void(Workspace&)>& action) {
            return statusOf(inChild([&] {
                // Root may write anything.
                constexpr uid_t nobody = 65534;
                if (geteuid() == 0 && setuid(nobody) != 0) {
                    _exit(2);
                }
                Workspace workspace(path, create);
                action(workspace);
            }));
        };
        QCOMPARE(asUser([](Workspace& workspace) { workspace.load(); }), 0);
        QCOMPARE(asUser([](Workspace& workspace) { storeOne(workspace, "second"); }), 1);
        QCOMPARE(contentOf(path), before);
    }

    void malformedWorkspacesAreRefusedUntouched()
    {
        const Sandbox sandbox;
        const char* endlessView = "DROP TABLE answers; CREATE VIEW answers AS WITH RECURSIVE n(id) AS (SELECT 1 UNION "
                                  "SELECT id + 1 FROM n) SELECT id, '{}' AS record FROM n";
        int count = 0;
        for (const std::string_view harm :
             {"", "CREATE TRIGGER t AFTER INSERT ON runs BEGIN DELETE FROM comparisons; END", endlessView,
              "UPDATE comparisons SET record = '['", "UPDATE runs SET summary = '{\"slot\": -1}'",
              R"(UPDATE runs SET detail = '{"adjacency": {"side": 9000, "shades": "f"}}')",
              R"(UPDATE runs SET detail = '{"search": {"tree": [{"yes": 0, "no": 0}]}}')"}) {
            const std::string path = withOne(sandbox, std::to_string(count++));
            if (harm.empty()) {
                fs::resize_file(path, fs::file_size(path) / 2);
            } else {
                SQLite::Database(path, SQLite::OPEN_READWRITE).exec(std::string(harm));
            }
            const std::string before = contentOf(path);
            VERIFY_CONTAINS(inputErrorOf([&] { Workspace(path, create).load(); }),
                            harm.empty() ? "malformed" : "damaged");
            QCOMPARE(contentOf(path), before);
        }
    }

    void aStoredWorkspaceOfEveryFormatOpensWhole()
    {
        const auto newest = std::ssize(workspaceMigrations());
        for (int format = 1; format <= newest; ++format) {
            const Sandbox sandbox;
            const std::string stored =
                contentOf(std::format("{}/tests/storage/format-{}.gnnscope", GNNSCOPE_SOURCE_DIR, format));
            const Workspace workspace(sandbox.write("w", stored), Workspace::IfMissing::Fail);
            const Comparison comparison = workspace.load(1);
            QCOMPARE(comparison.graph.nodes, 34);
            QVERIFY(comparison.runs.at(1).succeeded() && !comparison.runs.at(1).spans.empty());
            // These formats kept an operator's rows and width as text.
            const OperatorRecord& first = comparison.runs.at(1).operators.at(0);
            QVERIFY(first.phase == PassPhase::Forward && first.rows == RowSet::Nodes);
            QCOMPARE_GT(first.width, 0);
            QCOMPARE(workspace.answers().size(), format >= 2 ? 1 : 0);
            const std::string backup = sandbox.path(std::format("w.format-{}.backup", format));
            QCOMPARE(fs::exists(backup), format < newest);
            if (format < newest) {
                QCOMPARE(
                    Workspace(backup, Workspace::IfMissing::Fail, workspaceMigrations().first(format)).load(1).uuid,
                    comparison.uuid);
            }
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::DurabilityTest)
#include "durability_test.moc"
