#include "engine/plan/weight_maps.h"

#include <memory>

namespace gnnscope {

DerivedWeights summedByTargetType(const Model& model, const Operator& op)
{
    const Schema& schema = *model.sizes.schema;
    const ParameterShape& shape = model.parameters[op.parameter];
    const int rowsOfOne = shape.rows / model.sizes.typeCount(WeightsPer::Relation);
    WeightMap map{.width = rowsOfOne * shape.columns, .columns = shape.columns};
    for (int relation = 0; relation < std::ssize(schema.relations); ++relation) {
        map.from.push_back(relation);
        map.to.push_back(schema.relations[relation].target);
    }
    return {.left = op.parameter,
            .rows = rowsOfOne * model.sizes.typeCount(WeightsPer::NodeType),
            .map = std::make_shared<const WeightMap>(std::move(map))};
}

DerivedWeights blockDiagonal(const Model& model, const Operator& op)
{
    const int types = model.sizes.typeCount(op.per);
    const int depth = model.operators[op.input].width;
    const int depthOfHead = depth / op.heads;
    WeightMap map{.width = op.width / op.heads, .columns = op.width};
    // As in PyG, the first head's matrices of all types come first.
    for (int head = 0; head < op.heads; ++head) {
        for (int type = 0; type < types; ++type) {
            for (int row = head * depthOfHead; row < (head + 1) * depthOfHead; ++row) {
                map.from.push_back(static_cast<int>(map.from.size()));
                map.to.push_back((((type * depth) + row) * op.heads) + head);
            }
        }
    }
    return {.left = op.parameter, .rows = types * depth, .map = std::make_shared<const WeightMap>(std::move(map))};
}

} // namespace gnnscope
