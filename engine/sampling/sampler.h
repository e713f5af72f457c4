#pragma once

#include "engine/graph/dataset.h"
#include "engine/graph/pairs.h"
#include "engine/optimizations/tuning.h"

#include <memory>

namespace gnnscope {

/// A small graph to take one training step on. Its node i is the whole graph's `nodes[i]`.
struct Batch {
    std::vector<NodeId> nodes;
    /// Entry h counts the nodes within h hops of the seeds, which come first. The loss is over the seeds.
    std::vector<NodeId> nodesWithin;
    std::vector<EdgeIndex> offsets{0}; ///< by target, as in a Graph, but it may end early: the rest have no edges
    std::vector<NodeId> sources;
    std::vector<EdgeIndex> edges;      ///< their places in the whole graph
    std::vector<float> multiplicities; ///< how many of the whole graph's edges each stands for in a sum
    std::vector<float> lossWeights;    ///< of each seed; empty if they are equal

    // Only on a typed graph. The nodes of each hop then lie type by type.
    std::vector<int> nodeTypes;
    std::vector<int> relations; ///< of the edges
    Pairs pairs;                ///< to predict links: those of the loss, whose ends are the seeds
};

/// Each node's place in the batch being made, or -1. A thread needs its own, and a sampler leaves it clean.
using Places = std::vector<NodeId>;

/// Cuts an epoch into batches. A batch depends on its epoch's seed and its number alone, so any thread can make it.
class Sampler {
public:
    struct Epoch {
        std::uint64_t seed = 0;
        std::vector<int> order; ///< of the items: training nodes, links or parts
    };

    Sampler(const Graph& graph, std::vector<int> items, int itemsInBatch)
        : m_graph(graph), m_items(std::move(items)), m_itemsInBatch(itemsInBatch)
    {
    }
    virtual ~Sampler() = default;

    const Graph& graph() const { return m_graph; }
    int batchCount() const { return static_cast<int>((m_items.size() + m_itemsInBatch - 1) / m_itemsInBatch); }
    Epoch shuffled(std::uint64_t seed) const;
    Batch sample(const Epoch& epoch, int index, Places& places) const;

protected:
    virtual Batch make(std::span<const int> items, std::uint64_t seed, Places& places) const = 0;

private:
    const Graph& m_graph;
    std::vector<int> m_items;
    int m_itemsInBatch;
};

struct SamplerSettings {
    std::vector<NodeId> trainingNodes;
    int batchSize = 1;
    std::vector<int> fanouts; ///< their number is also the length of GraphSAINT's walks
    std::uint64_t seed = 0;

    // Only for makeTypedSampler().
    std::vector<std::vector<int>> relationFanouts; ///< empty if every relation has `fanouts`
    const Pairs* links = nullptr;                  ///< that it takes its seeds from, in place of the nodes
    NegativeDraws negatives;
    bool byTime = false; ///< a batch then has a node once for each time at which it is reached
};

/// Neighbour sampling that knows relations, links and times, on a flat typed data set or a plain one. That and the
/// links must outlive it.
std::unique_ptr<Sampler> makeTypedSampler(const Dataset& dataset, const SamplerSettings& settings);

/// Appends `count` of the `degree` numbers from `first` on, without replacement. `taken` is scratch, and stays zeros.
void drawWithoutReplacement(EdgeIndex first, int degree, int count, Random& random, std::vector<std::uint8_t>& taken,
                            std::vector<EdgeIndex>& drawn);

/// The graph must outlive it. SIGN's batches are seeds alone.
std::unique_ptr<Sampler> makeSampler(SamplerKind kind, const Graph& graph, const SamplerSettings& settings);

// In subgraph_samplers.cpp.
std::unique_ptr<Sampler> makeClusterSampler(const Graph& graph, const SamplerSettings& settings);
std::unique_ptr<Sampler> makeSaintSampler(const Graph& graph, const SamplerSettings& settings);

} // namespace gnnscope
