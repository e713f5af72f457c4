#include "engine/distributed/launcher/cutting.h"

#include "engine/graph/feature_rows.h"
#include "engine/graph/node_order.h"
#include "engine/graph/partition.h"
#include "engine/graph/relation_degrees.h"
#include "engine/plan/batch_problem.h"

#include <numeric>

namespace gnnscope {
namespace {

/// Makes each rank's part from the whole problem.
class PartCutter {
public:
    PartCutter(const Problem& whole, const Ownership& ownership)
        : m_whole(whole),
          m_dataset(*whole.dataset),
          m_ownership(ownership),
          m_nodeAt(inverted(ownership.placeOf)),
          m_batches(whole),
          m_rowOf(m_nodeAt.size(), -1)
    {
        const Graph& graph = m_dataset.graph;
        for (NodeId node = 0; node < graph.nodeCount(); ++node) {
            m_firstLoopedEdges.push_back(m_firstLoopedEdges.back() + graph.inDegree(node) + 1 -
                                         std::ranges::count(graph.sourcesOf(node), node));
        }
    }

    RankPart partOf(int rank)
    {
        const std::span<const NodeId> own =
            std::span(m_nodeAt).subspan(m_ownership.starts[rank], m_ownership.sizeOf(rank));
        const Batch edges = edgesInto(own);
        RankPart part{.dataset = m_batches.datasetOf(edges, static_cast<NodeId>(edges.nodes.size()),
                                                     static_cast<NodeId>(own.size())),
                      .objective = objectiveOf(rank, own),
                      .nodes = edges.nodes};
        Dataset& dataset = part.dataset;
        dataset.title = m_dataset.title;
        dataset.graphs = m_dataset.graphs;
        Sampling& sampling = dataset.sampling;
        sampling.hasHalo = true;
        sampling.multiplicities = {};
        if (sampling.relationDegrees) {
            sampling.relationDegrees =
                std::make_shared<const RelationDegrees>(sampling.relationDegrees->ofNodes(edges.nodes));
            std::iota(sampling.wholeNodes.begin(), sampling.wholeNodes.end(), 0);
        }
        for (const NodeId node : own) {
            part.firstEdges.push_back(m_dataset.graph.offsets[node]);
            part.firstLoopedEdges.push_back(m_firstLoopedEdges[node]);
            if (!m_dataset.graphOf.empty()) {
                dataset.graphOf.push_back(m_dataset.graphOf[node]);
            }
        }
        addFeatures(own, dataset);
        return part;
    }

private:
    /// A part is like a batch of one hop that takes every neighbour.
    Batch edgesInto(std::span<const NodeId> own)
    {
        const Graph& graph = m_dataset.graph;
        Batch batch{.nodes = {own.begin(), own.end()}};
        std::ranges::for_each(own, [this](NodeId node) { m_rowOf[node] = 0; });
        for (const NodeId target : own) {
            for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
                batch.edges.push_back(edge);
                if (std::exchange(m_rowOf[graph.sources[edge]], 0) < 0) {
                    batch.nodes.push_back(graph.sources[edge]);
                }
            }
            batch.offsets.push_back(std::ssize(batch.edges));
        }
        std::ranges::sort(std::span(batch.nodes).subspan(own.size()), {},
                          [this](NodeId node) { return m_ownership.placeOf[node]; });
        for (NodeId row = 0; row < std::ssize(batch.nodes); ++row) {
            m_rowOf[batch.nodes[row]] = row;
        }
        std::ranges::transform(batch.edges, std::back_inserter(batch.sources),
                               [&](EdgeIndex edge) { return m_rowOf[graph.sources[edge]]; });
        batch.multiplicities.resize(batch.edges.size());
        if (const Types& types = m_dataset.types; m_whole.model.isTyped()) {
            std::ranges::transform(batch.edges, std::back_inserter(batch.relations),
                                   [&](EdgeIndex edge) { return types.ofRows[graph.rows[edge]]; });
            std::ranges::transform(batch.nodes, std::back_inserter(batch.nodeTypes),
                                   [&](NodeId node) { return types.ofEachNode[node]; });
        }
        std::ranges::for_each(batch.nodes, [this](NodeId node) { m_rowOf[node] = -1; });
        return batch;
    }

