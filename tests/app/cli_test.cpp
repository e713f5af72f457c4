// The built programs, as a user or a script meets them: no display, and no environment activated.
#include "tests/support/terminal.h"

#include <QXmlStreamReader>
#include <nlohmann/json.hpp>

#include <cstring>

namespace gnnscope {
namespace {

using nlohmann::json;

std::vector<float> numbersIn(const std::string& npy)
{
    constexpr std::size_t headerBytes = 128;
    std::vector<float> numbers((npy.size() - headerBytes) / sizeof(float));
    std::memcpy(numbers.data(), &npy[headerBytes], npy.size() - headerBytes);
    return numbers;
}

/// Those of the page's drawings that are well-formed XML and have text.
int drawingsIn(const std::string& page)
{
    int count = 0;
    for (std::size_t start = page.find("<svg"); start != std::string::npos; start = page.find("<svg", start + 1)) {
        const std::string svg = page.substr(start, page.find("</svg>", start) + 6 - start);
        QXmlStreamReader reader(QByteArray::fromStdString(svg));
        while (!reader.atEnd()) {
            reader.readNext();
        }
        count += !reader.hasError() && svg.find("<text") != std::string::npos ? 1 : 0;
    }
    return count;
}

} // namespace

class CliTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void inspectCountsWhatTheFileHas()
    {
        const Terminal terminal;
        terminal.write("g.txt", "0 0\n0 1\n0 1\n");
        const json graph = terminal.ask({"inspect", "g.txt", "--undirected"});
        for (const auto& [key, count] : std::map<std::string, int>{{"nodes", 2},
                                                                   {"distinct_edges", 3},
                                                                   {"self_loops", 1},
                                                                   {"features", 0},
                                                                   {"classes", 0},
                                                                   {"events", 0}}) {
            QCOMPARE(graph.at(key).get<int>(), count);
        }
        QCOMPARE(graph.at("warnings").size(), 1);
        QCOMPARE(terminal.ask({"inspect", "g.txt", "--features", "5"}).at("features").get<int>(), 5);
    }

    void aClosedPipeLosesNoComparison()
    {
        const Terminal terminal;
        runProgram("/bin/sh", {"-c", R"("$0" run karate --rounds 1 | true)", builtProgram("gnnscope")}, terminal.path(),
                   terminal.variables);
        QCOMPARE(terminal.ask({"run", "karate", "--rounds", "1"}).at("comparison").get<int>(), 2);
    }

    void runPrintsTheContractsKeysAndStoresThem()
    {
        const Terminal terminal;
        const json result = terminal.ask({"run", "karate", "--rounds", "3"});
        QCOMPARE(result.at("comparison").get<int>(), 1);
        QVERIFY(result.at("findings").is_array());
        QCOMPARE(result.at("runs").at(0).at("variant").get<std::string>(), "torch-scatter");
        QVERIFY(result["runs"][0].at("metrics").at("cache.l1.hit_rate").at("value").is_null());

        const json& run = result["runs"].at(1);
        QCOMPARE(run.at("variant").get<std::string>(), "cpu");
        QVERIFY(run.at("median_ms").is_number() && run.at("prepare_ms").is_number() &&
                run.at("peak_bytes").is_number_integer());
        QVERIFY(run.at("check").at("passed").get<bool>() && run["check"].at("max_error").is_number());
        QVERIFY(run.at("speedup").at("median").is_number() && run["speedup"].at("low").is_null() &&
                run["speedup"].at("high").is_null());
        QCOMPARE(run["speedup"].at("verdict").get<std::string>(), "inconclusive");
        QCOMPARE(run.at("metrics").at("cache.l1.hit_rate").at("source").get<std::string>(), "simulated");

        const json listed = terminal.ask({"list", "runs"}).at("runs").at(1);
        for (const char* key : {"id", "median_ms", "speedup", "check", "metrics"}) {
            QCOMPARE(listed.at(key).dump(), run.at(key).dump());
        }
    }

    void listsNameWhatThereIs()
    {
        const Terminal terminal;
        for (const auto& [subject, name] : {std::pair("optimizations", "simd"), std::pair("models", "apan"),
                                            std::pair("backends", "cpu"), std::pair("datasets", "karate")}) {
            QCOMPARE(terminal.ask({"list", subject}).at(subject).at(0).at("name").get<std::string>(), name);
        }
        QCOMPARE(terminal.ask({"list", "runs"}).dump(), R"({"runs":[]})");
    }

    void theSavedOutputIsInTheFilesOrder()
    {
        const Terminal terminal;
        terminal.write("g/g.content", "c 1 X\na 10 X\nb 100 Y\n");
        terminal.write("g/g.cites", "c a\nc b\na b\n");
        terminal.write("m.gnn", "model m():\n    return sum(source(x))\n");
        const Outcome outcome = terminal.run({"run", "g", "--model", "m.gnn", "--variant", "cpu,reorder=degree",
                                              "--rounds", "1", "--save-output", "o.npy"});
        VERIFY_CONTAINS(outcome.output + outcome.errors, "passed");
        VERIFY_CONTAINS(contentOf(terminal.path("o.npy")), "'shape': (3, 1)");
        QCOMPARE(numbersIn(contentOf(terminal.path("o.npy"))), (std::vector<float>{110, 100, 0}));
    }

