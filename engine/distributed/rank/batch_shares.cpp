#include "engine/distributed/rank/batch_shares.h"

#include "engine/bundles/dataset_fields.h"

#include <numeric>
#include <ranges>

namespace gnnscope {

GNNSCOPE_BUNDLED(Batch, nodes, nodesWithin, offsets, sources, edges, multiplicities, nodeTypes, relations, pairs)
GNNSCOPE_BUNDLED(BatchShare, batch, placesOfSeeds, lossTerms, counts)

namespace {

/// Follows a batch's edges outward from some of its seeds.
class ShareCutter {
public:
    ShareCutter(const Batch& whole, bool takesAll)
        : m_whole(whole), m_takesAll(takesAll), m_placeOf(whole.nodes.size(), -1)
    {
    }

    /// `items` are places of seeds, or numbers of pairs.
    BatchShare cut(std::span<const NodeId> items, int hops)
    {
        BatchShare share;
        Batch& batch = share.batch;
        for (const NodeId item : items) {
            if (m_whole.pairs.count() > 0) {
                batch.pairs.append(m_whole.pairs, item);
                reach(m_whole.pairs.firsts[item]);
                reach(m_whole.pairs.seconds[item]);
            } else {
                reach(item);
            }
        }
        endHop(batch);
        share.placesOfSeeds = m_places;
        for (std::vector<NodeId>* ends : {&batch.pairs.firsts, &batch.pairs.seconds}) {
            std::ranges::transform(*ends, ends->begin(), [this](NodeId place) { return m_placeOf[place]; });
        }
        if (m_takesAll) {
            std::ranges::for_each(std::views::iota(0, static_cast<NodeId>(m_placeOf.size())),
                                  [this](NodeId place) { reach(place); });
            endHop(batch);
            hops = 1;
        }
        for (int hop = 0; hop < hops; ++hop) {
            followEdges(batch);
            endHop(batch);
        }
        std::ranges::transform(batch.sources, batch.sources.begin(), [this](NodeId place) { return m_placeOf[place]; });
        for (const NodeId place : std::exchange(m_places, {})) {
            m_placeOf[place] = -1;
        }
        return share;
    }

private:
    void reach(NodeId place)
    {
        if (std::exchange(m_placeOf[place], std::max(m_placeOf[place], 0)) < 0) {
            m_places.push_back(place);
        }
    }

    /// Numbers the nodes that were reached since the hop before, type by type.
    void endHop(Batch& batch)
    {
        const std::span<NodeId> fresh = std::span(m_places).subspan(batch.nodes.size());
        if (!m_whole.nodeTypes.empty()) {
            std::ranges::stable_sort(fresh, {}, [this](NodeId place) { return m_whole.nodeTypes[place]; });
            std::ranges::transform(fresh, std::back_inserter(batch.nodeTypes),
                                   [this](NodeId place) { return m_whole.nodeTypes[place]; });
        }
        for (const NodeId place : fresh) {
            m_placeOf[place] = static_cast<NodeId>(batch.nodes.size());
            batch.nodes.push_back(m_whole.nodes[place]);
        }
        batch.nodesWithin.push_back(static_cast<NodeId>(batch.nodes.size()));
    }

    /// Into the nodes that have no row yet.
    void followEdges(Batch& batch)
    {
        const auto lastRow = static_cast<NodeId>(m_whole.offsets.size() - 1);
        for (std::size_t node = batch.offsets.size() - 1; node < batch.nodes.size(); ++node) {
            const EdgeIndex first = m_whole.offsets[std::min(m_places[node], lastRow)];
            const EdgeIndex end = m_whole.offsets[std::min(m_places[node] + 1, lastRow)];
            const auto copy = [&](const auto& from, auto& to) {
                if (!from.empty()) {
                    to.insert(to.end(), from.begin() + first, from.begin() + end);
                }
            };
            copy(m_whole.sources, batch.sources);
            copy(m_whole.edges, batch.edges);
            copy(m_whole.multiplicities, batch.multiplicities);
            copy(m_whole.relations, batch.relations);
            std::for_each(m_whole.sources.begin() + first, m_whole.sources.begin() + end,
                          [this](NodeId place) { reach(place); });
            batch.offsets.push_back(std::ssize(batch.sources));
        }
    }

    const Batch& m_whole;
    bool m_takesAll;
    std::vector<NodeId> m_placeOf; ///< in the share, by the place in the whole batch; -1 if it is not reached
    std::vector<NodeId> m_places;  ///< the other way
};

} // namespace

std::string BatchShare::packed() const
{
    std::ostringstream stream;
    BundleWriter(stream).write(*this);
    return std::move(stream).str();
}

BatchShare BatchShare::unpacked(const std::string& bytes)
{
    std::istringstream stream(bytes);
    return BundleReader(stream).read<BatchShare>();
}

bool sharesHaveAllNodes(const Model& model)
{
    return std::ranges::count(model.operators, OperatorKind::BatchNorm, &Operator::kind) > 0;
}

std::vector<BatchShare> sharesOf(const Batch& batch, const Problem& whole, const Ownership& ownership)
{
    const bool ofLinks = whole.predictsLinks();
    const NodeId seeds = batch.nodesWithin.front();
    std::vector<NodeId> items(ofLinks ? batch.pairs.count() : seeds);
    std::iota(items.begin(), items.end(), 0);
    std::ranges::sort(items, {}, [&](NodeId item) {
        return std::pair(ownership.placeOf[batch.nodes[ofLinks ? batch.pairs.firsts[item] : item]], item);
    });
    const std::int64_t terms = ofLinks
                                   ? batch.pairs.count()
                                   : whole.objective.ofRows(std::span(batch.nodes).first(seeds), seeds).trainingCount();

    ShareCutter cutter(batch, sharesHaveAllNodes(whole.model));
    std::vector<BatchShare> shares;
    const std::size_t ranks = ownership.parts();
    for (std::size_t rank = 0; rank < ranks; ++rank) {
        const std::size_t first = items.size() * rank / ranks;
        const std::size_t count = (items.size() * (rank + 1) / ranks) - first;
        BatchShare& share = shares.emplace_back(
            cutter.cut(std::span(items).subspan(first, std::max<std::size_t>(count, 1)), hopsOf(whole.model)));
        share.lossTerms = terms;
        share.counts = count > 0;
    }
    return shares;
}

} // namespace gnnscope
