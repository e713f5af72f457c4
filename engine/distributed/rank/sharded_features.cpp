#include "engine/distributed/rank/sharded_features.h"
#include <numeric>

namespace gnnscope {

ShardedFeatures::ShardedFeatures(Communicator& communicator, Kernels& kernels, const Ownership& ownership,
                                 const FloatTable& own)
    : m_communicator(communicator),
      m_kernels(kernels),
      m_ownership(ownership),
      m_ownNodes(ownership.sizeOf(communicator.rank())),
      m_held(kernels.device.copyIn(own.values, m_ownNodes, own.width))
{
    for (const NodeId place : ownership.placeOf) {
        const NodeId row = place - ownership.starts[communicator.rank()];
        m_rowOf.push_back(row >= 0 && row < m_ownNodes ? row : -1);
    }
}

void ShardedFeatures::fetch(std::span<const NodeId> places, Matrix rows)
{
    const RowTransfer transfer(m_communicator, m_kernels, requestRows(m_communicator, m_ownership, places),
                               {.isHalo = false}, in(m_held), rows);
    m_communicator.finish();
    transfer.deliver(rows);
}

void ShardedFeatures::fillCache(std::span<const int> reads, int percent)
{
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < std::ssize(reads); ++node) {
        if (m_rowOf[node] < 0 && reads[node] > 0) {
            nodes.push_back(node);
        }
    }
    std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) { return reads[node]; });
    nodes.resize(std::min(nodes.size(), (reads.size() - m_ownNodes) * percent / 100));
    std::ranges::sort(nodes, {}, [this](NodeId node) { return m_ownership.placeOf[node]; });

    std::vector<NodeId> places;
    for (const NodeId node : nodes) {
        m_rowOf[node] = m_ownNodes + static_cast<NodeId>(places.size());
        places.push_back(m_ownership.placeOf[node]);
    }
    m_held = m_kernels.padded(m_held, m_ownNodes + std::ssize(places));
    fetch(places, out(m_held).someRows(m_ownNodes, std::ssize(places)));
}

ShardedFeatures::Gathering ShardedFeatures::gatherLocal(std::span<const NodeId> nodes)
{
    std::vector<NodeId> from;
    std::vector<NodeId> to;
    std::vector<std::pair<NodeId, NodeId>> missing;
    for (NodeId row = 0; row < std::ssize(nodes); ++row) {
        const NodeId held = m_rowOf[nodes[row]];
        remoteReads += held < 0 || held >= m_ownNodes ? 1 : 0;
        cacheHits += held >= m_ownNodes ? 1 : 0;
        if (held < 0) {
            missing.emplace_back(m_ownership.placeOf[nodes[row]], row);
        } else {
            from.push_back(held);
            to.push_back(row);
        }
    }
    Gathering gathering{.features = m_kernels.device.allocate(std::ssize(nodes), m_held.columns())};
    if (!from.empty()) {
        m_kernels->copyRows(m_held.data(), from, out(gathering.features), to);
    }
    std::ranges::sort(missing);
    for (const auto& [place, row] : missing) {
        gathering.places.push_back(place);
        gathering.rowOfPlace.push_back(row);
    }
    return gathering;
}

Buffer ShardedFeatures::fetchRemote(Gathering gathering)
{
    const Buffer fetched = m_kernels.device.allocate(std::ssize(gathering.places), m_held.columns());
    fetch(gathering.places, out(fetched));
    const Communicator::InPhase unpacking(m_communicator, RankPhase::Pack);
    std::vector<NodeId> inOrder(fetched.rows());
    std::iota(inOrder.begin(), inOrder.end(), 0);
    if (!inOrder.empty()) {
        m_kernels->copyRows(fetched.data(), inOrder, out(gathering.features), gathering.rowOfPlace);
    }
    return std::move(gathering.features);
}

} // namespace gnnscope
