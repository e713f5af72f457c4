#include "engine/distributed/rank/halo.h"

#include "engine/distributed/halo_rows.h"

namespace gnnscope {

Halo::Halo(Communicator& communicator, Kernels& kernels, const Tuning& tuning, const RankPart& part,
           const Ownership& ownership)
    : m_communicator(communicator), m_kernels(kernels), m_tuning(tuning), m_part(part)
{
    std::vector<NodeId> places;
    for (const NodeId node : std::span(part.nodes).subspan(part.dataset.sampling.targets)) {
        places.push_back(ownership.placeOf[node]);
    }
    m_routes = requestRows(communicator, ownership, places);
}

std::shared_ptr<const Routes> Halo::sampledRoutes(std::uint32_t seed) const
{
    const Dropout dropping(1 - (m_tuning.ranks.boundaryPercent / 100.0), seed);
    const auto sampled = [&](const RowLists& all, NodeId firstNode) {
        RowLists kept;
        for (std::size_t other = 0; other + 1 < all.starts.size(); ++other) {
            std::copy_if(all.rows.begin() + all.starts[other], all.rows.begin() + all.starts[other + 1],
                         std::back_inserter(kept.rows),
                         [&](NodeId row) { return dropping.factorAt(m_part.nodes[firstNode + row]) > 0; });
            kept.starts.push_back(std::ssize(kept.rows));
        }
        return kept;
    };
    return std::make_shared<const Routes>(sampled(m_routes->own, 0),
                                          sampled(m_routes->wanted, m_part.dataset.sampling.targets));
}

void Halo::beginPass(std::optional<std::uint32_t> seed)
{
    const Communicator::InPhase choosing(m_communicator, RankPhase::Pack);
    m_stale = seed && m_tuning.ranks.staleHalos;
    m_sampled = seed && m_tuning.ranks.boundaryPercent < 100 ? sampledRoutes(*seed) : nullptr;
}

void Halo::endPass()
{
    if (m_stale) {
        m_communicator.finish();
        m_earlier = std::exchange(m_transfers, {});
    }
}

void Halo::start(const Step& step, Direction direction, ConstMatrix from, Matrix to)
{
    // Scaling makes up for the rows that a sum lacks, but not for those that a maximum or a softmax would.
    const bool samples = m_sampled && isOnlySummed(step);
    const RowTransfer::Options options{.format = haloFormatOf(step, m_tuning),
                                       .returns = direction == Direction::Backward,
                                       .outlivesMatrices = m_stale,
                                       .scale =
                                           samples ? 100.0F / static_cast<float>(m_tuning.ranks.boundaryPercent) : 1};
    m_current = {&step, direction};
    m_transfers.try_emplace(m_current, m_communicator, m_kernels, samples ? m_sampled : m_routes, options, from, to);
}

void Halo::finish(Matrix to)
{
    if (m_stale && m_earlier.contains(m_current)) {
        m_earlier.extract(m_current).mapped().deliver(to);
        return;
    }
    m_communicator.finish();
    m_transfers.at(m_current).deliver(to);
    if (!m_stale) {
        m_transfers.erase(m_current);
    }
}

void Halo::fetchOnce(ConstMatrix own, Matrix halo)
{
    const RowTransfer transfer(m_communicator, m_kernels, m_routes, {}, own, halo);
    m_communicator.finish();
    transfer.deliver(halo);
}

} // namespace gnnscope
