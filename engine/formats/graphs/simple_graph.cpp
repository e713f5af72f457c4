#include "engine/formats/graphs/simple_graph.h"

#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {

void simplifyAsPygDoes(Dataset& dataset, bool dropsLoops)
{
    const EdgeList all = edgesOf(dataset.graph);
    FloatTable& features = dataset.edgeFeatures;
    EdgeList kept{.nodes = all.nodes};
    EdgeIndex loops = 0;
    for (EdgeIndex edge = 0; edge < all.count(); ++edge) {
        const bool repeats =
            edge > 0 && all.sources[edge] == all.sources[edge - 1] && all.targets[edge] == all.targets[edge - 1];
        if (dropsLoops && all.sources[edge] == all.targets[edge]) {
            ++loops;
        } else if (!repeats) {
            kept.add(all.sources[edge], all.targets[edge]);
            kept.rows.resize(all.rows.empty() ? 0 : kept.count(), dataset.graph.row(edge));
        } else if (features.width > 0) {
            float* sum = &features.values[static_cast<std::size_t>(kept.rows.back()) * features.width];
            std::transform(sum, sum + features.width, features.row(all.rows[edge]).begin(), sum, std::plus());
        }
    }
    if (const EdgeIndex repeats = all.count() - loops - kept.count(); repeats > 0) {
        dataset.assumptions.push_back(
            std::format("As in PyG, repeated edges are merged, which removed {}.", formatCount(repeats, "edge")));
    }
    if (loops > 0) {
        dataset.assumptions.push_back(
            std::format("As in PyG, loops are dropped, which removed {}. --as-stored keeps them.",
                        formatCount(loops, "self loop")));
    }
    dataset.graph = buildGraph(kept);
}

} // namespace gnnscope
