#include "engine/graph/completion.h"
#include "engine/graph/generators.h"
#include "engine/graph/node_order.h"
#include "engine/graph/summary.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

namespace gnnscope {
namespace {

Dataset generated(std::string_view text, std::uint64_t seed = 0)
{
    return generate(text, seed).value_or(Dataset());
}

} // namespace

class GraphTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void rowsAreSortedStablyOnAnyNumberOfThreads()
    {
        for (const NodeId nodes : {1, 37, 5000, 3'000'000}) {
            Random random(nodes, "edges");
            EdgeList edges{.nodes = nodes};
            for (int edge = 0; edge < 150'000; ++edge) {
                edges.add(random.below(nodes), edge % 3 == 0 ? nodes / 2 : random.below(nodes));
            }
            edges.numberRows();
            std::vector<EdgeRow> expected = edges.rows;
            std::ranges::stable_sort(expected, {},
                                     [&](EdgeRow row) { return std::pair(edges.targets[row], edges.sources[row]); });
            const EdgeList sorted = edgesOf(buildGraph(edges, 3));
            QVERIFY(sorted.rows == expected);
            QVERIFY(
                std::ranges::equal(sorted.targets, expected, {}, {}, [&](EdgeRow row) { return edges.targets[row]; }));
            QVERIFY(
                std::ranges::equal(sorted.sources, expected, {}, {}, [&](EdgeRow row) { return edges.sources[row]; }));
        }
    }
    void symmetrisingDoesNotDoubleLoops()
    {
        QCOMPARE(textOf(symmetrised(graphOf(2, {{0, 0}, {0, 1}}))), "2 nodes: 0>0 1>0 0>1");
    }

    void symmetrisingAddsOnlyWhatIsMissing()
    {
        QCOMPARE(textOf(symmetrised(graphOf(3, {{0, 1}, {1, 0}, {2, 1}}, {2, 3, 4}))),
                 "3 nodes: 1>0*3 0>1*2 2>1*4 1>2*4");
    }

    void eachNodeGetsOneLoop()
    {
        QCOMPARE(textOf(withSelfLoops(graphOf(2, {{0, 0}, {0, 0}, {0, 1}}, {2, 3, 4}))), "2 nodes: 0>0*3 0>1*4 1>1*1");
    }

    void repeatsAreKeptAndReported()
    {
        const GraphSummary summary = summarise({.graph = graphOf(4, {{0, 2}, {0, 2}, {1, 2}})});
        QCOMPARE(summary.edges, 3);
        QCOMPARE(summary.distinctEdges, 2);
        QCOMPARE(summary.isolatedNodes, 1);
        VERIFY_CONTAINS(summary.warnings.at(0), "1 repeated edge.");
    }

    void reorderingCanBeUndone()
    {
        Random random(1, "graphs");
        for (int trial = 0; trial < 40; ++trial) {
            const Graph graph = buildGraph(awkwardEdges(random, random.below(60)));
            QCOMPARE(textOf(transposed(transposed(graph))), textOf(graph));
            for (const NodeOrder kind : {NodeOrder::Degree, NodeOrder::Rcm, NodeOrder::Shuffle}) {
                const std::vector<NodeId> order = orderNodes(graph, kind, trial);
                QVERIFY(std::ranges::is_permutation(order, orderNodes(graph, NodeOrder::File, 0)));
                QCOMPARE(textOf(reordered(reordered(graph, order), inverted(order))), textOf(graph));
            }
        }
    }

    void rcmRecoversAShuffledPath()
    {
        const Graph path = generated("grid:rows=1,columns=500").graph;
        const Graph shuffled = reordered(path, orderNodes(path, NodeOrder::Shuffle, 0));
        QCOMPARE_GT(meanEdgeSpan(shuffled, orderNodes(shuffled, NodeOrder::File, 0)), 100);
        QCOMPARE(meanEdgeSpan(shuffled, inverted(orderNodes(shuffled, NodeOrder::Rcm, 0))), 1.0);
    }

    void degreeOrderPutsTheMostReadRowFirst()
    {
        QCOMPARE(orderNodes(graphOf(3, {{2, 0}, {2, 1}, {1, 0}}), NodeOrder::Degree, 0), (std::vector{2, 1, 0}));
    }

    void generatorsAreSeededAndClean()
    {
        for (const char* text : {"rmat:scale=9,degree=8", "communities:nodes=1000,size=64", "uniform:nodes=700"}) {
            const GraphSummary summary = summarise(generated(text));
            QVERIFY(summary.symmetric);
            QCOMPARE_GT(summary.edges, 4 * summary.nodes);
            QCOMPARE(summary.distinctEdges, summary.edges);
            QCOMPARE(summary.selfLoops, 0);
            QVERIFY(generated(text, 1).graph == generated(text, 1).graph);
            QVERIFY(generated(text, 1).graph != generated(text, 2).graph);
        }
        QCOMPARE(generated("grid:rows=3,columns=4").graph.edgeCount(), 34);
        QCOMPARE_GT(summarise(generated("rmat:scale=12")).largestInDegree,
                    10 * summarise(generated("uniform:nodes=4096,degree=16")).largestInDegree);
    }

    void theKarateClubIsZacharys()
    {
        const Dataset club = generated("karate");
        QCOMPARE(club.graph.edgeCount(), 2 * 78);
        QCOMPARE(club.graph.inDegree(0), 16);
        QCOMPARE(club.graph.inDegree(33), 17);
        QCOMPARE(std::ranges::count(club.nodeLabels.values, 0), 17);
        QCOMPARE(std::ranges::count(club.nodeLabels.values, 1), 17);
    }

    void badParametersAreNamed()
    {
        VERIFY_CONTAINS(inputErrorOf([] { generate("rmat:scael=3", 0); }), "did you mean 'scale'");
        VERIFY_CONTAINS(inputErrorOf([] { generate("rmat:scale=2.5", 0); }),
                        "scale must be a whole number from 1 to 28");
        VERIFY_CONTAINS(inputErrorOf([] { generate("uniform:degree=nan", 0); }), "degree must be");
        VERIFY_CONTAINS(inputErrorOf([] { generate("grid:rows=100000,columns=100000", 0); }), "at most");
    }

    void missingDataIsSeededAndSaid()
    {
        Dataset dataset = generated("grid:rows=10,columns=10");
        QCOMPARE(summarise(dataset).assumptions.size(), 2);
        completeDataset(dataset, {}, 0);
        QCOMPARE(dataset.features.values.size(), 100 * 64);
        QCOMPARE(dataset.nodeLabels.classes, 16);
    }

    void thePictureHasTargetsDown() { QCOMPARE(pictureOf(graphOf(2, {{0, 1}}), std::vector{0, 1}).shades, "00f0"); }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::GraphTest)
#include "graph_test.moc"
