// Splits the links of a typed graph, and hides the held-out ones from the model.
#include "engine/plan/links.h"
#include "engine/plan/typed_data.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

namespace gnnscope {
namespace {

struct TypedLink {
    int relation = 0;
    NodeId source = 0;
    NodeId target = 0;
    Part part = Part::Training;
    Time time;

    std::tuple<int, NodeId, NodeId> key() const { return {relation, source, target}; }
    auto operator<=>(const TypedLink&) const = default;
};

/// By relation, those whose edges are its own reversed: nine in ten of them, or any under the name that PyG gives a
/// reverse. A symmetric relation is among its own. Each triple is a fact by itself, so triples have none.
std::vector<std::set<int>> reversesOf(const Dataset& flat, const EdgeList& edges)
{
    const Types& types = flat.types;
    std::vector<std::set<int>> reverses(types.ofEdges.size());
    if (holdsTriples(flat)) {
        return reverses;
    }
    const Graph& graph = flat.graph;
    std::vector<EdgeIndex> sizes(types.ofEdges.size());
    std::map<std::pair<int, int>, EdgeIndex> mirrored;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        const int relation = types.ofRows[edges.rows[edge]];
        ++sizes[relation];
        std::set<int> back;
        for (const NodeId& place :
             std::ranges::equal_range(graph.sourcesOf(edges.sources[edge]), edges.targets[edge])) {
            back.insert(types.ofRows[graph.rows[&place - graph.sources.data()]]);
        }
        std::ranges::for_each(back, [&](int other) { ++mirrored[{other, relation}]; });
    }
    for (const auto& [both, count] : mirrored) {
        const auto [relation, reverse] = both;
        const std::string& name = types.ofEdges[relation].relation;
        const std::string& reverseName = types.ofEdges[reverse].relation;
        if (10 * count >= 9 * sizes[reverse] || reverseName == "rev_" + name || name == "rev_" + reverseName) {
            reverses[relation].insert(reverse);
        }
    }
    return reverses;
}

/// Of two that reverse each other, the one that is not called rev_, or else the earlier.
std::vector<int> forwardRelations(const Types& types, const std::vector<std::set<int>>& reverses)
{
    std::vector<int> order(reverses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order,
                                  [&](int relation) { return !types.ofEdges[relation].relation.starts_with("rev_"); });
    std::set<int> covered;
    std::vector<int> forward;
    for (const int relation : order) {
        if (!covered.contains(relation)) {
            forward.push_back(relation);
            covered.insert(reverses[relation].begin(), reverses[relation].end());
        }
    }
    return forward;
}

class LinkSplitter {
public:
    LinkSplitter(Dataset& flat, const LinkTask& task)
        : m_flat(flat),
          m_edges(edgesOf(flat.graph)),
          m_reverses(reversesOf(flat, m_edges)),
          m_objective{.kind = Objective::Kind::Links, .width = outputWidthFor(flat, Level::Links), .links = task}
    {
        m_objective.links.symmetric.clear();
        for (int relation = 0; relation < std::ssize(m_reverses); ++relation) {
            m_objective.links.symmetric.push_back(m_reverses[relation].contains(relation));
        }
    }

    Objective split(std::vector<int> edgeTypes, std::uint64_t seed)
    {
        if (edgeTypes.empty()) {
            edgeTypes = forwardRelations(m_flat.types, m_reverses);
            if (edgeTypes.size() > 1 && !holdsTriples(m_flat)) {
                m_objective.assumptions.push_back(
                    std::format("The links of {} are predicted. --predict-type would choose one.",
                                formatCount(std::ssize(edgeTypes), "edge type")));
            }
        }
        listLinks({edgeTypes.begin(), edgeTypes.end()});
        if (m_flat.edgeLabels.split.empty()) {
            drawParts(seed);
        }
        fillPairs();
        redrawUnlinked(m_objective.validationPairs, m_flat, {1, m_objective.links.ofTriples},
                       Random(seed, "validation pairs").next());
        redrawUnlinked(m_objective.testPairs, m_flat, {1, m_objective.links.ofTriples},
                       Random(seed, "test pairs").next());
        hideHeldOut();
        return std::move(m_objective);
    }

private:
    TypedLink linkOf(int relation, NodeId source, NodeId target) const
    {
        const bool swaps = m_objective.links.symmetric[relation] && source > target;
        return {relation, swaps ? target : source, swaps ? source : target};
    }

