#include "engine/graph/sources.h"

#include "support/errors.h"
#include "support/random.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {

std::vector<NodeId> seededSources(const Graph& graph, int count, std::uint64_t seed)
{
    std::vector<bool> leadsOn(graph.nodeCount());
    for (NodeId target = 0; target < graph.nodeCount(); ++target) {
        for (const NodeId source : graph.sourcesOf(target)) {
            leadsOn[source] = leadsOn[source] || source != target;
        }
    }
    std::vector<NodeId> sources = Random(seed, "sources").permutation(graph.nodeCount());
    std::erase_if(sources, [&](NodeId node) { return !leadsOn[node]; });
    return {sources.begin(), sources.begin() + std::min<std::ptrdiff_t>(count, std::ssize(sources))};
}

NodeId findNode(const Dataset& dataset, std::string_view id)
{
    const NodeIds& ids = dataset.ids;
    const auto all = std::views::iota(0, dataset.graph.nodeCount());
    const std::optional<std::uint64_t> number = parseNumber<std::uint64_t>(trimmed(id));
    const auto found = std::ranges::find_if(all, [&](NodeId node) {
        return ids.names.empty() ? ids.number(node) == number : ids.names[node] == trimmed(id);
    });
    if (found == all.end()) {
        throw InputError(std::format("--source: {} has no node {}. Its first is {} and its last {}", dataset.title,
                                     inQuotes(id), inQuotes(ids.text(0)), inQuotes(ids.text(all.back()))));
    }
    return *found;
}

} // namespace gnnscope
