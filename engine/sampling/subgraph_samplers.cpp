// The samplers that choose nodes and take every edge among them.
#include "engine/graph/partition.h"
#include "engine/sampling/sampler.h"
#include "support/random.h"

#include <algorithm>

namespace gnnscope {
namespace {

void include(Batch& batch, NodeId node, Places& places)
{
    if (places[node] < 0) {
        places[node] = static_cast<NodeId>(batch.nodes.size());
        batch.nodes.push_back(node);
    }
}

void induceEdges(Batch& batch, const Graph& graph, const Places& places)
{
    batch.nodesWithin = {static_cast<NodeId>(batch.nodes.size())};
    for (const NodeId target : batch.nodes) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            if (const NodeId place = places[graph.sources[edge]]; place >= 0) {
                batch.sources.push_back(place);
                batch.edges.push_back(edge);
            }
        }
        batch.offsets.push_back(std::ssize(batch.edges));
    }
    batch.multiplicities.assign(batch.edges.size(), 1);
}

/// Cluster-GCN (Chiang and others, 2019). Several parts to a batch bring back some of the edges that were cut.
class ClusterSampler final : public Sampler {
public:
    static constexpr int partsInBatch = 4;

    ClusterSampler(const Graph& graph, std::vector<int> partsToVisit, std::vector<std::vector<NodeId>> members)
        : Sampler(graph, std::move(partsToVisit), partsInBatch), m_members(std::move(members))
    {
    }

private:
    Batch make(std::span<const int> parts, std::uint64_t /*seed*/, Places& places) const override
    {
        Batch batch;
        for (const int part : parts) {
            std::ranges::for_each(m_members[part], [&](NodeId node) { include(batch, node, places); });
        }
        induceEdges(batch, graph(), places);
        return batch;
    }

    std::vector<std::vector<NodeId>> m_members;
};

/// GraphSAINT (Zeng and others, 2020), with a walk from each training node. Trial epochs count how often each node and
/// edge is drawn, and the batches weigh them against that.
class SaintSampler final : public Sampler {
public:
    SaintSampler(const Graph& graph, const SamplerSettings& settings)
        : Sampler(graph, settings.trainingNodes, settings.batchSize),
          m_steps(static_cast<int>(settings.fanouts.size())),
          m_trainingNodes(static_cast<double>(settings.trainingNodes.size()))
    {
        constexpr int trialEpochs = 20;
        std::vector<int> nodeCounts(graph.nodeCount());
        std::vector<int> edgeCounts(graph.edgeCount());
        Random seeds(settings.seed, "trial subgraphs");
        Places places;
        for (int trial = 0; trial < trialEpochs; ++trial) {
            const Epoch epoch = shuffled(seeds.next());
            for (int index = 0; index < batchCount(); ++index, ++m_trials) {
                const Batch batch = sample(epoch, index, places);
                std::ranges::for_each(batch.nodes, [&](NodeId node) { ++nodeCounts[node]; });
                std::ranges::for_each(batch.edges, [&](EdgeIndex edge) { ++edgeCounts[edge]; });
            }
        }
        m_nodeCounts = std::move(nodeCounts);
        m_edgeCounts = std::move(edgeCounts);
    }

private:
    Batch make(std::span<const int> roots, std::uint64_t seed, Places& places) const override
    {
        Random random(seed, "walks");
        Batch batch;
        for (NodeId node : roots) {
            include(batch, node, places);
            for (int step = 0; step < m_steps && graph().inDegree(node) > 0; ++step) {
                node = graph().sourcesOf(node)[random.below(static_cast<int>(graph().inDegree(node)))];
                include(batch, node, places);
            }
        }
        induceEdges(batch, graph(), places);
        for (std::size_t place = 0; place < batch.nodes.size() && !m_nodeCounts.empty(); ++place) {
            // What no trial drew counts as drawn once.
            const double drawn = std::max(1, m_nodeCounts[batch.nodes[place]]);
            batch.lossWeights.push_back(static_cast<float>(m_trials / (m_trainingNodes * drawn)));
            for (EdgeIndex edge = batch.offsets[place]; edge < batch.offsets[place + 1]; ++edge) {
                batch.multiplicities[edge] = static_cast<float>(drawn / std::max(1, m_edgeCounts[batch.edges[edge]]));
            }
        }
        return batch;
    }

    int m_steps;
    double m_trainingNodes;
    int m_trials = 0;
    std::vector<int> m_nodeCounts;
    std::vector<int> m_edgeCounts;
};

} // namespace

std::unique_ptr<Sampler> makeClusterSampler(const Graph& graph, const SamplerSettings& settings)
{
    const std::int64_t batches = (std::int64_t{graph.nodeCount()} + settings.batchSize - 1) / settings.batchSize;
    const auto parts =
        static_cast<int>(std::min<std::int64_t>(graph.nodeCount(), batches * ClusterSampler::partsInBatch));
    const std::vector<int> partOf = partition(graph, "metis", parts, settings.seed);
    std::vector<std::vector<NodeId>> members(parts);
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        members[partOf[node]].push_back(node);
    }
    // A part without training nodes would add nothing to the loss.
    std::vector<int> visited;
    std::ranges::transform(settings.trainingNodes, std::back_inserter(visited),
                           [&](NodeId node) { return partOf[node]; });
    std::ranges::sort(visited);
    visited.erase(std::ranges::unique(visited).begin(), visited.end());
    return std::make_unique<ClusterSampler>(graph, std::move(visited), std::move(members));
}

std::unique_ptr<Sampler> makeSaintSampler(const Graph& graph, const SamplerSettings& settings)
{
    return std::make_unique<SaintSampler>(graph, settings);
}

} // namespace gnnscope
