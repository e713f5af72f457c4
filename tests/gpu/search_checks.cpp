#include "tests/gpu/kernel_checks.h"

#include <algorithm>

namespace gnnscope {
namespace {

std::vector<int> serialDepths(const Graph& outgoing)
{
    std::vector<int> depths(outgoing.nodeCount(), -1);
    std::vector<NodeId> queue{0};
    depths[0] = 0;
    for (std::size_t place = 0; place < queue.size(); ++place) {
        for (const NodeId next : outgoing.sourcesOf(queue[place])) {
            if (depths[next] < 0) {
                depths[next] = depths[queue[place]] + 1;
                queue.push_back(next);
            }
        }
    }
    return depths;
}

} // namespace

void checkSearch(Trial& trial)
{
    const Graph outgoing = transposed(trial.graph);
    const std::vector<int> depths = serialDepths(outgoing);
    const std::unique_ptr<GpuSearch> search = trial.gpu.prepareSearch(outgoing, trial.graph);
    // Each kernel alone, and then all in turn.
    for (int mix = 0; mix < 4; ++mix) {
        search->clear();
        search->receive({.frontier = {.items = {0}}, .visited = {.items = {0}}}, {1, outgoing.inDegree(0)});
        for (int depth = 1; depth <= std::ranges::max(depths) + 1; ++depth) {
            const auto method = static_cast<SearchMethod>(1 + (mix < 3 ? mix : depth % 3));
            trial.expect("a frontier's size", static_cast<double>(search->advance(method, depth, true).nodes),
                         static_cast<double>(std::ranges::count(depths, depth)), 0);
        }
        std::vector<Visit> visits(trial.nodes);
        search->download([&](int depth, std::span<const Arrival> arrivals) {
            std::ranges::for_each(arrivals, [&](Arrival arrival) { visits[arrival.node] = {depth, arrival.parent}; });
        });
        int wrong = 0;
        for (NodeId node = 1; node < trial.nodes; ++node) {
            const auto [depth, parent] = visits[node];
            const bool fits = depth == depths[node] &&
                              std::ranges::binary_search(trial.graph.sourcesOf(node), parent) &&
                              depths[parent] == depth - 1;
            wrong += depths[node] < 0 || fits ? 0 : 1;
        }
        trial.expect("the count of wrong visits", wrong, 0, 0);
    }
}

} // namespace gnnscope
