#include "engine/sampling/sampler.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace gnnscope {
namespace {

/// Each node's edges in runs of one relation, and each run in the order of time.
struct EdgeRuns {
    struct Run {
        int relation = 0;
        EdgeRow first = 0;
        int count = 0;
    };

    struct Edge {
        NodeId source = 0;
        EdgeRow place = 0; ///< in the graph
    };

    std::vector<EdgeRow> runsOfNodes{0};
    std::vector<Run> runs;
    std::vector<Edge> edges;
    std::vector<Time> times; ///< from which on both an edge and its source exist; empty unless they matter
};

EdgeRuns edgeRunsOf(const Dataset& dataset, bool byTime)
{
    const Graph& graph = dataset.graph;
    const Types& types = dataset.types;
    const auto timeOf = [&](EdgeIndex edge) {
        return std::max(dataset.edgeTimes().empty() ? beforeAllTimes : dataset.edgeTimes()[graph.rows[edge]],
                        types.nodeTimes.empty() ? beforeAllTimes : types.nodeTimes[graph.sources[edge]]);
    };
    EdgeRuns all;
    all.edges.reserve(graph.edgeCount());
    std::vector<std::tuple<int, Time, EdgeRow>> own;
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        own.clear();
        for (EdgeIndex edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
            own.emplace_back(types.empty() ? 0 : types.ofRows[graph.rows[edge]], byTime ? timeOf(edge) : Time(), edge);
        }
        std::ranges::sort(own);
        for (const auto& [relation, time, place] : own) {
            if (std::ssize(all.runs) == all.runsOfNodes.back() || all.runs.back().relation != relation) {
                all.runs.push_back({relation, static_cast<EdgeRow>(all.edges.size())});
            }
            ++all.runs.back().count;
            all.edges.push_back({graph.sources[place], place});
            all.times.resize(byTime ? all.edges.size() : 0, time);
        }
        all.runsOfNodes.push_back(static_cast<EdgeRow>(all.runs.size()));
    }
    return all;
}

/// A node as a batch reaches it. Without times, every moment is 0.
struct Visit {
    NodeId node = 0;
    int moment = 0; ///< among the distinct times of the batch's seeds
};

/// Gives a batch's nodes their places, a hop at a time.
class HopNumbering {
public:
    HopNumbering(const Types& types, Places& places, bool byTime, Batch& batch)
        : m_types(types), m_places(places), m_byTime(byTime), m_batch(batch)
    {
    }

    int momentAt(std::size_t place) const { return m_moments[place]; }

    /// Appends those that are new, type by type, and writes each one's place.
    void add(std::span<const Visit> visits, std::span<NodeId> places)
    {
        const auto before = static_cast<NodeId>(m_batch.nodes.size());
        std::vector<Visit> fresh;
        for (std::size_t index = 0; index < visits.size(); ++index) {
            NodeId& place = placeOf(visits[index]);
            if (place < 0) {
                place = before + static_cast<NodeId>(fresh.size());
                fresh.push_back(visits[index]);
            }
            places[index] = place;
        }
        const std::vector<NodeId> moved = appendByType(fresh);
        for (NodeId& place : places) {
            place = place < before ? place : moved[place - before];
        }
        m_batch.nodesWithin.push_back(static_cast<NodeId>(m_batch.nodes.size()));
    }

private:
    NodeId& placeOf(const Visit& visit)
    {
        if (!m_byTime) {
            return m_places[visit.node];
        }
        return m_timedPlaces.try_emplace((std::int64_t{visit.moment} << 32) | visit.node, -1).first->second;
    }

    /// A counting sort. Returns where each went.
    std::vector<NodeId> appendByType(const std::vector<Visit>& fresh)
    {
        const auto typeOf = [this](const Visit& visit) { return m_types.empty() ? 0 : m_types.ofEachNode[visit.node]; };
        std::vector<NodeId> next(std::max<std::size_t>(m_types.ofNodes.size(), 1));
        std::ranges::for_each(fresh, [&](const Visit& visit) { ++next[typeOf(visit)]; });
        for (int type = 0; type < std::ssize(next); ++type) {
            const auto first = static_cast<NodeId>(m_batch.nodeTypes.size());
            m_batch.nodeTypes.insert(m_batch.nodeTypes.end(), std::exchange(next[type], first), type);
        }
        m_batch.nodes.resize(m_batch.nodeTypes.size());
        m_moments.resize(m_batch.nodeTypes.size());
        std::vector<NodeId> moved;
        moved.reserve(fresh.size());
        for (const Visit& visit : fresh) {
            const NodeId place = moved.emplace_back(next[typeOf(visit)]++);
            placeOf(visit) = place;
            m_batch.nodes[place] = visit.node;
            m_moments[place] = visit.moment;
        }
        return moved;
    }

    const Types& m_types;
    Places& m_places;
    bool m_byTime;
    Batch& m_batch;
    std::vector<int> m_moments;
    std::unordered_map<std::int64_t, NodeId> m_timedPlaces;
};

std::vector<int> itemsFor(const SamplerSettings& settings)
{
    if (settings.links == nullptr) {
        return settings.trainingNodes;
    }
    std::vector<int> links(settings.links->linkedCount());
    std::iota(links.begin(), links.end(), 0);
    return links;
}

