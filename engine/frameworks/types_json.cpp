#include "engine/frameworks/types_json.h"

#include "engine/plan/typed_data.h"

namespace gnnscope {

nlohmann::json typesJson(const Dataset& dataset, int predictedType)
{
    if (dataset.types.empty()) {
        return nullptr;
    }
    const Schema schema = schemaOf(dataset);
    nlohmann::json types{{"predicted", predictedType}};
    for (const Schema::NodeKind& type : schema.nodeTypes) {
        types["nodes"].push_back({{"name", type.name}, {"key", type.key}, {"width", type.width}});
    }
    for (std::size_t index = 0; index < schema.relations.size(); ++index) {
        const Schema::EdgeKind& relation = schema.relations[index];
        types["relations"].push_back({{"name", dataset.types.ofEdges[index].relation},
                                      {"key", relation.key},
                                      {"source", relation.source},
                                      {"target", relation.target}});
    }
    return types;
}

} // namespace gnnscope
