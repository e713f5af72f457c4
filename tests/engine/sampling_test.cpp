#include "engine/sampling/feature_cache.h"
#include "engine/sampling/mapped_features.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

#include <numeric>
#include <set>

namespace gnnscope {
namespace {

const Cancellation never;

SamplerSettings everyOtherNode(const Graph& graph, int batchSize, std::vector<int> fanouts)
{
    SamplerSettings settings{.batchSize = batchSize, .fanouts = std::move(fanouts)};
    for (NodeId node = 0; node < graph.nodeCount(); node += 2) {
        settings.trainingNodes.push_back(node);
    }
    return settings;
}

std::vector<Batch> epochOf(const Sampler& sampler, std::uint64_t seed, int threads = 1, bool ahead = false)
{
    BatchStream stream(sampler, seed, threads, ahead);
    std::vector<Batch> batches(sampler.batchCount());
    std::ranges::generate(batches, [&] { return stream.next(); });
    return batches;
}

/// Whether its nodes are distinct, and each of its edges is a different one of the graph's, the same way round.
bool isPartOf(const Batch& batch, const Graph& graph)
{
    for (std::size_t place = 0; place + 1 < batch.offsets.size(); ++place) {
        const NodeId target = batch.nodes[place];
        for (EdgeIndex edge = batch.offsets[place]; edge < batch.offsets[place + 1]; ++edge) {
            const EdgeIndex own = batch.edges[edge];
            if (own < graph.offsets[target] || own >= graph.offsets[target + 1] ||
                graph.sources[own] != batch.nodes[batch.sources[edge]]) {
                return false;
            }
        }
    }
    return std::set(batch.nodes.begin(), batch.nodes.end()).size() == batch.nodes.size() &&
           std::set(batch.edges.begin(), batch.edges.end()).size() == batch.edges.size();
}

/// Carries out the cache's moves on the nodes' own ids. Negative if a batch did not get its rows.
int hitsOf(FeatureCache cache, NodeId capacity, const Trace& trace)
{
    std::vector<NodeId> slots(capacity, -1);
    int hits = 0;
    for (const std::vector<NodeId>& batch : trace) {
        const FeatureCache::Service service = cache.serve(batch);
        std::vector<NodeId> rows(batch.size(), -1);
        for (std::size_t move = 0; move < service.hits.to.size(); ++move, ++hits) {
            rows.at(service.hits.to[move]) = slots.at(service.hits.from[move]);
        }
        for (std::size_t move = 0; move < service.misses.to.size(); ++move) {
            rows.at(service.misses.to[move]) = service.misses.from[move];
        }
        for (std::size_t move = 0; move < service.fills.to.size(); ++move) {
            slots.at(service.fills.to[move]) = rows.at(service.fills.from[move]);
        }
        if (rows != batch) {
            return -1;
        }
    }
    return hits;
}

/// Tries every choice of rows to keep. Sets of nodes are bits.
int mostPossibleHits(std::span<const std::vector<NodeId>> trace, int capacity, unsigned held = 0)
{
    if (trace.empty()) {
        return 0;
    }
    unsigned wanted = 0;
    std::ranges::for_each(trace.front(), [&](NodeId node) { wanted |= 1U << node; });
    int best = 0;
    const unsigned atHand = held | wanted;
    for (unsigned kept = atHand; kept != 0; kept = (kept - 1) & atHand) {
        if (std::popcount(kept) == std::min(capacity, std::popcount(atHand))) {
            best = std::max(best, mostPossibleHits(trace.subspan(1), capacity, kept));
        }
    }
    return std::popcount(held & wanted) + best;
}

} // namespace

class SamplingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyBatchIsPartOfTheGraphAndTheSameOnAnyThreads()
    {
        for (int seed = 0; seed < 40; ++seed) {
            Random random(seed, "graph");
            const Graph graph = buildGraph(awkwardEdges(random, 1 + random.below(300)));
            const SamplerSettings settings = everyOtherNode(graph, 1 + random.below(40), {3, 2});
            const auto sampler = makeSampler(static_cast<SamplerKind>(seed % 4), graph, settings);
            const std::vector<Batch> batches = epochOf(*sampler, seed);
            std::set<NodeId> trained;
            for (const Batch& batch : batches) {
                QVERIFY(isPartOf(batch, graph));
                trained.insert(batch.nodes.begin(), batch.nodes.begin() + batch.nodesWithin.front());
            }
            QVERIFY(std::ranges::includes(trained, settings.trainingNodes));
            for (const bool ahead : {false, true}) {
                QVERIFY(
                    std::ranges::equal(batches, epochOf(*sampler, seed, 3, ahead), {}, &Batch::edges, &Batch::edges));
            }
        }
    }

