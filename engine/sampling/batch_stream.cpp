#include "engine/sampling/batch_stream.h"

#include "profiling/span_recorder.h"
#include "support/parallel.h"

namespace gnnscope {

BatchStream::BatchStream(const Sampler& sampler, std::uint64_t epochSeed, int threads, bool ahead)
    : m_sampler(sampler), m_epoch(sampler.shuffled(epochSeed)), m_ahead(ahead), m_places(threads)
{
}

BatchStream::Group BatchStream::makeGroup()
{
    const Stopwatch stopwatch;
    const int count = std::min(static_cast<int>(m_places.size()), m_sampler.batchCount() - m_made);
    Group group{.batches = std::deque<Batch>(count)};
    const auto make = [&](int index) {
        group.batches[index] = m_sampler.sample(m_epoch, m_made + index, m_places[index]);
    };
    if (m_ahead) {
        parallelFor(count, count, make);
    } else {
        // The kernels' own threads, which would otherwise spin beside new ones. An exception must not leave them.
        std::atomic<bool> failed = false;
#pragma omp parallel for num_threads(m_places.size()) if (count > 1)
        for (int index = 0; index < count; ++index) {
            try {
                make(index);
            } catch (const std::bad_alloc&) {
                failed = true;
            }
        }
        if (failed) {
            throw std::bad_alloc();
        }
    }
    m_made += count;
    group.milliseconds = stopwatch.milliseconds();
    return group;
}

Batch BatchStream::next()
{
    if (m_ready.empty()) {
        Group group = m_coming.valid() ? m_coming.get() : makeGroup();
        m_ready = std::move(group.batches);
        m_busyMs += group.milliseconds;
        if (m_ahead && m_made < m_sampler.batchCount()) {
            m_coming = std::async(std::launch::async, &BatchStream::makeGroup, this);
        }
    }
    Batch batch = std::move(m_ready.front());
    m_ready.pop_front();
    return batch;
}

Trace traceOf(const Sampler& sampler, std::uint64_t epochSeed, int threads, const Cancellation* cancellation)
{
    BatchStream stream(sampler, epochSeed, threads, false);
    Trace trace(sampler.batchCount());
    for (std::vector<NodeId>& nodes : trace) {
        if (cancellation != nullptr) {
            cancellation->throwIfRequested();
        }
        nodes = stream.next().nodes;
        nodes.shrink_to_fit();
    }
    return trace;
}

} // namespace gnnscope