    /// Each once, with the earliest part and time that the data gives it.
    void listLinks(const std::set<int>& predicted)
    {
        const std::vector<Part>& parts = m_flat.edgeLabels.split;
        const std::vector<Time>& times = m_flat.edgeTimes();
        const std::vector<Time>& nodeTimes = m_flat.types.nodeTimes;
        for (EdgeIndex edge = 0; edge < m_edges.count(); ++edge) {
            const EdgeRow row = m_edges.rows[edge];
            TypedLink link = linkOf(m_flat.types.ofRows[row], m_edges.sources[edge], m_edges.targets[edge]);
            link.part = parts.empty() ? Part::Training : parts[row];
            link.time = times.empty() ? beforeAllTimes : times[row];
            if (!nodeTimes.empty()) {
                link.time = std::max({link.time, nodeTimes[link.source], nodeTimes[link.target]});
            }
            if (predicted.contains(link.relation) && link.part != Part::None) {
                m_links.push_back(link);
            }
        }
        std::ranges::sort(m_links);
        m_links.erase(std::ranges::unique(m_links, {}, &TypedLink::key).begin(), m_links.end());
        m_haveTimes = !m_links.empty() && std::ranges::count(m_links, beforeAllTimes, &TypedLink::time) == 0;
    }

    void drawParts(std::uint64_t seed)
    {
        std::vector<int> order = Random(seed, "link split").permutation(static_cast<int>(m_links.size()));
        if (m_haveTimes) {
            std::ranges::stable_sort(order, {}, [this](int link) { return m_links[link].time; });
        }
        std::vector<Part> parts(m_links.size(), Part::Training);
        drawSplit(order, 0.85, 0.05, parts);
        for (std::size_t link = 0; link < parts.size(); ++link) {
            m_links[link].part = parts[link];
        }
        m_objective.assumptions.emplace_back(
            m_haveTimes ? "The links have no split, so the last 10% in time go to the test, and the 5% before them to "
                          "validation."
                        : "The links have no split, so a seeded one gives 5% to validation and 10% to the test.");
    }

    void fillPairs()
    {
        const std::array parts{&m_objective.trainingPairs, &m_objective.validationPairs, &m_objective.testPairs};
        for (const TypedLink& link : m_links) {
            Pairs& pairs = *parts.at(static_cast<std::size_t>(link.part) - 1);
            pairs.firsts.push_back(link.source);
            pairs.seconds.push_back(link.target);
            pairs.linked.push_back(1);
            pairs.relations.push_back(link.relation);
            pairs.times.resize(m_haveTimes ? pairs.count() : 0, link.time);
        }
    }

    void hideHeldOut()
    {
        std::vector<std::tuple<int, NodeId, NodeId>> hidden;
        std::int64_t heldOut = 0;
        for (const TypedLink& link : m_links) {
            if (link.part == Part::Training) {
                continue;
            }
            ++heldOut;
            hidden.push_back(link.key());
            for (const int reverse : m_reverses[link.relation]) {
                hidden.emplace_back(reverse, link.target, link.source);
                if (m_objective.links.symmetric[link.relation]) {
                    hidden.emplace_back(reverse, link.source, link.target);
                }
            }
        }
        std::ranges::sort(hidden);
        const std::vector<Part>& parts = m_flat.edgeLabels.split;
        std::vector<bool> dropped(m_edges.count());
        for (EdgeIndex edge = 0; edge < m_edges.count(); ++edge) {
            const EdgeRow row = m_edges.rows[edge];
            // The data's own split holds for the relations that are not predicted too.
            dropped[edge] =
                (!parts.empty() && parts[row] > Part::Training) ||
                std::ranges::binary_search(
                    hidden, std::tuple(m_flat.types.ofRows[row], m_edges.sources[edge], m_edges.targets[edge]));
        }
        m_flat.graph = withoutEdges(m_flat.graph, dropped);
        m_objective.assumptions.push_back(
            std::format("The model sees the graph without its {} for validation and the test, which leaves {}.",
                        formatCount(heldOut, "link"), formatCount(m_flat.graph.edgeCount(), "edge")));
    }

    Dataset& m_flat;
    EdgeList m_edges;
    std::vector<std::set<int>> m_reverses;
    Objective m_objective;
    std::vector<TypedLink> m_links;
    bool m_haveTimes = false;
};

} // namespace

Objective typedLinkObjective(Dataset& flat, std::vector<int> edgeTypes, std::uint64_t seed, const LinkTask& task)
{
    return LinkSplitter(flat, task).split(std::move(edgeTypes), seed);
}

} // namespace gnnscope
