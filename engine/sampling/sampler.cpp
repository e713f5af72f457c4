#include "engine/sampling/sampler.h"

#include "support/random.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Draws each node's neighbours once, without replacement, in the hop that first reaches it, as PyG's loader does.
/// A hop goes in three loops, whose reads from the large arrays do not wait for each other.
class NeighbourSampler final : public Sampler {
public:
    NeighbourSampler(const Graph& graph, const SamplerSettings& settings, std::vector<int> fanouts)
        : Sampler(graph, settings.trainingNodes, settings.batchSize), m_fanouts(std::move(fanouts))
    {
    }

private:
    Batch make(std::span<const int> seeds, std::uint64_t seed, Places& places) const override
    {
        Random random(seed, "neighbours");
        Batch batch{.nodes = {seeds.begin(), seeds.end()}, .nodesWithin = {static_cast<NodeId>(seeds.size())}};
        for (NodeId place = 0; place < std::ssize(seeds); ++place) {
            places[seeds[place]] = place;
        }
        for (const int fanout : m_fanouts) {
            const std::size_t firstEdge = batch.edges.size();
            drawEdges(batch, fanout, random);
            batch.sources.resize(batch.edges.size());
            const std::span<NodeId> sources = std::span(batch.sources).subspan(firstEdge);
            std::ranges::transform(std::span(batch.edges).subspan(firstEdge), sources.begin(),
                                   [all = graph().sources.data()](EdgeIndex edge) { return all[edge]; });
            NodeId count = batch.nodesWithin.back();
            batch.nodes.resize(count + sources.size() + 1);
            for (NodeId& source : sources) {
                // Without a branch, since whether a node is new cannot be predicted.
                const NodeId known = places[source];
                const NodeId place = known < 0 ? count : known;
                places[source] = place;
                batch.nodes[count] = source;
                count += known < 0 ? 1 : 0;
                source = place;
            }
            batch.nodes.resize(count);
            batch.nodesWithin.push_back(count);
        }
        return batch;
    }

    /// For the nodes that have no row yet.
    void drawEdges(Batch& batch, int fanout, Random& random) const
    {
        constexpr std::size_t ahead = 16;
        const std::vector<EdgeIndex>& offsets = graph().offsets;
        std::vector<std::uint8_t> taken;
        for (std::size_t place = batch.offsets.size() - 1; place < batch.nodes.size(); ++place) {
            __builtin_prefetch(&offsets[batch.nodes[std::min(place + ahead, batch.nodes.size() - 1)]]);
            const EdgeIndex first = offsets[batch.nodes[place]];
            const auto degree = static_cast<int>(graph().inDegree(batch.nodes[place]));
            const int count = fanout < 0 ? degree : std::min(fanout, degree);
            drawWithoutReplacement(first, degree, count, random, taken, batch.edges);
            batch.multiplicities.resize(batch.edges.size(),
                                        static_cast<float>(degree) / static_cast<float>(std::max(count, 1)));
            batch.offsets.push_back(std::ssize(batch.edges));
        }
    }

    std::vector<int> m_fanouts;
};

} // namespace

void drawWithoutReplacement(EdgeIndex first, int degree, int count, Random& random, std::vector<std::uint8_t>& taken,
                            std::vector<EdgeIndex>& drawn)
{
    drawn.resize(drawn.size() + count);
    const std::span<EdgeIndex> own = std::span(drawn).last(count);
    if (count == degree) {
        std::iota(own.begin(), own.end(), first);
        return;
    }
    // Floyd's method takes one draw for each edge.
    taken.resize(std::max<std::size_t>(taken.size(), degree));
    for (int index = 0, last = degree - count; index < count; ++index, ++last) {
        const int pick = random.below(last + 1);
        const int edge = taken[pick] != 0 ? last : pick;
        taken[edge] = 1;
        own[index] = first + edge;
    }
    std::ranges::for_each(own, [&](EdgeIndex edge) { taken[edge - first] = 0; });
}

Sampler::Epoch Sampler::shuffled(std::uint64_t seed) const
{
    Epoch epoch{seed, Random(seed, "batches").permutation(static_cast<int>(m_items.size()))};
    std::ranges::transform(epoch.order, epoch.order.begin(), [this](int index) { return m_items[index]; });
    return epoch;
}

Batch Sampler::sample(const Epoch& epoch, int index, Places& places) const
{
    places.resize(m_graph.nodeCount(), -1);
    const std::span<const int> rest = std::span(epoch.order).subspan(static_cast<std::size_t>(index) * m_itemsInBatch);
    Batch batch = make(rest.first(std::min<std::size_t>(rest.size(), m_itemsInBatch)),
                       Random(epoch.seed, "batch").next() + index, places);
    std::ranges::for_each(batch.nodes, [&](NodeId node) { places[node] = -1; });
    return batch;
}

std::unique_ptr<Sampler> makeSampler(SamplerKind kind, const Graph& graph, const SamplerSettings& settings)
{
    if (kind == SamplerKind::Cluster || kind == SamplerKind::Saint) {
        return kind == SamplerKind::Cluster ? makeClusterSampler(graph, settings) : makeSaintSampler(graph, settings);
    }
    return std::make_unique<NeighbourSampler>(graph, settings,
                                              kind == SamplerKind::Sign ? std::vector<int>() : settings.fanouts);
}

} // namespace gnnscope