    void eachHopTakesItsFanOutAndEachSeedComesOnce()
    {
        Random random(5, "graph");
        const Graph graph = buildGraph(awkwardEdges(random, 400));
        const SamplerSettings settings = everyOtherNode(graph, 32, {4, 2});
        std::vector<NodeId> seeds;
        for (const Batch& batch : epochOf(*makeSampler(SamplerKind::Neighbour, graph, settings), 0)) {
            seeds.insert(seeds.end(), batch.nodes.begin(), batch.nodes.begin() + batch.nodesWithin[0]);
            QCOMPARE(std::ssize(batch.offsets), batch.nodesWithin[1] + 1);
            for (NodeId place = 0; place < batch.nodesWithin[1]; ++place) {
                QCOMPARE(batch.offsets[place + 1] - batch.offsets[place],
                         std::min<EdgeIndex>(graph.inDegree(batch.nodes[place]), place < batch.nodesWithin[0] ? 4 : 2));
            }
        }
        QCOMPARE_NE(seeds, settings.trainingNodes);
        QVERIFY(std::ranges::is_permutation(seeds, settings.trainingNodes));
    }

    void everyNeighbourIsAsLikelyAsAnotherAndSumsAreUnbiased()
    {
        constexpr int epochs = 5000;
        const Graph star = graphOf(6, {{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}});
        const auto sampler = makeSampler(SamplerKind::Neighbour, star, {.trainingNodes = {0}, .fanouts = {2}});
        std::vector<double> weights(5);
        for (int seed = 0; seed < epochs; ++seed) {
            const Batch batch = epochOf(*sampler, seed).front();
            for (std::size_t edge = 0; edge < batch.edges.size(); ++edge) {
                weights[batch.edges[edge]] += batch.multiplicities[edge] / epochs;
            }
        }
        QVERIFY(std::ranges::all_of(weights, [](double weight) { return std::abs(weight - 1) < 0.06; }));
    }

    void saintsWeightsUndoItsPreferenceForHubs()
    {
        constexpr int epochs = 200;
        EdgeList edges{.nodes = 200};
        for (NodeId node = 1; node < edges.nodes; ++node) {
            edges.add(0, node);
            edges.add(node - 1, node);
        }
        const Graph graph = buildGraph(edges);
        const auto sampler = makeSampler(SamplerKind::Saint, graph, everyOtherNode(graph, 10, {1, 1}));
        double ofHub = 0;
        double ofAll = 0;
        for (int seed = 0; seed < epochs; ++seed) {
            for (const Batch& batch : epochOf(*sampler, seed)) {
                for (std::size_t place = 0; place < batch.nodes.size(); ++place) {
                    const double weight =
                        batch.lossWeights[place] / static_cast<double>(epochs * sampler->batchCount());
                    ofHub += batch.nodes[place] == 0 ? weight : 0;
                    ofAll += batch.nodes[place] % 2 == 0 ? weight : 0;
                }
            }
        }
        // The hub is in every batch and most nodes in one of ten, yet each is a hundredth of the loss.
        QCOMPARE_LT(std::abs(ofHub - 0.01), 0.001);
        QCOMPARE_LT(std::abs(ofAll - 1), 0.05);
    }

