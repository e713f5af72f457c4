#include "engine/graph/tile_figures.h"
#include "tests/support/problems.h"

#include <numeric>
#include <set>

namespace gnnscope {
namespace {

std::vector<NodeId> inOrder(NodeId nodes)
{
    std::vector<NodeId> order(nodes);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

Run describedBy(const Graph& graph, const std::string& variant)
{
    const Problem problem = problemOf({.graph = graph}, {.text = "model m():\n  return sum(source(x))"});
    Run run;
    prepareProgram(problem, Variant(variant))->describe(run, never);
    return run;
}

/// Row r reads the eight columns r % 4, 32 + r % 4 and so on.
Graph fourKindsOfRows()
{
    EdgeList edges{.nodes = 256};
    for (int edge = 0; edge < 64 * 8; ++edge) {
        edges.add((32 * (edge % 8)) + (edge / 8 % 4), edge / 8);
    }
    return buildGraph(edges);
}

} // namespace

class TilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachStripHasTheFewestTilesThatHoldItsColumns()
    {
        for (int seed = 0; seed < 30; ++seed) {
            Random random(seed, "graph");
            const Graph graph = buildGraph(awkwardEdges(random, random.below(300)));
            const std::vector<NodeId> order = clusterRows(graph);
            QVERIFY(std::ranges::is_permutation(order, inOrder(graph.nodeCount())));
            std::map<int, std::set<NodeId>> columns;
            for (NodeId row = 0; row < graph.nodeCount(); ++row) {
                columns[row / stripRows].insert(graph.sourcesOf(order[row]).begin(), graph.sourcesOf(order[row]).end());
            }
            std::int64_t fewest = 0;
            for (const auto& [strip, own] : columns) {
                fewest += (std::ssize(own) + groupColumns - 1) / groupColumns;
            }
            const Tiles tiles = reshapeIntoTiles(graph, order);
            QCOMPARE(tiles.nonemptyCount(), fewest);
            QCOMPARE(std::ssize(tiles.weights), withoutRepeats(graph).edgeCount());
        }
    }

    void compressionAndFillAreCounted()
    {
        // As it lies, each of four strips touches eight tiles. Condensed it has 32 columns, and clustered eight.
        const Run condensed = describedBy(fourKindsOfRows(), "cpu,tiles,cluster-rows=off");
        QCOMPARE(condensed.metrics.value(metric::tileCompression), 0.5);
        QCOMPARE(condensed.metrics.value(metric::tileFill), 0.25);
        QCOMPARE(condensed.metrics.value(metric::zeroWarps), 0.0);
        for (const char* variant : {"cpu,tiles", "cpu,tiles,reorder=shuffle"}) {
            const Run clustered = describedBy(fourKindsOfRows(), variant);
            QCOMPARE(clustered.metrics.value(metric::tileCompression), 0.875);
            QCOMPARE(clustered.metrics.value(metric::tileFill), 1.0);
            QCOMPARE(clustered.metrics.value(metric::zeroWarps), 0.75);
            QCOMPARE(clustered.tiles.value_or(TileFigures()).before.cells.at(0).first, 0);
            QCOMPARE(clustered.tiles.value_or(TileFigures()).after.cells.size(), 512);
        }
        VERIFY_CONTAINS(describedBy(graphOf(3, {}), "cpu,tiles").metrics.find(metric::tileFill)->reason, "no edges");
    }

    void autoTakesOnlyFullTiles()
    {
        QVERIFY(describedBy(fourKindsOfRows(), "cpu,tiles=auto").notes.empty());
        VERIFY_CONTAINS(describedBy(graphOf(3, {{0, 1}}), "cpu,tiles=auto").notes.at(0), "sums without them");
        VERIFY_CONTAINS(describedBy(fourKindsOfRows(), "cpu,tiles,layout").notes.at(0), "no effect");
    }

    void aScheduleCoversEveryGroupOnceAndBalancingShortensAHub()
    {
        using Groups = std::vector<std::uint8_t>;
        const std::vector<Groups> steps{Groups(3, 2), Groups(), Groups(3, 2), Groups(186, 2)};
        QCOMPARE(scheduleBlocks(steps, 4, false).loads, (std::vector<std::int64_t>{10, 4, 10, 376}));
        // The mean is 100. The hub becomes eight parts of 23 groups, with 50 steps each, and one of two groups.
        const BlockSchedule balanced = scheduleBlocks(steps, 4, true);
        QCOMPARE(balanced.loads, (std::vector<std::int64_t>{110, 110, 108, 104}));
        QCOMPARE(balanced.partialCount(), 9);
        std::set<int> covered;
        for (const PanelPart& part : balanced.parts) {
            QCOMPARE(part.partial != PanelPart::whole, part.panel == 3);
            for (int group = part.firstGroup; group < part.endGroup; ++group) {
                QVERIFY(covered.insert(group).second);
            }
        }
        QCOMPARE(covered.size(), 192);
    }

    void onTheCpuTilesAreExact()
    {
        QVERIFY(!Variant("cpu,tiles").changesResults());
        QVERIFY(Variant("cuda,tiles").changesResults());
        const std::vector<ModelFile> files = everyModel();
        for (int seed = 0; seed < 45; ++seed) {
            const Problem problem = randomProblem(seed, files[seed % files.size()], Task::Train);
            Checker checker(problem, never);
            for (const char* variant : {"cpu,tiles", "cpu-plain,tiles", "cpu,tiles=auto,reorder,simd=sse2"}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TilesTest)
#include "tiles_test.moc"
