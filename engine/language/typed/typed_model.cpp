#include "engine/language/typed/typed_model.h"

#include "engine/language/syntax.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <memory>

namespace gnnscope {
namespace {

bool namesTypes(const Model& model)
{
    return std::ranges::any_of(
        model.operators, [](const Operator& op) { return op.per != WeightsPer::Model || op.is(Relation::PairsOf); });
}

Schema schemaOfPlainGraph(const ModelSizes& sizes)
{
    return {.nodeTypes = {{"node", "node", sizes.nodes, sizes.features}},
            .relations = {{"node/to/node", "node__to__node"}}};
}

std::string warningOfSilentTypes(const Schema& schema)
{
    std::vector<bool> receives(schema.nodeTypes.size());
    for (const Schema::EdgeKind& relation : schema.relations) {
        receives[relation.target] = true;
    }
    const auto silent = std::ranges::find(receives, false);
    if (silent == receives.end()) {
        return "";
    }
    return std::format("No relation ends in the node type {}, so its nodes receive no messages. --inverse-relations "
                       "would change that.",
                       inQuotes(schema.nodeTypes[silent - receives.begin()].name));
}

} // namespace

Model withTypes(Model model, std::string_view file)
{
    const bool named = namesTypes(model);
    if (named && model.temporal) {
        Position{.file = file}.fail("a temporal model cannot have weights for each type or relation");
    }
    std::shared_ptr<const Schema>& schema = model.sizes.schema;
    if (!named && (!schema || !schema->copiesLayers || model.temporal)) {
        schema.reset();
        return model;
    }
    if (!schema) {
        schema = std::make_shared<const Schema>(schemaOfPlainGraph(model.sizes));
    }
    if (!named) {
        markCopiesOfLayers(model);
    }
    Model placed = named ? placedOnPairs(model, file) : placedOnPairs(withSumsAfterLayers(model), file);
    stackParameters(placed);
    if (const std::string warning = warningOfSilentTypes(*schema); !warning.empty()) {
        placed.warnings.push_back(warning);
    }
    placed.asWritten = std::make_shared<const Model>(std::move(model));
    return placed;
}

} // namespace gnnscope