    void badInputExitsTwoAndLeavesNothing()
    {
        const Terminal terminal;
        terminal.write("g.txt", "0 1\n1 2\n2\n");
        const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
            {{"run", "g.txt"}, "g.txt: line 3: "},
            {{"inspect", "g.txt", "--format", "metsi"}, "did you mean 'metis'"},
            {{"inspect", "karate", "--labels", "y.csv"}, "y.csv: no such file"},
            {{"run", "uniform:nodes=300000", "--set", "hidden=1000000"}, "is free. Make it narrower"},
            {{"run", "karate", "--variant", "cpu,fuze"}, "did you mean 'fuse'"},
            {{"run", "karate", "--set", "hidden"}, "NAME=NUMBER"},
            {{"run", "karate", "--rounds", "0"}, "--rounds"},
            {{"run", "karate", "--workspace", "g.txt"}, "not a gnnscope workspace"},
            {{"run", "karate", "--save-output", "g.txt"}, "must end in .npy"},
            {{"report", "-o", "r.html"}, "cannot be opened as a workspace"},
            {{"inpsect"}, "did you mean 'inspect'"}};
        for (const auto& [arguments, cause] : cases) {
            const Outcome outcome = terminal.run(arguments);
            VERIFY_CONTAINS(outcome.errors, cause);
            QCOMPARE(outcome.status, 2);
            QCOMPARE(outcome.output, "");
        }
        QCOMPARE(contentOf(terminal.path("g.txt")), "0 1\n1 2\n2\n");
        QVERIFY(!std::filesystem::exists(terminal.path(".local/share/gnnscope/default.gnnscope")));
    }

    void aMissingFrameworkNamesTheCommandThatInstallsIt()
    {
        const Outcome outcome = Terminal().run(
            {"run", "karate", "--variant", "cpu", "--variant", "dgl", "--python", "/no/python", "--rounds", "1"});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, "scripts/frameworks dgl");
    }

    void runsTravelAsTracesAndInWorkspaces()
    {
        const Terminal terminal;
        terminal.ask({"run", "karate", "--rounds", "1", "--workspace", "a.gnnscope"});
        QCOMPARE(terminal.ask({"import", "a.gnnscope"}).at("runs").size(), 2);
        QCOMPARE(terminal.ask({"import", "a.gnnscope"}).at("runs").size(), 0);
        QCOMPARE(terminal.run({"export", "2", "-o", "t.json"}).status, 0);
        const json runs = terminal.ask({"import", "t.json", "t.json"}).at("runs");
        QCOMPARE(runs.size(), 2);
        VERIFY_CONTAINS(runs[1].at("operators").dump(), "layer 2 · aggregate");
        QVERIFY(runs[1].at("speedup").is_null());
        QCOMPARE(terminal.run({"report", "-o", "r.html"}).status, 0);
        VERIFY_CONTAINS(contentOf(terminal.path("r.html")), "unpaired");
    }

    void aTraceShowsItsStepsModulesAndFindings()
    {
        const Terminal terminal;
        const auto span = [](const char* category, const char* name, int length) {
            return json{{"ph", "X"}, {"cat", category}, {"name", name}, {"ts", 0}, {"dur", length}};
        };
        terminal.write("t.json", json::array({span("user_annotation", "ProfilerStep#3", 10'000),
                                              span("python_function", "nn.Module: <b>Drop_0", 6000),
                                              span("cpu_op", "aten::dropout", 6000)})
                                     .dump());
        const json run = terminal.ask({"import", "t.json"}).at("runs").at(0);
        QCOMPARE(run.at("steps").at(0).at("phases").at("forward").at("host_ms").get<double>(), 6);
        QCOMPARE(run.at("modules").at(0).at("name").get<std::string>(), "<b>Drop_0");
        const json finding = run.at("findings").at(0);
        QCOMPARE(finding.at("rule").get<std::string>(), "dropout-masks");
        QCOMPARE_LT(finding.at("predicted_low").get<double>(), finding.at("predicted_speedup").get<double>());
        QCOMPARE_LT(finding.at("predicted_high").get<double>(), 2.5);
        const std::string text = terminal.run({"import", "t.json"}).output;
        QCOMPARE(terminal.run({"report", "-o", "r.html"}).status, 0);
        for (const char* part : {"Steps, by phase", "step 3", "Drop_0", "Dropout takes 60"}) {
            VERIFY_CONTAINS(text, part);
            VERIFY_CONTAINS(contentOf(terminal.path("r.html")), part);
        }
        QVERIFY(contentOf(terminal.path("r.html")).find("<b>Drop_0") == std::string::npos);
    }

    void aFailedCheckExitsOne()
    {
        const Terminal terminal;
        terminal.write("g.txt", "0 1 1e30\n1 0 1e30\n");
        terminal.write("m.gnn", "model m():\n  return sum(edge_weight * source(sum(edge_weight * source(x))))");
        const Outcome outcome =
            terminal.run({"run", "g.txt", "--model", "m.gnn", "--rounds", "1", "--report", "r.html"});
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, "not finite");
        VERIFY_CONTAINS(contentOf(terminal.path("r.html")), "FAILED");
    }

    void aReportStandsAloneAndKeepsTextAsText()
    {
        const Terminal terminal;
        const std::string name = "<img src=x> & 'it' $(touch hit).txt";
        terminal.write(name, "0 1\n1 2\n");
        const json first = terminal.ask({"run", name, "--rounds", "6", "--set", "hidden=8"});
        QCOMPARE(terminal.run({"report", "-o", "r.html"}).status, 0);
        const std::string page = contentOf(terminal.path("r.html"));
        QCOMPARE_GE(drawingsIn(page), 9);
        for (const char* part : {"Speed-up over A", "Where the time goes", "Misses against cache size",
                                 "6 interleaved rounds", "gnnscope run ~/'", "&lt;img src=x&gt; &amp;"}) {
            VERIFY_CONTAINS(page, part);
        }
        for (const char* part : {"<img", "<script", "<link", "href=\"http"}) {
            QCOMPARE(page.find(part), std::string::npos);
        }

        const std::string command = first.at("command");
        const Outcome again = runProgram("/bin/sh", {"-c", command + " --json"}, terminal.path(),
                                         {{"HOME", terminal.path()}, {"PATH", builtProgram("")}});
        QCOMPARE(json::parse(again.output).at("command").get<std::string>(), command);
        QCOMPARE(again.errors, "");
    }

    void withoutADisplayTheExampleRunsAndIsReported()
    {
        const Terminal terminal;
        const Outcome outcome = terminal.run({});
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.output, "cpu,reorder=community");
        QCOMPARE_GE(drawingsIn(contentOf(terminal.path("gnnscope-report.html"))), 9);
    }

    void eachProgramLinksOnlyItsOwnLibraries()
    {
        // Asks the dynamic loader for its list, as ldd does.
        const auto librariesOf = [](const char* name) {
            return runProgram(builtProgram(name), {}, "/", {{"LD_TRACE_LOADED_OBJECTS", "1"}}).output;
        };
        VERIFY_CONTAINS(librariesOf("gnnscope"), "libtorch");
        VERIFY_CONTAINS(librariesOf("gnnscope-ui"), "libQt6");
        QCOMPARE(librariesOf("gnnscope").find("libQt6"), std::string::npos);
        QCOMPARE(librariesOf("gnnscope-ui").find("libtorch"), std::string::npos);
    }

    void aFlagOrDataThatPlaysNoPartGetsANote()
    {
        const Terminal terminal;
        terminal.write("g.csv", "source,target,weight\n0,1,2\n1,2,3\n");
        terminal.write("e.csv", "0.5,1\n0.25,2\n");
        const std::string notes =
            terminal
                .ask({"run", "g.csv", "--edge-features", "e.csv", "--model", "sage", "--rounds", "1", "--batch-size",
                      "8", "--fanouts", "15,10", "--lr", "0.1", "--partition", "metis"})
                .at("notes")
                .dump();
        for (const char* part :
             {"--batch-size has no effect", "--fanouts has no effect", "--learning-rate has no effect",
              "--partition has no effect", "2 features (edge_attr), which the model sage never reads",
              "weights, which the model sage never reads"}) {
            VERIFY_CONTAINS(notes, part);
        }
        const std::string fitting =
            terminal.ask({"run", "karate", "--task", "minibatch", "--batch-size", "8", "--lr", "0.1", "--rounds", "1"})
                .at("notes")
                .dump();
        QCOMPARE(fitting.find("no effect"), std::string::npos);
    }

    void aLeadFromSparseFeaturesAndFlopsByConventionAreMarked()
    {
        const Terminal terminal;
        terminal.write("m.gnn", "model m():\n return layer_norm(linear(x, 4, bias = false))");
        const json result = terminal.ask({"run", "karate", "--model", "m.gnn", "--rounds", "1", "--variant",
                                          "torch-sparse", "--variant", "cpu,sparse-features=always"});
        VERIFY_CONTAINS(result.at("notes").dump(), "stores only those, which torch-sparse cannot");
        const json& operators = result["runs"][0]["operators"];
        QCOMPARE(operators[0]["metrics"]["work.flops"]["source"], "counted");
        QCOMPARE(operators[1]["metrics"]["work.flops"]["source"], "estimated");
        QCOMPARE(operators[1]["metrics"]["work.conventional_flops"]["value"], 34 * 4 * 6);
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::CliTest)
#include "cli_test.moc"
