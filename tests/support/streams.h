#pragma once

#include "engine/graph/generators.h"
#include "tests/support/problems.h"

namespace gnnscope {

struct TimedEdge {
    NodeId source;
    NodeId target;
    std::int64_t time;
};

inline Dataset streamOf(NodeId nodes, const std::vector<TimedEdge>& events)
{
    Dataset dataset;
    EdgeList edges{.nodes = nodes};
    for (const TimedEdge& event : events) {
        edges.add(event.source, event.target);
        dataset.events.times.push_back({event.time});
    }
    dataset.events.sources = edges.sources;
    dataset.events.targets = edges.targets;
    edges.numberRows();
    dataset.graph = buildGraph(edges);
    return dataset;
}

/// With ties, loops, repeats, and ages both within and beyond the time table.
inline std::vector<TimedEdge> awkwardEvents(Random& random, NodeId nodes, int count)
{
    std::vector<TimedEdge> events(count);
    std::int64_t time = 1'700'000'000;
    for (TimedEdge& event : events) {
        time += std::array{0, 0, 1, 7, 300, 20'000}.at(random.below(6));
        event = {random.below(nodes), random.below(3) == 0 ? 0 : random.below(nodes), time};
    }
    return events;
}

/// The built-in ones, and one of the kind that a user might write.
inline std::vector<ModelFile> temporalModels()
{
    std::vector<ModelFile> files = builtInModels();
    std::erase_if(files, std::not_fn(looksTemporal));
    files.push_back({.name = "own", .text = R"(
model own(hidden = 8, neighbours = 3):
    seen = memory(hidden)
    h = tanh(linear(x, hidden) + seen)
    with events:
        write(seen, scatter_mean(source(h) * target(h)))
    with uniform(neighbours):
        h = h + max(source(h) * time_encoding(edge_age, hidden))
    with recent(neighbours):
        return sigmoid(linear(concat(h, mean(edge_weight * source(h))), hidden))
)"});
    return files;
}

/// Odd seeds have edge features.
inline Problem streamProblem(int seed, const ModelFile& file, Task task, const std::vector<TimedEdge>& events)
{
    constexpr NodeId nodes = 12;
    Random random(seed, "stream problem");
    const int heads = 1 + random.below(2);
    const std::map<std::string, double> drawn{{"hidden", heads * (3 + random.below(9))},
                                              {"heads", heads},
                                              {"neighbours", 1 + random.below(5)},
                                              {"slots", 3},
                                              {"uniform", seed % 5 == 4 ? 1 : 0}};
    Workload workload{.task = task == Task::Train ? "train" : "infer",
                      .seed = static_cast<std::uint64_t>(seed),
                      .batchSize = 5 + random.below(9)};
    for (const ModelSetting& setting : settingsOf(file)) {
        workload.settings[setting.name] = drawn.contains(setting.name) ? drawn.at(setting.name) : setting.usual;
    }
    const int features = 2 + random.below(20);
    Dataset dataset = streamOf(nodes, events);
    if (seed % 2 == 1) {
        dataset.edgeFeatures = {3, randomNumbers(random, 3 * std::ssize(events))};
    }
    return problemOf(std::move(dataset), file, workload, {.features = features});
}

inline Problem streamProblem(int seed, const ModelFile& file, Task task, int count = 70)
{
    Random random(seed, "events");
    return streamProblem(seed, file, task, awkwardEvents(random, 12, count));
}

} // namespace gnnscope
