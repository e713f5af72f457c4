// No finished work is lost to a signal, a diverging model, a busy workspace or a full output.
#include "tests/support/terminal.h"

#include <SQLiteCpp/Database.h>

#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

Outcome inShell(const Terminal& terminal, const std::string& command)
{
    std::map<std::string, std::string> variables = terminal.variables;
    variables["PATH"] = builtProgram("") + ":" + terminal.path("bin") + ":/usr/bin:/bin";
    variables["TMPDIR"] = terminal.path("tmp");
    fs::create_directories(terminal.path("tmp"));
    return runProgram("/bin/sh", {"-c", command}, terminal.path(), variables);
}

/// Signals the whole group, as a terminal does, ever later until `wanted` is in the output.
Outcome interrupted(const Terminal& terminal, const char* signal, const std::string& arguments, const char* wanted)
{
    Outcome outcome;
    for (int seconds = 2; seconds < 100 && outcome.output.find(wanted) == std::string::npos; seconds *= 2) {
        outcome = inShell(terminal, std::format("timeout --preserve-status -s {} {} gnnscope {} --json; exit $?",
                                                signal, seconds, arguments));
    }
    return outcome;
}

} // namespace

class UnfinishedTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anInterruptedTrainingKeepsItsRoundsEpochsAndWeights()
    {
        Terminal terminal;
        terminal.provide("ssh", R"(for last; do :; done; exec sh -c "$last")");
        const std::string training = "run uniform:nodes=3000 --variant cpu --rounds 6 --epochs 100000 ";
        for (const auto& [signal, more, status] : {std::tuple("INT", "--save-weights w.safetensors", 130),
                                                   std::tuple("TERM", "", 143), std::tuple("INT", "--host lab", 130)}) {
            const Outcome outcome = interrupted(terminal, signal, training + more, "\"elapsed_ms\"");
            QCOMPARE(outcome.status, status);
            const json result = json::parse(outcome.output);
            QCOMPARE(result.at("cut_short"), true);
            QCOMPARE(result["rounds"], 6);
            VERIFY_CONTAINS(result["notes"].dump(), "Its training was cut short after");
            QCOMPARE(terminal.ask({"list", "runs"})["runs"].back()["id"], result["runs"][0]["id"]);
            QVERIFY(fs::is_empty(terminal.path("tmp")));
        }
        QVERIFY(fs::exists(terminal.path("w.safetensors")));
        QCOMPARE(terminal.run({"report", "-o", "r.md"}).status, 0);
        VERIFY_CONTAINS(contentOf(terminal.path("r.md")), "This comparison was cut short");
    }

    void anInterruptedTunerKeepsItsTrials()
    {
        const Terminal terminal;
        const Outcome outcome =
            interrupted(terminal, "INT", "tune rmat:scale=16 --task train --budget 1000", "dropped");
        const json result = json::parse(outcome.output);
        QCOMPARE(result.at("cut_short"), true);
        QVERIFY(std::ranges::none_of(result.at("trials"),
                                     [](const json& trial) { return trial["outcome"].get<std::string>().empty(); }));
        QCOMPARE(terminal.run({"report", "-o", "r.html"}).status, 0);
        VERIFY_CONTAINS(contentOf(terminal.path("r.html")), "What the tuner tried");
    }

    void aSignalLeavesNoTemporaryFolder()
    {
        Terminal terminal;
        terminal.provide("python", "kill -TERM $PPID; exec sleep 600");
        QCOMPARE(inShell(terminal, "gnnscope run karate --variant pyg --python bin/python; exit $?").status, 143);
        QVERIFY(fs::is_empty(terminal.path("tmp")));
    }

    void aDivergingTrainingStopsAndKeepsItsBestFiniteWeights()
    {
        const Terminal terminal;
        terminal.write("m.gnn", "model m():\n return linear(exp(gcn_conv(x, 8)), classes)");
        for (const char* variant : {"cpu", "torch-sparse"}) {
            const Outcome outcome =
                terminal.run({"run", "karate", "--model", "m.gnn", "--variant", variant, "--rounds", "1", "--epochs",
                              "50", "--lr", "1000", "--save-weights", "w.safetensors", "--json"});
            QCOMPARE(outcome.status, 1);
            const json run = json::parse(outcome.output).at("runs")[0];
            QCOMPARE_LT(run.at("epochs").size(), 50);
            QVERIFY(run["epochs"].back()["validation"].is_null());
            VERIFY_CONTAINS(outcome.errors, std::format("Training diverged in epoch {}", run["epochs"].size()));
            // Weights that are not finite would be refused.
            QCOMPARE(terminal.run({"run", "karate", "--model", "m.gnn", "--weights", "w.safetensors", "--rounds", "1"})
                         .status,
                     0);
        }
    }

    void aBusyWorkspaceIsNotDamagedAndItsComparisonIsRescued()
    {
        const Terminal terminal;
        const std::vector<std::string> run{"run",        "karate",        "--rounds", "1",     "--workspace",
                                           "w.gnnscope", "--save-output", "o.npy",    "--json"};
        QCOMPARE(terminal.run(run).status, 0);
        fs::remove(terminal.path("o.npy"));
        SQLite::Database other(terminal.path("w.gnnscope"), SQLite::OPEN_READWRITE);
        other.exec("BEGIN EXCLUSIVE");
        const Outcome outcome = terminal.run(run);
        other.exec("COMMIT");
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, "busy: another program has locked it");
        QVERIFY(fs::exists(terminal.path("o.npy")));
        const std::string rescued = json::parse(outcome.output).at("rescue_file");
        VERIFY_CONTAINS(outcome.errors, "gnnscope import " + rescued);
        QCOMPARE(terminal.ask({"import", rescued, "--workspace", "w.gnnscope"}).at("comparison"), 2);
    }

    void aFailedWriteToStandardOutputIsAnError()
    {
        const Terminal terminal;
        for (const std::string command : {"--version", "list models", "run karate --rounds 1 --json"}) {
            const Outcome outcome = inShell(terminal, "gnnscope " + command + " >/dev/full");
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.errors, "standard output could not be written");
        }
        QCOMPARE(terminal.ask({"list", "runs"})["runs"].size(), 2);
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::UnfinishedTest)
#include "unfinished_test.moc"