    void policiesHaveKnownHitsOnASmallTrace()
    {
        const Trace trace{{0}, {1}, {2}, {0}, {1}, {2}, {0}, {1}, {2}};
        QCOMPARE(hitsOf({CachePolicy::Lru, 3, 2, {}, {}}, 2, trace), 0);
        QCOMPARE(hitsOf({CachePolicy::Lru, 3, 3, {}, {}}, 3, trace), 6);
        // A pinned row still misses once.
        QCOMPARE(hitsOf({CachePolicy::Degree, 3, 1, std::array{2, 0, 1}, {}}, 1, trace), 2);
    }

    void beladyIsTheBestPossible()
    {
        for (int seed = 0; seed < 60; ++seed) {
            Random random(seed, "trace");
            Trace trace(6);
            for (std::vector<NodeId>& batch : trace) {
                batch = random.permutation(6);
                batch.resize(1 + random.below(3));
            }
            const int capacity = 1 + random.below(3);
            QCOMPARE(hitsOf({CachePolicy::Belady, 6, capacity, {}, trace}, capacity, trace),
                     mostPossibleHits(trace, capacity));
        }
    }

    void everyPolicyServesTheRightRowsAndNoneBeatsItsBound()
    {
        for (int seed = 0; seed < 20; ++seed) {
            Random random(seed, "graph");
            const Graph graph = buildGraph(awkwardEdges(random, 50 + random.below(500)));
            const auto sampler = makeSampler(SamplerKind::Neighbour, graph, everyOtherNode(graph, 8, {3, 2}));
            const Trace epoch = traceOf(*sampler, 0, 2);
            const Trace trial = traceOf(*sampler, 1, 2);
            const NodeId capacity = random.below(graph.nodeCount() + 1);
            const auto hits = [&](CachePolicy policy) {
                return hitsOf({policy, graph.nodeCount(), capacity,
                               rankNodes(policy, graph, looksAhead(policy) ? epoch : trial, seed), epoch},
                              capacity, epoch);
            };
            for (const CachePolicy fixed : {CachePolicy::Random, CachePolicy::Degree, CachePolicy::Presample}) {
                QCOMPARE_GE(hits(fixed), 0);
                QCOMPARE_LE(hits(fixed), hits(CachePolicy::BestStatic));
            }
            QCOMPARE_GE(hits(CachePolicy::Lru), 0);
            QCOMPARE_LE(std::max(hits(CachePolicy::Lru), hits(CachePolicy::BestStatic)), hits(CachePolicy::Belady));

            const std::vector<PolicyCurve> curves = replayPolicies(graph, epoch, trial, seed, 2, never);
            QCOMPARE(curves.size(), 6);
            for (const PolicyCurve& curve : curves) {
                QVERIFY(std::ranges::is_sorted(curve.points, {}, &std::pair<double, double>::second));
                QCOMPARE(curve.points.back(), curves.back().points.back());
            }
        }
    }

    void theFeaturesOwnFileIsMappedOnlyIfItHoldsTheSameRows()
    {
        const Sandbox sandbox;
        const FloatTable features{2, {1, 2, 3, 4}};
        const std::string rows(reinterpret_cast<const char*>(features.values.data()), 16);
        for (const auto& [file, own] :
             {std::pair(sandbox.write("a.npy", "head" + rows), true),
              std::pair(sandbox.write("b.npy", rows + "tail"), false), std::pair(std::string(), false)}) {
            const MappedFeatures mapped(features, file);
            QCOMPARE(mapped.isOwnFile(), own);
            mapped.release();
            QVERIFY(std::ranges::equal(std::span(mapped.rows(), 4), features.values));
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::SamplingTest)
#include "sampling_test.moc"
