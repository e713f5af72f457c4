#include "engine/distributed/rank/shared_link_loss.h"

namespace gnnscope {

SharedLinkLoss::SharedLinkLoss(Communicator& communicator, Kernels& kernels, const Problem& problem,
                               const Ownership& ownership, const Pairs& pairs)
    : m_communicator(communicator), m_kernels(kernels)
{
    const int rank = communicator.rank();
    Pairs own;
    std::vector<NodeId> wanted;
    for (std::int64_t pair = 0; pair < pairs.count(); ++pair) {
        if (ownership.partOf(pairs.firsts[pair]) != rank) {
            continue;
        }
        own.append(pairs, pair);
        if (ownership.partOf(pairs.seconds[pair]) != rank) {
            wanted.push_back(ownership.placeOf[pairs.seconds[pair]]);
        }
    }
    std::ranges::sort(wanted);
    wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
    m_routes = requestRows(communicator, ownership, wanted);

    const auto rowOf = [&](NodeId node) {
        const NodeId place = ownership.placeOf[node];
        if (ownership.partAt(place) == rank) {
            return place - ownership.starts[rank];
        }
        return ownership.sizeOf(rank) + static_cast<NodeId>(std::ranges::lower_bound(wanted, place) - wanted.begin());
    };
    for (std::vector<NodeId>* ends : {&own.firsts, &own.seconds}) {
        std::ranges::transform(*ends, ends->begin(), rowOf);
    }
    m_loss =
        std::make_unique<LinkLoss>(kernels, problem, own, ownership.sizeOf(rank) + static_cast<NodeId>(wanted.size()));
}

Loss SharedLinkLoss::of(const Buffer& output, const Buffers& decoder)
{
    const auto exchange = [this](const Buffer& from, const Buffer& to, bool returns) {
        const RowTransfer transfer(m_communicator, m_kernels, m_routes, {.returns = returns, .isHalo = false}, in(from),
                                   out(to));
        m_communicator.finish();
        transfer.deliver(out(to));
    };
    const std::int64_t own = output.rows();
    const std::int64_t others = m_routes->wanted.count();
    const Buffer ends = m_kernels.padded(output, own + others);
    exchange(output, ends.slice(own, others), false);
    Loss loss = m_loss->of(ends, decoder);
    const Buffer ofEnds = loss.ofOutput;
    loss.ofOutput = ofEnds.slice(0, own);
    exchange(ofEnds.slice(own, others), loss.ofOutput, true);
    return loss;
}

} // namespace gnnscope
