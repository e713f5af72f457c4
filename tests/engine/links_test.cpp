// What a model may see of the links that it is tested on, how they are sampled, and how they are ranked.
#include "engine/plan/links.h"
#include "engine/workloads/links/ranking.h"
#include "engine/workloads/minibatch/problem_samplers.h"
#include "tests/support/typed_problems.h"

#include <set>

namespace gnnscope {
namespace {

using Link = std::pair<NodeId, NodeId>;

std::set<Link> heldOutInBothDirections(const Objective& objective)
{
    std::set<Link> links;
    for (const Pairs* pairs : {&objective.validationPairs, &objective.testPairs}) {
        for (std::int64_t pair = 0; pair < pairs->linkedCount(); ++pair) {
            links.insert({{pairs->firsts[pair], pairs->seconds[pair]}, {pairs->seconds[pair], pairs->firsts[pair]}});
        }
    }
    return links;
}

/// Users and items, where each rating is there in both directions, as ToUndirected leaves it.
Dataset ratings(int seed, bool withTimes)
{
    constexpr NodeId users = 60;
    constexpr NodeId items = 50;
    constexpr int count = 700;
    Random random(seed, "ratings");
    Dataset dataset;
    dataset.types.ofNodes = {{.name = "user", .count = users}, {.name = "item", .first = users, .count = items}};
    dataset.types.ofEdges = {{0, "rates", 1}, {1, "rev_rates", 0}};
    EdgeList edges{.nodes = users + items};
    for (int edge = 0; edge < count; ++edge) {
        edges.add(random.below(users), users + random.below(items));
        if (withTimes) {
            dataset.types.ofEdges[0].times.push_back({random.below(200)});
        }
    }
    for (int edge = 0; edge < count; ++edge) {
        edges.add(edges.targets[edge], edges.sources[edge]);
    }
    dataset.types.ofEdges[1].times = dataset.types.ofEdges[0].times;
    dataset.types.ofRows.resize(count, 0);
    dataset.types.ofRows.resize(edges.count(), 1);
    edges.numberRows();
    dataset.graph = buildGraph(edges);
    return dataset;
}

Workload linksOf(int seed, const std::string& task)
{
    return {.task = task,
            .seed = static_cast<std::uint64_t>(seed),
            .predict = "links",
            .predictType = "rates",
            .batchSize = 16,
            .fanouts = {4, 3}};
}

Problem plainLinks(int seed, const std::string& task)
{
    Workload workload = linksOf(seed, task);
    workload.predictType.clear();
    return problemOf(generate("communities:nodes=300,size=20,degree=6", seed).value_or(Dataset()), openModel("sage"),
                     workload, {.features = 4});
}

template <typename Visit>
void forEachBatch(const Problem& problem, const Visit& visit)
{
    const std::unique_ptr<Sampler> sampler = samplerFor(problem, SamplerKind{});
    const Sampler::Epoch epoch = sampler->shuffled(1);
    Places places(problem.dataset->graph.nodeCount(), -1);
    for (int index = 0; index < sampler->batchCount(); ++index) {
        visit(sampler->sample(epoch, index, places));
    }
}

template <typename Visit>
void forEachEdge(const Batch& batch, const Visit& visit)
{
    for (NodeId target = 0; target + 1 < std::ssize(batch.offsets); ++target) {
        for (EdgeIndex edge = batch.offsets[target]; edge < batch.offsets[target + 1]; ++edge) {
            visit(edge, batch.sources[edge], target);
        }
    }
}

} // namespace

class LinksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noHeldOutLinkNorItsReverseReachesTheModel()
    {
        for (int seed = 0; seed < 18; ++seed) {
            Workload workload = linksOf(seed, "minibatch");
            workload.inverseRelations = seed % 2 == 0;
            const Problem problem = seed % 3 == 0 ? plainLinks(seed, "minibatch")
                                                  : typedProblem(ratings(seed, seed % 3 == 1), "sage", workload);
            const std::set<Link> hidden = heldOutInBothDirections(problem.objective);
            QCOMPARE_GT(hidden.size(), 50);
            for (const auto& [source, target] : hidden) {
                QVERIFY(!std::ranges::binary_search(problem.dataset->graph.sourcesOf(target), source));
            }
            int seen = 0;
            int leaks = 0;
            forEachBatch(problem, [&](const Batch& batch) {
                const auto note = [&](NodeId first, NodeId second) {
                    ++seen;
                    leaks += static_cast<int>(hidden.contains({batch.nodes[first], batch.nodes[second]}));
                };
                forEachEdge(batch, [&](EdgeIndex, NodeId source, NodeId target) { note(source, target); });
                for (std::int64_t pair = 0; pair < batch.pairs.linkedCount(); ++pair) {
                    note(batch.pairs.firsts[pair], batch.pairs.seconds[pair]);
                }
            });
            QCOMPARE_GT(seen, 1000);
            QCOMPARE(leaks, 0);
        }
    }

