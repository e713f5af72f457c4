#pragma once

#include "engine/distributed/job.h"
#include "engine/distributed/rank/row_transfer.h"
#include "engine/operators/rules.h"

namespace gnnscope {

/// The exchanges of one part's halo, with the variant's approximations. One is under way at a time, stale ones apart.
class Halo {
public:
    /// All four must outlive it.
    Halo(Communicator& communicator, Kernels& kernels, const Tuning& tuning, const RankPart& part,
         const Ownership& ownership);

    std::int64_t rows() const { return m_routes->wanted.count(); }

    /// Staleness and sampling need a seed, which is the same on every rank. Only a training step has one.
    void beginPass(std::optional<std::uint32_t> seed);
    /// What was sent in this pass becomes what the next computes with.
    void endPass();
    void forgetEarlierPasses() { m_earlier.clear(); }

    /// Forward, from the rank's own rows to its halo's. Backward, the halo's gradient is added to that of its own rows.
    void start(const Step& step, Direction direction, ConstMatrix from, Matrix to);
    void finish(Matrix to);
    void advance() { m_communicator.advance(); }

    /// Exactly, and outside any pass.
    void fetchOnce(ConstMatrix own, Matrix halo);

private:
    using Key = std::pair<const Step*, Direction>;

    /// Both ends keep the same nodes, without a word between them.
    std::shared_ptr<const Routes> sampledRoutes(std::uint32_t seed) const;

    Communicator& m_communicator;
    Kernels& m_kernels;
    const Tuning& m_tuning;
    const RankPart& m_part;
    std::shared_ptr<const Routes> m_routes;

    // Of the pass under way.
    bool m_stale = false;
    std::shared_ptr<const Routes> m_sampled;
    Key m_current;
    std::map<Key, RowTransfer> m_transfers;
    std::map<Key, RowTransfer> m_earlier;
};

} // namespace gnnscope
