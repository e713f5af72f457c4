#pragma once

#include "engine/graph/completion.h"
#include "engine/language/model_file.h"
#include "engine/reference/checker.h"
#include "engine/workloads/program.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

#include <cmath>

namespace gnnscope {

inline const Cancellation never;

/// Has every kind of operator, values that are read twice, and a dropout before the output.
inline ModelFile tangledModel()
{
    return {.name = "tangled",
            .text = "model tangled(hidden = 4, layers = 0, dropout = 0):\n"
                    "    a = linear(x, hidden)\n"
                    "    b = dropout(relu(a + sum(edge_weight * source(a))), dropout)\n"
                    "    with self_loops:\n"
                    "        c = mean(edge_norm * source(b + b))\n"
                    "    d = relu(max(source(c))) + linear(max(source(x)), hidden) + a\n"
                    "    return dropout(linear(sum(source(d)), classes), dropout)\n"};
}

/// typed_models_test has those.
inline bool isForTypedGraphs(const ModelFile& file)
{
    return file.text.find("with per_") != std::string::npos || file.name == "lightgcn";
}

/// The built-in models, the tests' own, and the examples of the manual.
inline std::vector<ModelFile> everyModel()
{
    std::vector<ModelFile> files = builtInModels();
    std::erase_if(files, looksTemporal);
    files.push_back(tangledModel());
    files.push_back({.name = "own", .text = contentOf(GNNSCOPE_SOURCE_DIR "/tests/frameworks/own.gnn")});
    files.push_back({.name = "edges", .text = contentOf(GNNSCOPE_SOURCE_DIR "/tests/frameworks/edges.gnn")});
    const std::string manual = contentOf(GNNSCOPE_SOURCE_DIR "/docs/language.md");
    for (std::size_t start = manual.find("```gnn"); start != std::string::npos;
         start = manual.find("```gnn", start + 1)) {
        files.push_back({.name = std::format("example at {}", start),
                         .text = manual.substr(start + 6, manual.find("```", start + 6) - start - 6)});
    }
    std::erase_if(files, isForTypedGraphs);
    return files;
}

inline Problem problemOf(Dataset dataset, const ModelFile& file, Workload workload = {},
                         const GraphChoice& completion = {})
{
    completeDataset(dataset, completion, workload.seed);
    workload.threads = 2;
    return makeProblem(std::make_shared<const Dataset>(std::move(dataset)), file, workload);
}

/// Trains for classes, flags, numbers or links, of nodes or of graphs. Even seeds train for the classes of nodes.
inline Problem randomProblem(int seed, const ModelFile& file, Task task)
{
    Random random(seed, "problem");
    EdgeList edges = awkwardEdges(random, 8 + random.below(seed % 7 == 0 ? 700 : 40));
    // Batch norm on edges cannot train on fewer than two.
    while (edges.count() < 2 && file.text.find("batch_norm") != std::string::npos) {
        edges.add(0, 1);
        edges.weights.resize(edges.weights.empty() ? 0 : edges.count(), 1);
    }
    edges.numberRows();
    Dataset dataset{.graph = buildGraph(edges), .edgeFeatures = {2, randomNumbers(random, 2 * edges.count())}};
    Workload workload{.task = task == Task::Train ? "train" : "infer", .seed = static_cast<std::uint64_t>(seed)};
    if (seed % 4 == 3 || file.text.find("readout") != std::string::npos) {
        dataset.graphs = 6;
        std::generate_n(std::back_inserter(dataset.graphOf), edges.nodes,
                        [&] { return random.below(dataset.graphs - 1); });
        dataset.graphLabels.targets = {3, randomNumbers(random, 18)};
        for (float& target : dataset.graphLabels.targets.values) {
            target = target < -0.8F ? NAN : (seed % 8 == 3 ? std::round(std::abs(target)) : target);
        }
        workload.readout = std::array{"sum", "mean", "max"}.at(random.below(3));
    } else if (seed % 6 == 5 && edges.nodes > 20 && edges.count() > 20) {
        workload.predict = "links";
    }
    const int heads = 1 + random.below(6);
    const std::map<std::string, double> drawn{{"hidden", 2 * heads * (1 + random.below(9))},
                                              {"heads", heads},
                                              {"hops", 1 + random.below(3)},
                                              {"layers", 1 + random.below(3)},
                                              {"dropout", 0.5 * random.below(2)}};
    for (const ModelSetting& setting : settingsOf(file)) {
        workload.settings[setting.name] = drawn.contains(setting.name) ? drawn.at(setting.name) : setting.usual;
    }
    return problemOf(std::move(dataset), file, workload,
                     {.features = 3 + random.below(70), .classes = 2 + random.below(9)});
}

/// Empty if the variant passes its check.
inline std::string faultOf(Checker& checker, const Problem& problem, const std::string& variant)
{
    const Check check = checker.check(prepareProgram(problem, Variant(variant))->gatherEvidence(never));
    return check.passed ? ""
                        : std::format("seed {}, {}, {}: {} in {}", problem.seed, problem.model.name, variant,
                                      check.maxError.value_or(NAN), check.worst);
}

} // namespace gnnscope
