#pragma once

#include "engine/graph/generators.h"
#include "tests/support/problems.h"

#include <array>
#include <memory>

namespace gnnscope {

/// Three node types of different widths, of which one has no features and one receives nothing. One relation is
/// empty, one has loops, and the last node of each type is isolated.
inline Dataset awkwardTypedGraph(int seed, int edgesInLargest = 60)
{
    Random random(seed, "typed");
    const NodeId scale = 8 + (edgesInLargest / 2);
    Dataset dataset{.format = "test"};
    EdgeList edges;
    for (const auto& [name, width] : {std::pair("paper", 7), {"author", 0}, {"venue", 3}}) {
        const NodeId count = scale + random.below(9);
        dataset.types.ofNodes.push_back({.name = name,
                                         .first = edges.nodes,
                                         .count = count,
                                         .features = {width, randomNumbers(random, std::int64_t{width} * count)}});
        edges.nodes += count;
    }
    NodeType& papers = dataset.types.ofNodes.front();
    papers.labels.classes = 4;
    std::generate_n(std::back_inserter(papers.labels.values), papers.count, [&] { return random.below(4); });
    dataset.types.ofEdges = {{0, "cites", 0}, {1, "writes", 0}, {0, "names", 1}, {2, "hosts", 0}, {2, "bans", 1}};
    const std::array counts{edgesInLargest, 40, 25, 12, 0};
    for (int relation = 0; relation < std::ssize(counts); ++relation) {
        const EdgeType& type = dataset.types.ofEdges[relation];
        const auto anyOf = [&](const NodeType& nodes) { return nodes.first + random.below(nodes.count - 1); };
        for (int edge = 0; edge < counts.at(relation); ++edge) {
            const NodeId source = anyOf(dataset.types.ofNodes[type.source]);
            edges.add(source, relation == 0 && edge < 2 ? source : anyOf(dataset.types.ofNodes[type.target]));
            dataset.types.ofRows.push_back(relation);
        }
    }
    edges.numberRows();
    dataset.graph = buildGraph(edges);
    return dataset;
}

inline Problem typedProblem(Dataset dataset, const std::string& model, Workload workload)
{
    const ModelFile file = openModel(model);
    for (const ModelSetting& setting : settingsOf(file)) {
        if (setting.name == "hidden") {
            workload.settings.try_emplace("hidden", 8 + (4 * (workload.seed % 4)));
        }
    }
    workload.threads = 2;
    return makeProblem(std::make_shared<const Dataset>(std::move(dataset)), file, workload);
}

/// Of nodes for even seeds, and otherwise of links, with each decoder in turn.
inline Workload typedWorkload(int seed, const std::string& task)
{
    Workload workload{.task = task, .seed = static_cast<std::uint64_t>(seed)};
    if (seed % 2 == 1) {
        workload.predict = "links";
        workload.predictType = "writes";
        workload.decoder = std::array{"dot", "distmult", "mlp"}.at(seed / 2 % 3);
        workload.negatives = 1 + (seed / 2 % 2);
    }
    workload.inverseRelations = seed % 5 == 4;
    return workload;
}

inline constexpr std::array typedModelNames{"sage", "rgcn",  "rgat", "hgt",      "lightgcn", "gcn",
                                            "gat",  "gatv2", "gin",  "gatedgcn", "edgeconv"};

} // namespace gnnscope
