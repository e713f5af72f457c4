#include "engine/language/typed/typed_model.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <span>

namespace gnnscope {
namespace {

/// Whose features a row still is, with zeros after that node type's own columns.
enum class FeaturesOf : std::uint8_t { None, Node, Source, Target };

std::vector<FeaturesOf> traceFeatures(const Model& model)
{
    std::vector<FeaturesOf> traced;
    for (const Operator& op : model.operators) {
        const FeaturesOf read = op.input == none ? FeaturesOf::None : traced[op.input];
        const bool sends = op.is(Relation::NodeOfSource) || op.is(Relation::SourceOf) ||
                           (op.is(Relation::Neighbours) && op.domain == Domain::TargetPairs);
        if (op.isFeatures && op.domain == Domain::Nodes) {
            traced.push_back(FeaturesOf::Node);
        } else if (read != FeaturesOf::None && (sends || op.is(Relation::NodeOfTarget))) {
            traced.push_back(sends ? FeaturesOf::Source : FeaturesOf::Target);
        } else {
            traced.push_back(op.kind == OperatorKind::Dropout ? read : FeaturesOf::None);
        }
    }
    return traced;
}

int depthFor(const Schema& schema, const Operator& op, FeaturesOf input, int type)
{
    if (op.per == WeightsPer::NodeType) {
        return schema.nodeTypes[type].width;
    }
    const Schema::EdgeKind& relation = schema.relations[type];
    return schema.nodeTypes[input == FeaturesOf::Source ? relation.source : relation.target].width;
}

/// As a ModuleDict or a ParameterDict of PyTorch has it.
std::size_t usualPlaceOfType(const std::string& key)
{
    const std::size_t dot = key.rfind('.');
    const bool ofModule =
        dot != std::string::npos && isOneOf(key.substr(dot + 1), "weight bias running_mean running_var");
    return ofModule ? dot : key.size();
}

void stack(ParameterShape& shape, const Operator& op, const ModelSizes& sizes)
{
    shape.per = op.per == WeightsPer::NodeType ? op.per : WeightsPer::Relation;
    const int types = sizes.typeCount(shape.per);
    if (std::int64_t{shape.rows} * types * std::max(shape.columns, op.width) > INT32_MAX) {
        throw InputError(
            std::format("{} would have more than 2,147,483,647 weights over its {}. Make the model narrower", op.name,
                        formatCount(types, "type")));
    }
    shape.rows *= types;
    if (shape.role == ParameterShape::Role::Matrix) {
        shape.savedShape.insert(shape.savedShape.begin(), std::int64_t{op.heads} * types);
    }
    shape.typeAt = shape.typeAt > 0 ? shape.typeAt : usualPlaceOfType(shape.key);
}

} // namespace

void stackParameters(Model& model)
{
    const std::vector<FeaturesOf> traced = traceFeatures(model);
    for (const Operator& op : model.operators) {
        if (op.per == WeightsPer::Model) {
            continue;
        }
        const int count = op.kind == OperatorKind::BatchNorm ? 3 : 1;
        for (ParameterShape& shape : std::span(model.parameters).subspan(op.parameter, count)) {
            if (shape.per == WeightsPer::Model) {
                stack(shape, op, model.sizes);
            }
        }
        ParameterShape& shape = model.parameters[op.parameter];
        if (shape.role != ParameterShape::Role::Weight) {
            continue;
        }
        shape.depths.resize(model.sizes.typeCount(shape.per));
        for (int type = 0; type < std::ssize(shape.depths); ++type) {
            const FeaturesOf input = traced[op.input];
            const int depth = input == FeaturesOf::None ? model.operators[op.input].width
                                                        : depthFor(*model.sizes.schema, op, input, type);
            shape.depths[type] = std::max(shape.depths[type], depth);
        }
    }
}

} // namespace gnnscope
