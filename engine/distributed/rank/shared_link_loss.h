#pragma once

#include "engine/distributed/rank/row_transfer.h"
#include "engine/runtime/link_loss.h"

namespace gnnscope {

/// A rank's share of the loss on links: the pairs whose first node it owns. It fetches the other ends' rows, and
/// returns their gradients.
class SharedLinkLoss {
public:
    /// `pairs` are all ranks', by the whole graph's nodes.
    SharedLinkLoss(Communicator& communicator, Kernels& kernels, const Problem& problem, const Ownership& ownership,
                   const Pairs& pairs);

    Loss of(const Buffer& output, const Buffers& decoder);

private:
    Communicator& m_communicator;
    Kernels& m_kernels;
    std::shared_ptr<const Routes> m_routes;
    std::unique_ptr<LinkLoss> m_loss;
};

} // namespace gnnscope
