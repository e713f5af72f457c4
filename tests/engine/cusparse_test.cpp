// What of the real cuSPARSE runs without a GPU: its descriptors, which read none of the numbers.
#include "engine/graph/merged_repeats.h"
#include "engine/kernels/cuda/sparse_operands.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

namespace gnnscope {
namespace {

bool isAccepted(const Graph& graph)
try {
    constexpr int width = 4;
    const std::vector<std::int32_t> offsets(graph.offsets.begin(), graph.offsets.end());
    const std::vector<float> weights(graph.sources.size(), 1);
    std::vector<float> rows(static_cast<std::size_t>(graph.nodeCount()) * width);
    const cuda::SparseOperands operands({offsets.data(), graph.sources.data(), weights.data(), graph.edgeCount()},
                                        {rows.data(), graph.nodeCount(), width},
                                        {rows.data(), graph.nodeCount(), width});
    return operands.matrix.handle != nullptr;
} catch (const std::runtime_error&) {
    return false;
}

} // namespace

class CusparseTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void moreEntriesThanCellsAreRefusedUntilTheyAreMerged()
    {
        const Graph repeats = buildGraph({.nodes = 2, .sources = {1, 0, 1, 1, 0}, .targets = {0, 0, 0, 1, 0}});
        QVERIFY(!isAccepted(repeats));
        const Graph merged = withRepeatsMerged(repeats);
        QVERIFY(merged == (Graph{.offsets = {0, 2, 3}, .sources = {0, 1, 1}, .weights = {2, 2, 1}}));
        QVERIFY(isAccepted(merged));
    }

    void everyAwkwardGraphIsAccepted()
    {
        for (int seed = 0; seed < 100; ++seed) {
            Random random(seed, "graphs");
            const Graph merged = withRepeatsMerged(buildGraph(awkwardEdges(random, 2 + (seed % 9))));
            QVERIFY(merged.edgeCount() == 0 || isAccepted(merged));
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CusparseTest)
#include "cusparse_test.moc"
