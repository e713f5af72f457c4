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

    void aSearchRunsAndItsReportHasTheSchemaButAModelIsRefused()
    {
        const Terminal terminal;
        terminal.write("ratings.csv", "user,movie\n1,1\n2,1\n2,8\n");
        VERIFY_CONTAINS(terminal.run({"run", "ratings.csv", "--typed"}).errors, "only a breadth-first search");
        terminal.ask({"run", "ratings.csv", "--typed", "--task", "bfs", "--rounds", "1"});
        QCOMPARE(terminal.run({"report", "-o", "r.md"}).status, 0);
        const std::string report = contentOf(terminal.path("r.md"));
        VERIFY_CONTAINS(report, "user/to/movie");
        VERIFY_CONTAINS(report, "--typed");
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::TypedCommandsTest)
#include "typed_commands_test.moc"
