// Ablation, tuning, sweeps and other machines, through the command line. tests/remote/run has real servers.
#include "app/scripts/experiment.h"
#include "tests/support/terminal.h"

namespace gnnscope {
namespace {

using nlohmann::json;

constexpr std::string_view twoByTwo = R"(graphs = ["uniform:nodes=200"]
variants = ["torch-sparse", "cpu"]
rounds = 1
[axes]
width = [8, 16]
graph.degree = [2, 3]
)";

/// Stands in for ssh: as sshd does, it hands its last argument to a shell, in another home folder.
void provideSsh(Terminal& terminal)
{
    terminal.provide("ssh", "for last; do :; done; mkdir -p far; cd far; HOME=$PWD exec sh -c \"$last\"");
    terminal.variables["GNNSCOPE_HOST_PROGRAM"] = builtProgram("gnnscope");
}

} // namespace

class StudiesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anAblationLeadsFromNothingToTheWhole()
    {
        const json result =
            Terminal().ask({"run", "karate", "--variant", "cpu,reorder=degree", "--ablate", "--rounds", "1"});
        const json& steps = result.at("ablation");
        QCOMPARE(steps.front()["variant"], "cpu-plain");
        QCOMPARE(steps.back()["variant"], "cpu,reorder=degree");
        QCOMPARE(std::ranges::count_if(steps, [](const json& step) { return step["optimization"] == "reorder"; }), 1);
        QCOMPARE(std::ranges::count_if(steps, [](const json& step) { return step["removed"].is_null(); }), 1);
        QCOMPARE(result["runs"][0]["variant"], "cpu-plain");
        VERIFY_CONTAINS(Terminal().run({"run", "karate", "--variant", "cpu-plain", "--ablate"}).errors,
                        "has no optimization");
    }

    void theTunerTriesLossyOptimizationsOnlyIfAllowed()
    {
        const Terminal terminal;
        const json exact = terminal.ask({"tune", "karate", "--budget", "300", "--rounds", "2"});
        VERIFY_CONTAINS(exact.at("trials").dump(), "reorder=");
        QCOMPARE(exact["trials"].dump().find("precision"), std::string::npos);
        // Without ranks, tiles or attention, these do nothing.
        for (const json& trial : exact.at("trials")) {
            const std::string variant = trial.at("variant");
            QCOMPARE(variant.find("overlap"), std::string::npos);
            QCOMPARE(variant.find("fuse-attention"), std::string::npos);
            QVERIFY(variant.find("cluster-rows") == std::string::npos || variant.find("tiles") != std::string::npos);
        }
        QCOMPARE(exact["runs"].back()["check"]["passed"], true);
        QCOMPARE(exact["runs"].back()["samples_ms"].size(), 2);
        const json lossy = terminal.ask({"tune", "karate", "--budget", "300", "--rounds", "1", "--allow-lossy"});
        QVERIFY(std::ranges::any_of(lossy.at("trials"), [](const json& trial) { return trial["error"] > 0; }));
    }

    void anExperimentsFaultsHaveTheirLine()
    {
        for (const auto& [text, message] : std::map<std::string, std::string>{
                 {"graphs = 'karate'\nvariant = 'cpu'", "e.toml:2: unknown key 'variant'"},
                 {"graphs = 'karate'\nvariants = [\n'cpu,fuze']", "e.toml:3: variant 'cpu,fuze': unknown optimization"},
                 {"graphs = 'karate'\nvariants = 'cpu'\n[axes]\ngraph.scale = [1]",
                  "e.toml:4: the axis 'graph.scale' changes nothing"},
                 {"graphs = 'karate'\nvariants = 'cpu'\n[axes]\nthreads = [1, 0]", "e.toml:4: threads must be"},
                 {"graphs = [", "e.toml:1:"}}) {
            VERIFY_CONTAINS(inputErrorOf([&] { Experiment::parse("e.toml", text); }), message);
        }
    }

    void aBuiltInLessonIsFoundByItsNumberAndSuggestedForASlip()
    {
        const Terminal terminal;
        VERIFY_CONTAINS(terminal.run({"lesson", "1"}).output, "every member has heard from member 0");
        VERIFY_CONTAINS(terminal.run({"lesson", "04-cache"}).errors, "04-caches");
    }

    void everyExampleComesBackFromItsOwnText()
    {
        QCOMPARE(exampleExperiments().size(), 5);
        for (const std::string& name : exampleExperiments()) {
            const Experiment example = Experiment::open(name);
            QVERIFY2(Experiment::parse(name, example.text()) == example, name.c_str());
        }
    }

    void aSweepGoesOnPastAFailureAndResumes()
    {
        const Terminal terminal;
        terminal.write("e.toml",
                       "graphs = ['./late.csv', 'karate']\nvariants = 'cpu'\nrounds = 1\n[axes]\nlayers = [1, 2]");
        const Outcome first = terminal.run({"sweep", "e.toml"});
        QCOMPARE(first.status, 1);
        VERIFY_CONTAINS(first.errors, "Point 4 of 4 (karate, gcn, layers 2) is stored");
        terminal.write("late.csv", "0,1\n1,2\n");
        const json second = terminal.ask({"sweep", "e.toml"});
        std::vector<int> ids;
        std::ranges::transform(second.at("points"), std::back_inserter(ids),
                               [](const json& point) { return point["comparison"].get<int>(); });
        QCOMPARE(ids, (std::vector{5, 6, 3, 4}));
        QCOMPARE(terminal.run({"report", "--sweep", "e", "-o", "e.md"}).status, 0);
        VERIFY_CONTAINS(contentOf(terminal.path("e.md")), "late.csv");
    }

    void aHostGetsEachFileOnceAndItsNamesAsText()
    {
        Terminal terminal;
        provideSsh(terminal);
        const std::string name = "it's $(touch pwned).csv";
        terminal.write(name, "0,1\n1,2\n");
        const auto copies = [&] {
            return std::ranges::count(std::filesystem::recursive_directory_iterator(terminal.path("far")), name,
                                      [](const auto& entry) { return entry.path().filename().string(); });
        };
        const std::vector<std::string> words{"run", name, "--host", "lab", "--variant", "cpu", "--rounds", "1"};
        const json result = terminal.ask(words);
        QCOMPARE(result.at("graph")["nodes"], 3);
        VERIFY_CONTAINS(result["command"].get<std::string>(), "--host lab");
        QCOMPARE(terminal.ask(words).at("comparison"), 2);
        QCOMPARE(copies(), 1);
        terminal.write(name, "0,1\n1,2\n2,3\n");
        QCOMPARE(terminal.ask(words).at("graph")["nodes"], 4);
        QVERIFY(!std::filesystem::exists(terminal.path("far/pwned")));
        VERIFY_CONTAINS(terminal.run({"run", "karate", "--host=-oProxyCommand=x"}).errors, "is no host name");
    }

    void aHostThatFailsSaysWhyAndStoresNothing()
    {
        Terminal terminal;
        terminal.write("e.toml", twoByTwo);
        terminal.provide("ssh", "echo 'Connection refused' >&2; exit 255");
        VERIFY_CONTAINS(terminal.run({"sweep", "e.toml", "--host", "lab"}).errors, "on lab. Connection refused");
        terminal.provide("ssh", R"(echo '{"kind":"hello","job":0,"abilities":{"version":"0.0.1"}}'; cat)");
        VERIFY_CONTAINS(terminal.run({"run", "karate", "--host", "lab"}).errors, "lab has gnnscope '0.0.1'");
        QCOMPARE(terminal.ask({"list", "runs"})["runs"].size(), 0);
    }

    void theDoctorNamesEachLack()
    {
        const Outcome outcome = Terminal().run({"doctor"});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.output, "scripts/frameworks dgl");
        VERIFY_CONTAINS(outcome.output, "Quiet machine");
    }

    void aLoginScriptNeedNotEndItsLine()
    {
        Terminal terminal;
        provideSsh(terminal);
        terminal.provide("ssh", R"(printf 'Welcome {"quota": 3}'; for last; do :; done; exec sh -c "$last")");
        terminal.write("g.csv", "0,1\n1,2\n");
        const json result = terminal.ask({"run", "g.csv", "--host", "lab", "--variant", "cpu", "--rounds", "1"});
        QCOMPARE(result.at("graph")["nodes"], 3);
        VERIFY_CONTAINS(result["command"].get<std::string>(), "--host-program");
    }

    void aHostThatNeverGreetsIsGivenUp()
    {
        Terminal terminal;
        provideSsh(terminal);
        terminal.variables["GNNSCOPE_HOST_TIMEOUT"] = "2";
        terminal.write("g.csv", "0,1\n1,2\n");
        for (const char* script :
             {"printf 'Press enter'; exec sleep 600", "exec yes",
              R"(case "$*" in *receive*) exec sleep 600; esac; )"
              R"(echo '{"kind":"hello","job":0,"abilities":{"version":"0.1.0"}}'; exec sleep 600)"}) {
            terminal.provide("ssh", script);
            VERIFY_CONTAINS(terminal.run({"run", "g.csv", "--host", "lab"}).errors, "did not answer in time on lab");
        }
    }

    void tuningIsRepeatedAsTuningWithEveryFlag()
    {
        const std::string command = Terminal()
                                        .ask({"tune", "karate", "--variant", "cpu-plain", "--budget", "0.5", "--reuses",
                                              "7", "--allow-lossy", "--time-limit", "0.01", "--python", "pyg=python9"})
                                        .at("command");
        for (const char* part :
             {"gnnscope tune karate ", "--time-limit 0.01 ",
              "--task infer --variant cpu-plain --python pyg=python9 --budget 0.5 --reuses 7 --allow-lossy"}) {
            VERIFY_CONTAINS(command, part);
        }
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::StudiesTest)
#include "studies_test.moc"