/// Draws each node's neighbours once in each relation, without replacement, as PyG's loaders do.
class TypedSampler final : public Sampler {
public:
    TypedSampler(const Dataset& dataset, const SamplerSettings& settings)
        : Sampler(dataset.graph, itemsFor(settings), settings.batchSize),
          m_dataset(dataset),
          m_settings(settings),
          m_runs(edgeRunsOf(dataset, settings.byTime))
    {
    }

private:
    Batch make(std::span<const int> items, std::uint64_t seed, Places& places) const override
    {
        Random random(seed, "neighbours");
        Batch batch;
        HopNumbering numbering(m_dataset.types, places, m_settings.byTime, batch);
        const std::vector<Time> moments =
            m_settings.links != nullptr ? addLinks(items, random, numbering, batch) : addNodes(items, numbering);
        std::vector<Visit> visits;
        std::vector<std::uint8_t> taken;
        for (std::size_t hop = 0; hop < m_settings.fanouts.size(); ++hop) {
            const std::size_t firstEdge = batch.edges.size();
            visits.clear();
            for (std::size_t place = batch.offsets.size() - 1; place < batch.nodes.size(); ++place) {
                const int moment = numbering.momentAt(place);
                drawEdges(batch.nodes[place], hop, m_settings.byTime ? moments[moment] : Time(), random, taken, batch);
                visits.resize(batch.edges.size() - firstEdge, {.moment = moment});
            }
            // In a loop of their own, these reads from the large array do not wait for each other.
            for (std::size_t index = 0; index < visits.size(); ++index) {
                const EdgeRuns::Edge edge = m_runs.edges[batch.edges[firstEdge + index]];
                visits[index].node = edge.source;
                batch.edges[firstEdge + index] = edge.place;
            }
            batch.sources.resize(batch.edges.size());
            numbering.add(visits, std::span(batch.sources).subspan(firstEdge));
        }
        return batch;
    }

    /// Numbers the seeds, at those times if any are given. Returns the distinct times, and sets each seed's place.
    std::vector<Time> addSeeds(std::span<NodeId> seeds, const std::vector<Time>& times, HopNumbering& numbering) const
    {
        std::vector<Time> moments = times;
        std::ranges::sort(moments);
        moments.erase(std::ranges::unique(moments).begin(), moments.end());
        std::vector<Visit> visits;
        for (std::size_t seed = 0; seed < seeds.size(); ++seed) {
            const auto moment =
                m_settings.byTime ? std::ranges::lower_bound(moments, times[seed % times.size()]) - moments.begin() : 0;
            visits.push_back({seeds[seed], static_cast<int>(moment)});
        }
        numbering.add(visits, seeds);
        return moments;
    }

    std::vector<Time> addNodes(std::span<const int> nodes, HopNumbering& numbering) const
    {
        std::vector<NodeId> seeds(nodes.begin(), nodes.end());
        std::vector<Time> times;
        for (const NodeId node : m_settings.byTime ? nodes : std::span<const int>()) {
            times.push_back(m_dataset.types.nodeTimes[node]);
        }
        return addSeeds(seeds, times, numbering);
    }

    std::vector<Time> addLinks(std::span<const int> links, Random& random, HopNumbering& numbering, Batch& batch) const
    {
        Pairs& pairs = batch.pairs;
        std::ranges::for_each(links, [&](int link) { pairs.append(*m_settings.links, link); });
        corruptLinks(pairs, m_dataset, m_settings.negatives, random);
        std::vector<NodeId> ends = pairs.firsts;
        ends.insert(ends.end(), pairs.seconds.begin(), pairs.seconds.end());
        std::vector<Time> moments = addSeeds(ends, pairs.times, numbering);
        pairs.firsts.assign(ends.begin(), ends.begin() + pairs.count());
        pairs.seconds.assign(ends.begin() + pairs.count(), ends.end());
        return moments;
    }

    /// A link must not see itself, so it sees only what is earlier. A node sees its own time too.
    int visibleIn(const EdgeRuns::Run& run, const Time& now) const
    {
        if (!m_settings.byTime) {
            return run.count;
        }
        const std::span times = std::span(m_runs.times).subspan(run.first, run.count);
        return static_cast<int>((m_settings.links != nullptr ? std::ranges::lower_bound(times, now)
                                                             : std::ranges::upper_bound(times, now)) -
                                times.begin());
    }

    /// Leaves their places among the runs' edges in `batch.edges`.
    void drawEdges(NodeId node, std::size_t hop, const Time& now, Random& random, std::vector<std::uint8_t>& taken,
                   Batch& batch) const
    {
        for (EdgeRow index = m_runs.runsOfNodes[node]; index < m_runs.runsOfNodes[node + 1]; ++index) {
            const EdgeRuns::Run& run = m_runs.runs[index];
            const int fanout = (m_settings.relationFanouts.empty() ? m_settings.fanouts
                                                                   : m_settings.relationFanouts[run.relation])[hop];
            const int degree = visibleIn(run, now);
            const int count = fanout < 0 ? degree : std::min(fanout, degree);
            drawWithoutReplacement(run.first, degree, count, random, taken, batch.edges);
            for (int drawn = 0; drawn < count; ++drawn) {
                batch.multiplicities.push_back(static_cast<float>(degree) / static_cast<float>(count));
                batch.relations.push_back(run.relation);
            }
        }
        batch.offsets.push_back(std::ssize(batch.edges));
    }

    const Dataset& m_dataset;
    SamplerSettings m_settings;
    EdgeRuns m_runs;
};

} // namespace

std::unique_ptr<Sampler> makeTypedSampler(const Dataset& dataset, const SamplerSettings& settings)
{
    return std::make_unique<TypedSampler>(dataset, settings);
}

} // namespace gnnscope