    void eachRelationKeepsToItsOwnFanOut()
    {
        Workload workload = linksOf(0, "minibatch");
        workload.fanoutsOf = {{"rev_rates", {1, 1}}};
        const Problem problem = typedProblem(ratings(0, false), "sage", workload);
        std::array<int, 2> most{};
        forEachBatch(problem, [&](const Batch& batch) {
            std::map<Link, int> counts;
            forEachEdge(batch, [&](EdgeIndex edge, NodeId, NodeId target) {
                int& ofRelation = most.at(batch.relations[edge]);
                ofRelation = std::max(ofRelation, ++counts[{target, batch.relations[edge]}]);
            });
        });
        QCOMPARE(most, (std::array{4, 1}));
    }

    void aBatchOfOneLinkSeesOnlyEarlierEdges()
    {
        Workload workload = linksOf(1, "minibatch");
        workload.batchSize = 1;
        const Problem problem = typedProblem(ratings(1, true), "sage", workload);
        const Dataset& dataset = *problem.dataset;
        int seen = 0;
        int fromTheFuture = 0;
        forEachBatch(problem, [&](const Batch& batch) {
            forEachEdge(batch, [&](EdgeIndex edge, NodeId, NodeId) {
                ++seen;
                fromTheFuture += static_cast<int>(dataset.edgeTimes()[dataset.graph.rows[batch.edges[edge]]] >=
                                                  batch.pairs.times.front());
            });
        });
        QCOMPARE_GT(seen, 1000);
        QCOMPARE(fromTheFuture, 0);
    }

    void aConstantModelRanksAtChance()
    {
        for (int seed = 0; seed < 6; ++seed) {
            Workload workload = linksOf(seed, "train");
            workload.decoder = std::array{"dot", "distmult", "mlp"}.at(seed % 3);
            const Problem problem = typedProblem(ratings(seed, false), "sage", workload);
            const LinkTask& task = problem.objective.links;
            const int width = problem.objective.width;
            const NodeId nodes = problem.dataset->graph.nodeCount();
            const LinkScorer scorer(task, {width, std::vector(static_cast<std::size_t>(width) * nodes, 0.37F)},
                                    {problem.weights.end() - task.parameters, problem.weights.end()});
            const Ranking ranking = rankLinks(problem, scorer, Part::Test, never);
            // A user's candidates are the 50 items but the ten or so that they rated, and a tie ranks in the middle.
            QCOMPARE_GT(std::ranges::min(ranking.ranks), 14);
            QCOMPARE_LE(std::ranges::max(ranking.ranks), 25.5);
            QCOMPARE(ranking.hitsAt(10), 0);
        }
    }

    void aRankCountsTheNegativesAboveAndHalfTheTies()
    {
        Ranking ranking;
        ranking.add(0, 0);
        ranking.add(2, 2);
        QCOMPARE(ranking.meanReciprocalRank(), 0.625);
        QCOMPARE(ranking.hitsAt(1), 0.5);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::LinksTest)
#include "links_test.moc"
