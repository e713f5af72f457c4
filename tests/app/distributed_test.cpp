// The command line with ranks: folders of parts, checkpoints, launchers, and ranks that die.
#include "engine/formats/arrays/npy.h"
#include "engine/formats/open_graph.h"
#include "engine/graph/completion.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "tests/support/terminal.h"

#include <csignal>
#include <fstream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& more)
{
    first.insert(first.end(), more.begin(), more.end());
    return first;
}

double metricOf(const nlohmann::json& run, const std::string& key)
{
    return run.at("metrics").at(key).at("value");
}

/// Empty if the folder reads as the graph that it was made from.
std::string differenceOfParts(const std::string& folder, const GraphChoice& choice)
{
    Dataset expected = openGraph(choice, 0);
    completeDataset(expected, choice, 0);
    const Dataset found = openGraph({.name = folder}, 0);
    std::string differences = found.graph == expected.graph ? "" : "graph ";
    differences += found.features.values == expected.features.values ? "" : "features ";
    differences += found.nodeLabels.values == expected.nodeLabels.values ? "" : "labels ";
    differences += found.ids.text(2) == expected.ids.text(2) ? "" : "ids ";
    const auto sameType = [](const NodeType& one, const NodeType& other) {
        return one.features.values == other.features.values;
    };
    return differences + (std::ranges::equal(found.types.ofNodes, expected.types.ofNodes, sameType) ? "" : "types");
}

/// The processes whose command line names that folder, by their rank. A launcher has -1.
std::map<int, int> processesIn(const std::string& folder)
{
    std::map<int, int> found;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
        const auto read = [&](const char* name) {
            std::string text;
            std::getline(std::ifstream(entry.path() / name), text);
            return text;
        };
        const std::optional<int> process = parseNumber<int>(entry.path().filename().string());
        if (process && read("cmdline").find(folder + "gnnscope-") != std::string::npos) {
            const std::string variables = read("environ");
            const std::size_t rank = variables.find("PMI_RANK=");
            found.emplace(rank == std::string::npos ? -1 : variables[rank + 9] - '0', *process);
        }
    }
    return found;
}

/// A rank loads MPI once it has told the launcher that it started.
std::ptrdiff_t ranksWithMpi(const std::map<int, int>& processes)
{
    return std::ranges::count_if(processes, [](const auto& entry) {
        std::string mappings;
        std::getline(std::ifstream(std::format("/proc/{}/maps", entry.second)), mappings, '\0');
        return mappings.find("libgnnscope-mpi") != std::string::npos;
    });
}

/// Of those processes' sockets, the ones of TCP.
int tcpSocketsOf(const std::map<int, int>& processes)
{
    const std::string table = contentOf("/proc/net/tcp") + contentOf("/proc/net/tcp6");
    int count = 0;
    for (const auto& [rank, process] : processes) {
        std::error_code gone;
        for (const fs::directory_entry& file : fs::directory_iterator(std::format("/proc/{}/fd", process), gone)) {
            const std::string target = fs::read_symlink(file, gone);
            const std::string_view start = "socket:[";
            count += target.starts_with(start) &&
                             table.find(" " + target.substr(start.size(), target.size() - start.size() - 1) + " ") !=
                                 std::string::npos
                         ? 1
                         : 0;
        }
    }
    return count;
}

/// Starts endless rounds on three ranks, and signals one of them, or with -1 the command itself.
Outcome afterSignal(const Terminal& terminal, int rank, int signal, const Words& more)
{
    Subprocess command(
        Words{builtProgram("gnnscope"), "run", "grid:rows=30,columns=30", "--json", "--variant", "cpu,ranks=3"} + more,
        {.folder = terminal.path(), .variables = {{"TMPDIR", terminal.path()}}, .log = terminal.path("log")});
    if (!QTest::qWaitFor([&] { return ranksWithMpi(processesIn(terminal.path())) == 3; }, 60000)) {
        throw std::runtime_error("no rank started: " + contentOf(terminal.path("log")));
    }
    // Into the rounds, on most machines. A fault at any other moment must end alike.
    QTest::qSleep(3000);
    QTest::qCompare(tcpSocketsOf(processesIn(terminal.path())), 0, "open ports", "none", __FILE__, __LINE__);
    if (rank < 0) {
        command.signal(signal);
    } else {
        // at() throws if the rank has ended, so that no other process ever gets the signal.
        kill(processesIn(terminal.path()).at(rank), signal);
    }
    Outcome outcome;
    while (const std::optional<std::string> line = command.readLine()) {
        outcome.output += *line;
    }
    outcome.status = command.wait();
    outcome.errors = contentOf(terminal.path("log"));
    return outcome;
}

} // namespace

class DistributedTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void metisSendsWhatIsCountedAndLessThanHalfOfHash()
    {
        const Terminal terminal;
        const auto found =
            terminal.ask({"run", "communities:nodes=8000,size=100", "--rounds", "1", "--threads", "4", "--parts", "4",
                          "--variant", "cpu", "--variant", "cpu,ranks=4", "--variant", "cpu,ranks=4,partition=hash"});
        const auto& runs = found.at("runs");
        QCOMPARE(metricOf(runs[1], "network.bytes"), metricOf(runs[0], "distributed.bytes"));
        QCOMPARE(metricOf(runs[2], "network.halo_bytes"), metricOf(runs[2], "distributed.bytes"));
        QCOMPARE_LT(metricOf(runs[1], "network.bytes"), metricOf(runs[2], "network.bytes") / 2);
        QCOMPARE(runs[1].at("ranks").size(), 4);
        QCOMPARE(runs[1].at("ranks")[3].at("threads"), 1);
        QCOMPARE(runs[1].at("estimated_scaling").back().at("ranks"), 1024);

        QCOMPARE(terminal.run({"report", "-o", "r.md"}).status, 0);
        for (const char* title :
             {"One pass, by rank", "Bytes between ranks", "Load of each rank", "Scaling (estimated)"}) {
            VERIFY_CONTAINS(contentOf(terminal.path("r.md")), title);
        }
    }

    void aFolderOfPartsIsTheSameGraph()
    {
        const Terminal terminal;
        const std::string features =
            terminal.write("x.npy", npyBytes(std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2));
        const std::string labels = terminal.write("y.csv", "id,label\n0,a\n1,b\n2,a\n3,b\n4,a\n5,a\n");
        struct Case {
            GraphChoice graph;
            Words flags;
            bool streams;
        };
        const std::vector<Case> cases{
            {{.name = terminal.write("gaps.txt", "70 9\n9 70\n5000000000 9\n9 70\n31 31\n")}, {}, true},
            {{.name = terminal.write("title.csv",
                                     "My graph\n\nSource;Target;Weight\r\n1;2;0,5\r\n\r\n2;3;1,5\r\n3;1;2,5\r\n")},
             {},
             true},
            {{.name = terminal.write("snap.txt", "# Undirected graph: x\n0\t1\n1\t2\n")}, {}, true},
            {{.name = terminal.write("sides.txt", "0 1\n1 2\n5 2\n"),
              .undirected = true,
              .featureFile = features,
              .labelFile = labels},
             {"--undirected", "--features", features, "--labels", labels},
             true},
            {{.name = terminal.write("names.csv", "from,to\nann,bob\nbob,cy\n")}, {}, false},
            {{.name = "typed:nodes=300,types=3,relations=4"}, {}, false}};
        for (const Case& each : cases) {
            const std::string folder = terminal.path(std::format("parts{}", &each - cases.data()));
            const auto written = terminal.ask(
                Words{"partition", each.graph.name, "--parts", "3", "--partition", "hash", "-o", folder} + each.flags);
            QVERIFY2(written.is_object(), written.dump().c_str());
            QCOMPARE(written.at("streamed_edges"), each.streams);
            QCOMPARE(each.graph.name + differenceOfParts(folder, each.graph), each.graph.name);
        }
    }

    void ranksReadOnlyTheirPartsAndHoldLessThanOneProcess()
    {
        const Terminal terminal;
        const std::string graph = "communities:nodes=40000";
        QCOMPARE(terminal.run({"partition", graph, "--parts", "4", "-o", "parts"}).status, 0);
        QCOMPARE(terminal.ask({"inspect", "parts"}).at("features"), 64);
        const Words training{"--epochs", "3", "--rounds", "1"};
        const auto alone = terminal.ask(Words{"run", graph, "--variant", "cpu"} + training).at("runs")[0];
        const auto ranks = terminal.ask(Words{"run", "parts"} + training).at("runs")[0];
        QCOMPARE(ranks.at("variant"), "cpu,ranks=4");
        VERIFY_CONTAINS(ranks.at("check").at("method").get<std::string>(), "sampled nodes");
        QCOMPARE_LT(std::abs(metricOf(ranks, "train.final_loss") - metricOf(alone, "train.final_loss")), 1e-4);
        QCOMPARE_LT(ranks.at("peak_bytes").get<double>(), 0.6 * alone.at("peak_bytes").get<double>());
    }

    void aTypedFolderTrainsInBatchesOnOtherRanks()
    {
        const Terminal terminal;
        const std::string graph = "typed:nodes=600,types=3,relations=4";
        QCOMPARE(terminal.run({"partition", graph, "--parts", "3", "-o", "parts"}).status, 0);
        const Words training{"--task",   "minibatch", "--batch-size", "64", "--epochs", "2",
                             "--rounds", "1",         "--variant"};
        const auto alone = terminal.ask(Words{"run", graph} + training + Words{"cpu"}).at("runs")[0];
        const auto ranks = terminal.ask(Words{"run", "parts"} + training + Words{"cpu,ranks=2"}).at("runs")[0];
        QCOMPARE_LT(std::abs(metricOf(ranks, "train.final_loss") - metricOf(alone, "train.final_loss")), 1e-4);
        VERIFY_CONTAINS(ranks.at("notes").dump(), "cut anew");
    }

    void aDamagedFolderIsRefusedAndNoneIsOverwritten()
    {
        const Terminal terminal;
        const Words partition{"partition", "karate", "--parts", "2", "-o", "parts"};
        QCOMPARE(terminal.run(partition).status, 0);
        VERIFY_CONTAINS(terminal.run(partition).errors, "is there already");
        for (const char* name :
             {"part-1/features.npy", "part-0/edges.npy", "part-0/nodes.npy", "tables.bundle", "parts.json"}) {
            const std::string file = std::string("parts/") + name;
            const std::string whole = contentOf(terminal.path(file));
            terminal.write(file, whole.substr(0, whole.size() - 9));
            const Outcome outcome = terminal.run({"inspect", "parts"});
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.errors, name);
            terminal.write(file, whole);
        }
    }

    void trainingResumesAsIfItHadNotStopped()
    {
        for (const Words& task : {Words{"--set", "dropout=0.5"}, Words{"--task", "minibatch", "--batch-size", "2"},
                                  Words{"--predict", "links"}}) {
            const Terminal terminal;
            const Words run =
                Words{"run", "karate", "--rounds", "1", "--variant", "cpu", "--variant", "cpu,ranks=2"} + task;
            const auto straight = terminal.ask(run + Words{"--epochs", "6"}).at("runs");
            terminal.ask(run + Words{"--epochs", "4", "--checkpoints", "saved"});
            const auto resumed = terminal.ask(run + Words{"--epochs", "6", "--checkpoints", "saved"}).at("runs");
            for (int index = 0; index < 2; ++index) {
                VERIFY_CONTAINS(resumed[index].at("notes").dump(), "resumed after epoch 4");
                for (const char* key : {"train.final_loss", "train.test_accuracy"}) {
                    QCOMPARE_LT(std::abs(metricOf(resumed[index], key) - metricOf(straight[index], key)), 1e-6);
                }
            }
        }
    }

    void whatRanksCannotDoIsRefusedWithTheReason()
    {
        const Terminal terminal;
        terminal.write("events.csv", "source,target,time\n1,2,1\n2,3,2\n1,3,3\n3,1,4\n");
        for (const auto& [words, reason] : std::vector<std::pair<Words, std::string>>{
                 {{"karate", "--task", "bfs", "--variant", "cpu,ranks=2"}, "each level of a search waits"},
                 {{"events.csv", "--variant", "cpu,ranks=2"}, "Each batch of a stream"},
                 {{"karate", "--variant", "pyg,ranks=2"}, "Only our own CPU kernels"},
                 {{"karate", "--variant", "cpu,ranks=35"}, "only 34 nodes"},
                 {{"karate", "--task", "minibatch", "--variant", "cpu,ranks=2,sampler=saint"}, "neighbour-sampled"},
                 {{"karate", "--variant", "cpu,ranks=2", "--hosts", "a,-b"}, "is no host's name"}}) {
            const Outcome outcome = terminal.run(Words{"run"} + words);
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.errors, reason);
        }
    }

    void withoutMpiTheRemedyIsNamed()
    {
        const Terminal terminal;
        fs::copy_file(builtProgram("gnnscope"), terminal.path("gnnscope"));
        const auto run = [&](const Words& words) {
            return runProgram(terminal.path("gnnscope"), words, terminal.path(), terminal.variables);
        };
        const Outcome refused = run({"run", "karate", "--variant", "cpu,ranks=2"});
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.errors, "network/mpi against your MPI");
        VERIFY_CONTAINS(run({"doctor"}).output, "Ranks need MPI");
    }

    void hostsLaunchersAndSlurmGetTheirWords()
    {
        Terminal terminal;
        for (const char* name : {"srun", "mine"}) {
            terminal.provide(name, "echo \"$@\" > words; echo 'no nodes are free' >&2; exit 1");
        }
        const Words run{"run", "karate", "--variant", "cpu,ranks=3", "--hosts", "a, b"};
        VERIFY_CONTAINS(terminal.run(run + Words{"--launcher", "mine \"-x y\" $HOME"}).errors,
                        "started no rank. no nodes are free");
        VERIFY_CONTAINS(contentOf(terminal.path("words")), "-x y $HOME -n 3 -host a,b ");
        terminal.variables["SLURM_JOB_ID"] = "7";
        QCOMPARE(terminal.run(run).status, 1);
        VERIFY_CONTAINS(contentOf(terminal.path("words")), "-n 3 --nodelist a,b ");
        VERIFY_CONTAINS(terminal.run(run + Words{"--launcher", "absent"}).errors, "was not found");
    }

    void aRankThatIsKilledWhileItStartsIsNamed()
    {
        for (const char* report : {"[0]1:Return code = 0, signaled with Killed", "srun: error: a: task 1: Killed"}) {
            Terminal terminal;
            terminal.provide("mine", std::format("echo '{}' >&2; exit 137", report));
            VERIFY_CONTAINS(terminal.run({"run", "karate", "--variant", "cpu,ranks=3", "--launcher", "mine"}).errors,
                            "Rank 1 was killed");
        }
    }

    void aRankThatDiesOrHangsIsNamedAndLeavesNothing()
    {
#ifdef __SANITIZE_ADDRESS__
        // The sanitizer would catch a segmentation fault, and keep the rank alive while it writes its report.
        constexpr int crash = SIGABRT;
#else
        constexpr int crash = SIGSEGV;
#endif
        for (const auto& [rank, signal, cause] :
             {std::tuple(1, SIGKILL, "Rank 1 was killed"), {0, crash, "Rank 0 died"}, {2, SIGSTOP, "Rank 2 hangs"}}) {
            const Terminal terminal;
            const Outcome outcome = afterSignal(terminal, rank, signal, {"--rounds", "100000"});
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.errors, cause);
            QTRY_VERIFY(processesIn(terminal.path()).empty());
        }
    }

    void theOtherVariantsOutliveARank()
    {
        const Terminal terminal;
        const auto runs =
            nlohmann::json::parse(afterSignal(terminal, 1, SIGKILL, {"--variant", "cpu", "--rounds", "700"}).output)
                .at("runs");
        VERIFY_CONTAINS(runs[0].at("failure").get<std::string>(), "Rank 1");
        QCOMPARE(runs[1].at("samples_ms").size(), 700);
    }

    void aCancelledRunLeavesNothing()
    {
        for (const int signal : {SIGTERM, SIGKILL}) {
            const Terminal terminal;
            QCOMPARE(afterSignal(terminal, -1, signal, {"--rounds", "100000"}).status, 128 + signal);
            QTRY_VERIFY(processesIn(terminal.path()).empty());
        }
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::DistributedTest)
#include "distributed_test.moc"
