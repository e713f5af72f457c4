// Variants that have a label, a model or settings of their own.

#include "tests/support/terminal.h"

namespace gnnscope {

class OtherModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachRunsAndIsCheckedAsItWouldBeAlone()
    {
        const Terminal terminal;
        terminal.write("own.gnn",
                       "model own(hidden = 4):\n    return linear(relu(linear(mean(source(x)), hidden)), classes)\n");
        const std::vector<std::string> common{"run", "karate", "--rounds", "1", "--epochs", "3"};
        const auto ask = [&](std::vector<std::string> flags) {
            flags.insert(flags.begin(), common.begin(), common.end());
            return terminal.ask(flags);
        };
        const auto together = ask({"--set", "hidden=8", "--variant", "cpu,model=gcn", "--variant",
                                   "cpu,model=sage,label=\"SAGE, 8 wide\"", "--variant", "torch-sparse,set.layers=3",
                                   "--variant", "cpu,model=own.gnn", "--save-output", "together.npy"});
        const std::vector<std::vector<std::string>> alone{
            {"--variant", "cpu"},
            {"--variant", "cpu", "--model", "sage"},
            {"--variant", "torch-sparse", "--set", "layers=3"},
            {"--variant", "cpu", "--model", "own.gnn", "--save-output", "alone.npy"}};
        for (std::size_t index = 0; index < alone.size(); ++index) {
            std::vector<std::string> flags = alone[index];
            flags.insert(flags.end(), {"--set", "hidden=8"});
            const auto expected = ask(flags).at("runs").at(0).at("metrics");
            const auto& run = together.at("runs").at(index);
            QVERIFY(run.at("check").at("passed").get<bool>());
            QCOMPARE(run.contains("other_model"), index > 0);
            for (const char* key : {"work.flops", "train.first_loss", "train.final_loss"}) {
                QCOMPARE(run.at("metrics").at(key).at("value").get<float>(), expected.at(key).at("value").get<float>());
            }
        }
        QCOMPARE(contentOf(terminal.path("together.npy")), contentOf(terminal.path("alone.npy")));
        QCOMPARE(together.at("runs").at(1).at("name").get<std::string>(), "SAGE, 8 wide");
        QCOMPARE(together.at("runs").at(3).at("name").get<std::string>(), "cpu,model=own.gnn");
        VERIFY_CONTAINS(together.at("notes").dump(), "SAGE, 8 wide runs another model, sage (hidden 8, layers 2)");
    }

    void aStudyKeepsItsVariantsModel()
    {
        const auto result =
            Terminal().ask({"run", "karate", "--ablate", "--rounds", "1", "--variant", "cpu,model=sage,label=Mine"});
        for (const auto& step : result.at("ablation")) {
            QVERIFY(step.at("variant").get<std::string>().ends_with(",model=sage"));
        }
    }

    void whatCannotBeComparedIsRefused()
    {
        const Terminal terminal;
        for (const auto& [variant, message] :
             std::vector<std::pair<std::string, std::string>>{{"cpu,model=gnc", "gcn"},
                                                              {"cpu,set.hiden=3", "variant 'cpu,set.hiden=3': "},
                                                              {"cpu,set.hidden=wide", "expected set.NAME=NUMBER"},
                                                              {"cpu,label", "label needs a value"},
                                                              {"cpu,label=a,label=b", "label is given twice"},
                                                              {"cpu,label=\"a", "not closed"},
                                                              {"cpu,label=" + std::string(61, 'a'), "at most 60"},
                                                              {"cpu,model=tgat", "temporal model and a static one"}}) {
            const Outcome outcome = terminal.run({"run", "stream", "--model", "gcn", "--variant", variant});
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.errors, message);
        }
        VERIFY_CONTAINS(terminal.run({"run", "karate", "--task", "bfs", "--variant", "cpu,model=sage"}).errors,
                        "a search runs no model");
    }

    void aFileCannotRunPythonThroughAVariant()
    {
        const Terminal terminal;
        terminal.write("net.py", "open('ran', 'w')\n");
        const std::string variants = "variants = [\"cpu,model=net.py:Net\"]\n";
        terminal.write("sweep.toml", "graphs = [\"karate\"]\n" + variants);
        terminal.write("lesson.toml", "title = \"T\"\n[[step]]\ngraph = \"karate\"\n" + variants);
        VERIFY_CONTAINS(terminal.run({"sweep", "sweep.toml"}).errors, "--allow-python");
        VERIFY_CONTAINS(terminal.run({"lesson", "lesson.toml"}).errors, "a lesson runs no Python");
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::OtherModelsTest)
#include "other_models_test.moc"
