#include "engine/graph/stream.h"

#include "support/errors.h"

#include <algorithm>
#include <format>

namespace gnnscope {

Stream::Stream(const Dataset& dataset, std::int64_t events) : m_offsets(dataset.graph.nodeCount() + 1)
{
    const Events& all = dataset.events;
    if (all.times.empty()) {
        throw InputError(
            std::format("{} has no times, and a temporal model needs a stream of events. Name its column of "
                        "times with --columns, or choose a static model such as gcn",
                        dataset.title));
    }
    const std::int64_t taken = events > 0 ? std::min(events, std::ssize(all.times)) : std::ssize(all.times);
    m_sources.assign(all.sources.begin(), all.sources.begin() + taken);
    m_targets.assign(all.targets.begin(), all.targets.begin() + taken);
    // A double holds a phase this large to 1e-5.
    constexpr double longestSpan = 0x1p36;
    while (all.times.back().since(all.times.front()) > longestSpan * m_unit) {
        m_unit *= 1000;
    }
    std::vector<bool> wasTarget(nodeCount());
    for (EventId event = 0; event < taken; ++event) {
        if (event == 0 || all.times[event] != all.times[event - 1]) {
            m_elapsed.push_back(all.times[event].since(all.times.front()) / m_unit);
        }
        m_times.push_back(static_cast<TimeRank>(m_elapsed.size() - 1));
        if (!wasTarget[m_targets[event]]) {
            wasTarget[m_targets[event]] = true;
            m_candidates.push_back(m_targets[event]);
        }
        m_candidatesAt.push_back(static_cast<NodeId>(m_candidates.size()));
        ++m_offsets[m_sources[event] + 1];
        ++m_offsets[m_targets[event] + 1];
    }
    std::inclusive_scan(m_offsets.begin(), m_offsets.end(), m_offsets.begin());
    m_entries.resize(m_offsets.back());
    std::vector<EdgeIndex> next = m_offsets;
    for (EventId event = 0; event < taken; ++event) {
        m_entries[next[m_sources[event]]++] = {m_targets[event], event, m_times[event]};
        m_entries[next[m_targets[event]]++] = {m_sources[event], event, m_times[event]};
    }
    const Graph& graph = dataset.graph;
    m_weights.resize(graph.weights.empty() ? 0 : taken, 1);
    for (EdgeIndex edge = 0; edge < std::ssize(graph.weights); ++edge) {
        if (graph.row(edge) != noRow && graph.row(edge) < taken) {
            m_weights[graph.row(edge)] = graph.weights[edge];
        }
    }
}

std::span<const Stream::Entry> Stream::before(NodeId node, TimeRank time) const
{
    const std::span all = std::span(m_entries).subspan(m_offsets[node], m_offsets[node + 1] - m_offsets[node]);
    return {all.begin(), std::ranges::lower_bound(all, time, {}, &Entry::time)};
}

NodeId Stream::negativeFor(EventId event, std::uint64_t seed) const
{
    return m_candidates[Random(Random(seed, "negatives").next() + event, "n").below(m_candidatesAt[event])];
}

std::pair<EventId, EventId> Stream::rangeOf(Part part) const
{
    const auto at = [this](int percent) { return static_cast<EventId>((std::int64_t{count()} * percent + 99) / 100); };
    if (part == Part::Training) {
        return {0, at(70)};
    }
    return part == Part::Validation ? std::pair(at(70), at(85)) : std::pair(at(85), count());
}

Random neighbourDraws(std::uint64_t seed, NodeId node, TimeRank time, int stage)
{
    const std::uint64_t pair = (static_cast<std::uint64_t>(node) << 32) | static_cast<std::uint32_t>(time);
    return {Random(seed + (static_cast<std::uint64_t>(stage) << 48), "u").next() ^ pair, "u"};
}

} // namespace gnnscope
