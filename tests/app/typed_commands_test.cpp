// What the commands do with a typed graph.

#include "tests/support/terminal.h"

namespace gnnscope {

class TypedCommandsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void inspectCountsEachType()
    {
        const Terminal terminal;
        terminal.write("shop.csv", "user,item,relation\n1,1,view\n1,2,buy\n2,2,view\n3,2,view\n");
        const auto found = terminal.ask({"inspect", "shop.csv"});
        QCOMPARE(found.at("nodes"), 5);
        QCOMPARE(found.at("node_types").dump(), R"({"item":2,"user":3})");
        QCOMPARE(found.at("edge_types").dump(), R"({"user/buy/item":1,"user/view/item":3})");
        VERIFY_CONTAINS(terminal.run({"inspect", "shop.csv"}).output, "[user] -- view: 3 edges --> [item]");
        QVERIFY(!terminal.ask({"inspect", "karate"}).contains("node_types"));
    }

    void aSearchRunsAndItsReportHasTheSchema()
    {
        const Terminal terminal;
        terminal.write("ratings.csv", "user,movie\n1,1\n2,1\n2,8\n");
        terminal.ask({"run", "ratings.csv", "--typed", "--task", "bfs", "--rounds", "1"});
        QCOMPARE(terminal.run({"report", "-o", "r.md"}).status, 0);
        const std::string report = contentOf(terminal.path("r.md"));
        VERIFY_CONTAINS(report, "user/to/movie");
        VERIFY_CONTAINS(report, "--typed");
    }

    void triplesTrainRankAndReportByRelation()
    {
        // Whoever is in a group knows all its members, and is a member of its head.
        std::array<std::string, 3> parts;
        for (int pair = 0; pair < 48 * 48; ++pair) {
            const int head = pair / 48;
            const int tail = pair % 48;
            if (head / 8 == tail / 8 && head != tail) {
                parts.at(pair % 11 < 2 ? 1 + (pair % 11) : 0) +=
                    std::format("p{}\t{}\tp{}\n", head, tail % 8 == 0 ? "member_of" : "knows", tail);
            }
        }
        const Terminal terminal;
        terminal.write("kg/train.txt", parts[0]);
        terminal.write("kg/valid.txt", parts[1]);
        terminal.write("kg/test.txt", parts[2]);
        const auto found = terminal.ask({"run", "kg", "--model", "rgcn", "--predict", "links", "--epochs", "60",
                                         "--weight-decay", "0", "--variant", "cpu", "--rounds", "1"});
        // Chance is about 0.1.
        QCOMPARE_GT(found.at("runs").at(0).at("metrics").at("train.test_mrr").at("value").get<double>(), 0.6);
        QCOMPARE(terminal.run({"report", "-o", "r.md", "--group-by", "relation"}).status, 0);
        const std::string report = contentOf(terminal.path("r.md"));
        for (const char* text : {"Ranking of links", "Rows by relation", "Work on nodes", "time is estimated"}) {
            VERIFY_CONTAINS(report, text);
        }
    }

    void badChoicesOfTypesAreNamed()
    {
        const Terminal terminal;
        terminal.write("shop.csv", "user,item,relation\n1,1,view\n1,2,buy\n2,2,view\n3,2,view\n");
        const auto errorWith = [&](std::vector<std::string> words) {
            words.insert(words.begin(), {"run", "shop.csv"});
            return terminal.run(words).errors;
        };
        VERIFY_CONTAINS(errorWith({"--model", "sgc"}), "several hops");
        VERIFY_CONTAINS(errorWith({"--task", "train", "--predict-type", "shop"}), "user");
        VERIFY_CONTAINS(errorWith({"--task", "minibatch", "--predict-type", "item", "--fanouts-of", "sell=3,3"}),
                        "user/buy/item");
        VERIFY_CONTAINS(errorWith({"--predict", "links", "--task", "train", "--decoder", "transe"}), "distmult");
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::TypedCommandsTest)
#include "typed_commands_test.moc"
