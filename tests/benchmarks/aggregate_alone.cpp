// Usage: aggregate_alone GENERATOR file|community PASSES [CACHES]
// Runs the aggregation kernel with AVX2 on one thread. With CACHES, it prints the last pass's simulated misses by
// level.
#include "engine/graph/generators.h"
#include "engine/graph/node_order.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/tasks.h"
#include "profiling/cache_geometry.h"
#include "profiling/cache_simulator.h"

#include <algorithm>
#include <iostream>

namespace gnnscope {
namespace {

void aggregateAlone(const std::vector<std::string>& words)
{
    constexpr std::int64_t width = 128;
    Graph graph = generate(words.at(0), 0).value_or(Dataset()).graph;
    graph = reordered(graph, orderNodes(graph, words.at(1) == "file" ? NodeOrder::File : NodeOrder::Community, 0));
    graph.weights.assign(graph.sources.size(), 1);
    const std::int64_t rows = graph.nodeCount();
    Scratch room;
    float* input = room.reserve(2 * rows * width);
    std::fill_n(input, 2 * rows * width, 1.0F);

    KernelContext context{.instructions = findInstructionSet("avx2"), .prefetchLines = 64};
    std::optional<CacheSimulator> simulator;
    CacheCounts counts;
    if (words.size() > 3) {
        context.simulator = &simulator.emplace(parseCaches(words[3]), 1, 1);
        context.simulator->countInto(counts, nullptr);
    }
    for (int pass = 0; pass < std::stoi(words.at(2)); ++pass) {
        counts = {};
        aggregateSum(context, {graph.offsets.data(), graph.sources.data(), graph.weights.data()}, {input, rows, width},
                     {}, {input + (rows * width), rows, width});
    }
    if (simulator) {
        std::cout << counts.reached[1] << ' ' << counts.reached[2] << '\n';
    }
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    try {
        gnnscope::aggregateAlone({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
