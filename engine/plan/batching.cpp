#include "engine/plan/batching.h"

#include "engine/plan/typed_data.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

Batching batchingOfGraphs(const Workload& workload, const Dataset& dataset)
{
    const int size = workload.batchSize.value_or(UsualValues::graphsInBatch);
    if (size < 1) {
        throw InputError("a batch needs a size above zero");
    }
    for (NodeId target = 0; target < std::ssize(dataset.graphOf); ++target) {
        for (const NodeId source : dataset.graph.sourcesOf(target)) {
            if (dataset.graphOf[source] != dataset.graphOf[target]) {
                throw InputError(std::format("{}: the edge from {} to {} joins two graphs, so they cannot go into "
                                             "separate batches. Use --task train",
                                             dataset.title, dataset.ids.text(source), dataset.ids.text(target)));
            }
        }
    }
    return {.size = size, .ofGraphs = true};
}

std::vector<std::vector<int>> fanoutsByRelation(const Workload& workload, const Types& types, std::size_t hops)
{
    std::vector<std::vector<int>> all(workload.fanoutsOf.empty() ? 0 : types.ofEdges.size(), workload.fanouts);
    for (const auto& [name, fanouts] : workload.fanoutsOf) {
        const std::vector<int> relations = edgeTypesNamed(types, name);
        if (relations.empty()) {
            throw InputError("--fanouts-of: " + unknownName("edge type", name, edgeTypeNames(types)));
        }
        if (fanouts.size() != workload.fanouts.size() || std::ranges::min(fanouts) < -1) {
            throw InputError(
                std::format("--fanouts-of: {} needs {}, as many as --fanouts has. Each is 0 or more, or -1 for all",
                            inQuotes(name), formatCount(std::ssize(workload.fanouts), "number")));
        }
        std::ranges::for_each(relations, [&](int relation) { all[relation] = fanouts; });
    }
    std::ranges::for_each(all, [&](std::vector<int>& fanouts) { fanouts.resize(hops); });
    return all;
}

} // namespace

Batching batchingOf(const Workload& workload, const Model& model, const Dataset& dataset, Level level)
{
    constexpr std::size_t mostHops = 16;
    if (level == Level::Graphs) {
        return batchingOfGraphs(workload, dataset);
    }
    if (std::ranges::count(model.operators, Domain::Graphs, &Operator::domain) > 0) {
        throw InputError("a batch of sampled neighbours has no whole graph to read out. Use --task train");
    }
    Batching batching{workload.batchSize.value_or(UsualValues::of(false).batchSize), workload.fanouts,
                      workload.graph.featureFile};
    if (batching.size < 1 || batching.fanouts.empty() || batching.fanouts.size() > mostHops ||
        std::ranges::any_of(batching.fanouts, [](int fanout) { return fanout < 1 && fanout != -1; })) {
        throw InputError(std::format(
            "a batch needs a size above zero, and 1 to {} fan-outs, each above zero or -1 for all", mostHops));
    }
    batching.fanouts.resize(std::min<std::size_t>(batching.fanouts.size(), hopsOf(model)));
    batching.relationFanouts = fanoutsByRelation(workload, dataset.types, batching.fanouts.size());
    return batching;
}

int hopsOf(const Model& model)
{
    std::vector<int> hops;
    for (const Operator& op : model.operators) {
        const int before = std::max(op.input != none ? hops[op.input] : 0, op.other != none ? hops[op.other] : 0);
        hops.push_back(before + (op.kind == OperatorKind::Aggregate && op.domain == Domain::Nodes ? 1 : 0));
    }
    return hops.back();
}

} // namespace gnnscope
