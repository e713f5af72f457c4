#pragma once

#include "engine/sampling/sampler.h"
#include "support/cancellation.h"

#include <deque>
#include <future>

namespace gnnscope {

/// Hands out an epoch's batches in order. They are made in groups, one batch on each thread.
class BatchStream {
public:
    /// With `ahead`, the next group is made in the background while this one is used.
    BatchStream(const Sampler& sampler, std::uint64_t epochSeed, int threads, bool ahead);

    Batch next();
    /// The time that the groups so far took to make, wherever that was.
    double busyMs() const { return m_busyMs; }

private:
    struct Group {
        std::deque<Batch> batches;
        double milliseconds = 0;
    };

    Group makeGroup();

    const Sampler& m_sampler;
    Sampler::Epoch m_epoch;
    bool m_ahead;
    std::vector<Places> m_places;
    int m_made = 0;
    double m_busyMs = 0;
    std::deque<Batch> m_ready;
    std::future<Group> m_coming; ///< last, so that it is waited for before the rest goes
};

/// The nodes of each batch of an epoch.
using Trace = std::vector<std::vector<NodeId>>;

Trace traceOf(const Sampler& sampler, std::uint64_t epochSeed, int threads, const Cancellation* cancellation = nullptr);

} // namespace gnnscope
