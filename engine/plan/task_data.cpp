#include "engine/plan/task_data.h"

#include "engine/plan/links.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <memory>

namespace gnnscope {
namespace {

std::vector<int> labelledNodeTypes(const Dataset& typed)
{
    const std::vector<NodeType>& types = typed.types.ofNodes;
    std::vector<int> labelled;
    for (int type = 0; type < std::ssize(types); ++type) {
        if (!(types.size() == 1 ? typed.nodeLabels : types[type].labels).empty()) {
            labelled.push_back(type);
        }
    }
    return labelled;
}

int usualNodeType(const Dataset& typed)
{
    const std::vector<int> labelled = labelledNodeTypes(typed);
    if (labelled.size() > 1) {
        const std::vector<NodeType>& types = typed.types.ofNodes;
        throw InputError(std::format("{}: both {} and {} have labels, so choose one with --predict-type", typed.title,
                                     inQuotes(types[labelled[0]].name), inQuotes(types[labelled[1]].name)));
    }
    return labelled.empty() ? 0 : labelled.front();
}

/// Sets the level and the node type. Returns the edge types whose links are predicted, or none for the usual ones.
std::vector<int> choosePrediction(const Dataset& typed, const Workload& workload, TaskData& data)
{
    const Types& types = typed.types;
    const std::string& name = workload.predictType;
    if (name.empty()) {
        const bool hasOnlyLinks =
            (holdsTriples(typed) || !typed.edgeLabels.split.empty()) && labelledNodeTypes(typed).empty();
        data.level = workload.predict.empty() && hasOnlyLinks ? Level::Links : data.level;
        data.nodeType = data.level == Level::Nodes ? usualNodeType(typed) : -1;
        return {};
    }
    const auto nodeType = std::ranges::find(types.ofNodes, name, &NodeType::name);
    std::vector<int> edgeTypes = edgeTypesNamed(types, name);
    if (nodeType != types.ofNodes.end() && (workload.predict.empty() || workload.predict == "nodes")) {
        data.level = Level::Nodes;
        data.nodeType = static_cast<int>(nodeType - types.ofNodes.begin());
        return {};
    }
    if (!edgeTypes.empty() && (workload.predict.empty() || workload.predict == "links")) {
        data.level = Level::Links;
        return edgeTypes;
    }
    if (nodeType != types.ofNodes.end() || !edgeTypes.empty()) {
        throw InputError(std::format("--predict-type: {} is {} type, which does not go with --predict {}",
                                     inQuotes(name), edgeTypes.empty() ? "a node" : "an edge", workload.predict));
    }
    std::vector<std::string> known = namesOf(types.ofNodes);
    std::ranges::copy(edgeTypeNames(types), std::back_inserter(known));
    throw InputError("--predict-type: " + unknownName("type", name, known));
}

} // namespace

TaskData taskDataFor(std::shared_ptr<const Dataset> dataset, const Workload& workload, Featureless featureless)
{
    TaskData data{.level = levelFor(*dataset, workload.predict)};
    if (dataset->types.empty()) {
        if (!workload.predictType.empty() || !workload.fanoutsOf.empty()) {
            throw InputError(std::format(
                "--predict-type and --fanouts-of are for typed graphs, and {} has one kind of node and one of edge",
                dataset->title));
        }
        data.dataset = std::move(dataset);
        return data;
    }
    const std::vector<int> edgeTypes = choosePrediction(*dataset, workload, data);
    Dataset flat = flattened(*dataset, featureless, workload, data.notes);
    if (data.level == Level::Nodes) {
        labelNodeType(*dataset, data.nodeType, workload, flat, data.notes);
    } else if (data.level == Level::Links) {
        data.links = typedLinkObjective(flat, edgeTypes, workload.seed, linkTaskFor(*dataset, workload));
    }
    // Only now, so that no held-out link has an inverse.
    if (workload.inverseRelations.value_or(holdsTriples(*dataset))) {
        addInverseRelations(flat);
        data.notes.push_back(
            std::format("Each relation gets an inverse, which makes {} relations.", flat.types.ofEdges.size()));
    }
    data.dataset = std::make_shared<const Dataset>(std::move(flat));
    return data;
}

} // namespace gnnscope