    /// Those on disk stay there, and the rank learns where.
    void addFeatures(std::span<const NodeId> own, Dataset& part) const
    {
        if (!m_dataset.featuresOnDisk) {
            part.features = someRowsOf(m_dataset.features, own);
            return;
        }
        const StoredParts& all = *m_dataset.parts;
        StoredParts stored{.folder = all.folder, .ownership = {.starts = all.ownership.starts}, .width = all.width};
        std::ranges::transform(own, std::back_inserter(stored.ownership.placeOf),
                               [&](NodeId node) { return all.ownership.placeOf[node]; });
        part.parts = std::make_shared<const StoredParts>(std::move(stored));
        part.featuresOnDisk = true;
        part.features.width = m_dataset.features.width;
        part.appendedColumns = someRowsOf(m_dataset.appendedColumns, own);
    }

    Objective objectiveOf(int rank, std::span<const NodeId> own) const
    {
        const Objective& whole = m_whole.objective;
        Objective share{.kind = whole.kind, .width = whole.width};
        if (m_whole.task == Task::Train && whole.ofGraphs) {
            // Every rank has the rows of all graphs, and only one may count them.
            std::vector<NodeId> counted(rank == 0 ? m_dataset.graphs : 0);
            std::iota(counted.begin(), counted.end(), 0);
            share = whole.ofRows(counted, m_dataset.graphs);
        } else if (m_whole.task == Task::Train && !m_whole.predictsLinks()) {
            share = whole.ofRows(own, static_cast<NodeId>(own.size()));
        }
        share.links = whole.links;
        share.termsOfAllRanks = m_lossTerms;
        return share;
    }

    const Problem& m_whole;
    const Dataset& m_dataset;
    const Ownership& m_ownership;
    std::vector<NodeId> m_nodeAt; ///< by place
    BatchProblems m_batches;
    std::vector<NodeId> m_rowOf; ///< in the part being made, or -1
    std::vector<EdgeIndex> m_firstLoopedEdges{0};
    std::int64_t m_lossTerms = m_whole.objective.trainingCount();
};

/// All that a sampler and a batch's problem read.
std::shared_ptr<const Dataset> withoutFeatures(const Dataset& dataset)
{
    return std::make_shared<const Dataset>(Dataset{.title = dataset.title,
                                                   .graph = dataset.graph,
                                                   .types = dataset.types,
                                                   .features = {.width = dataset.features.width},
                                                   .edgeFeatures = dataset.edgeFeatures,
                                                   .events = dataset.events});
}

} // namespace

Cut cutFor(const Problem& problem, const Tuning& tuning)
{
    const Dataset& dataset = *problem.dataset;
    const int ranks = tuning.ranks.count;
    Cut cut{.method = tuning.ranks.partition};
    cut.isStored = dataset.parts && dataset.parts->ownership.parts() == ranks &&
                   (cut.method == RankTuning().partition || cut.method == dataset.parts->method);
    std::vector<int> partOf;
    if (cut.isStored) {
        cut.method = dataset.parts->method;
        for (NodeId node = 0; node < dataset.graph.nodeCount(); ++node) {
            partOf.push_back(dataset.parts->ownership.partOf(node));
        }
    } else {
        partOf = partition(dataset.graph, cut.method, ranks, problem.seed);
    }
    cut.ownership = ownershipOf(
        partOf, ranks, withinTypes(orderNodes(dataset.graph, tuning.order, problem.seed), dataset.types.ofEachNode));
    return cut;
}

void writeJob(const Problem& problem, const Variant& variant, const Ownership& ownership, const JobFolder& folder)
{
    const Tuning tuning = variant.tuning();
    const Problem onWholeGraph{.dataset = problem.dataset, .featureDensity = problem.featureDensity};
    RankJob job{.variant = variant.withModel({}).text(),
                .recipe = *problem.recipe,
                .links = problem.objective.links,
                .weights = problem.weights,
                .task = problem.task,
                .threads = problem.threads,
                .seed = problem.seed,
                .learningRate = problem.learningRate,
                .weightDecay = problem.weightDecay,
                .featureDensity = problem.featureDensity,
                .predictedType = problem.predictedType,
                .facts = factsOnRanks(onWholeGraph, tuning),
                .ownership = ownership,
                .batching = problem.batching};
    if (problem.batching) {
        job.batchFacts = factsOnRanks(problem, tuning);
        job.whole = withoutFeatures(*problem.dataset);
        job.wholeObjective = problem.objective;
    }
    folder.write(job);
    job = {};
    PartCutter cutter(problem, ownership);
    for (int rank = 0; rank < ownership.parts(); ++rank) {
        folder.write(rank, cutter.partOf(rank));
    }
}

} // namespace gnnscope
