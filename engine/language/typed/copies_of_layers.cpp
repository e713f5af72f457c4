#include "engine/language/typed/typed_model.h"

#include <ranges>
#include <set>
#include <utility>

namespace gnnscope {
namespace {

bool reducesMessages(const Operator& op)
{
    return op.is(Relation::Neighbours) || op.is(Relation::Incoming);
}

/// For each operator, whether it runs once for each relation. A model's own body has no layer around its aggregations,
/// so there each one counts as a layer by itself.
std::vector<bool> runPerRelation(const Model& model)
{
    std::set<int> passingCalls;
    for (const Operator& op : model.operators) {
        if (reducesMessages(op) && op.call != none) {
            passingCalls.insert(op.call);
        }
    }
    std::vector<bool> inside;
    inside.reserve(model.operators.size());
    for (const Operator& op : model.operators) {
        const bool ofLayer = passingCalls.contains(op.call) && op.domain != Domain::Graphs;
        inside.push_back(ofLayer || isEdges(op.domain) || reducesMessages(op));
    }
    return inside;
}

/// Such a table has a row for each node already, whatever its type.
bool embedsEachNode(const Model& model, const Operator& op)
{
    if (op.kind != OperatorKind::Embedding) {
        return false;
    }
    int column = 0;
    const Operator* read = &model.operators[op.input];
    for (; read->input != none; read = &model.operators[read->input]) {
        column += read->firstColumn;
    }
    int first = model.sizes.features;
    for (const std::string& name : model.sizes.appended | std::views::reverse) {
        first -= model.sizes.widthOfAttribute(name);
        if (first == column && read->kind == OperatorKind::Input) {
            return name == nodeIdAttribute || name == learnedRowAttribute;
        }
    }
    return false;
}

/// to_hetero puts the relation right after the layer's own name.
void copyConstants(Model& model, const std::string& prefix)
{
    for (const auto& [key, value] : std::exchange(model.constants, {})) {
        if (!key.starts_with(prefix + ".")) {
            model.constants[key] = value;
            continue;
        }
        for (const Schema::EdgeKind& relation : model.sizes.schema->relations) {
            model.constants[std::string(key).insert(prefix.size(), "." + relation.key)] = value;
        }
    }
}

} // namespace

void markCopiesOfLayers(Model& model)
{
    const std::vector<bool> inside = runPerRelation(model);
    std::set<int> copiedLayers;
    for (int index = 1; index <= model.output(); ++index) {
        Operator& op = model.operators[index];
        const bool hasOwnWeights = op.parameter != none && op.domain != Domain::Graphs && !embedsEachNode(model, op);
        if (inside[index] && (hasOwnWeights || reducesMessages(op) || op.kind == OperatorKind::Softmax)) {
            op.per = WeightsPer::Relation;
            copiedLayers.insert(op.layer);
        } else if (hasOwnWeights) {
            op.per = WeightsPer::NodeType;
        }
    }
    model.layersAreCopied = true;
    copiedLayers.erase(none);
    for (const int layer : copiedLayers) {
        const std::string& prefix = model.layers[layer].prefix;
        for (ParameterShape& shape : model.parameters) {
            shape.typeAt = shape.key.starts_with(prefix + ".") ? prefix.size() : shape.typeAt;
        }
        copyConstants(model, prefix);
    }
}

Model withSumsAfterLayers(const Model& model)
{
    const std::vector<bool> inside = runPerRelation(model);
    Model summed = model;
    summed.operators.clear();
    std::vector<int> withinLayer;
    std::vector<int> outsideLayer;
    for (int index = 0; index <= model.output(); ++index) {
        Operator op = model.operators[index];
        for (int* read : {&op.input, &op.other}) {
            if (*read != none) {
                const bool sameLayer = op.call != none && model.operators[*read].call == op.call;
                *read = sameLayer && inside[index] ? withinLayer[*read] : outsideLayer[*read];
            }
        }
        summed.operators.push_back(op);
        withinLayer.push_back(summed.output());
        if (inside[index] && op.domain == Domain::Nodes) {
            const std::size_t stem = op.name.rfind("· ");
            summed.operators.push_back(
                {.kind = OperatorKind::Aggregate,
                 .name = (stem == std::string::npos ? "" : op.name.substr(0, stem) + "· ") + "sum over relations",
                 .width = op.width,
                 .input = summed.output(),
                 .layer = op.layer,
                 .line = op.line,
                 .aggregation = {.relation = Relation::PairsOf}});
        }
        outsideLayer.push_back(summed.output());
    }
    return summed;
}

} // namespace gnnscope
