#include "engine/plan/model_data.h"

#include "engine/formats/arrays/array.h"
#include "support/errors.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

FloatTable attributeRows(const Dataset& dataset, const std::string& name)
{
    if (name != nodeIdAttribute) {
        const auto isIt = [&](const Attribute& each) { return each.name == name && !each.ofEdges; };
        return Array::of(*std::ranges::find_if(dataset.attributes, isIt)).table();
    }
    constexpr NodeId mostExactInFloat = 1 << 24;
    if (dataset.graph.nodeCount() > mostExactInFloat) {
        throw InputError("node_id() can tell at most 16,777,216 nodes apart");
    }
    FloatTable ids{.width = 1, .values = std::vector<float>(dataset.graph.nodeCount())};
    std::iota(ids.values.begin(), ids.values.end(), 0);
    return ids;
}

FloatTable featuresWithAttributes(const Dataset& dataset, const ModelSizes& sizes)
{
    std::vector<FloatTable> tables{dataset.features};
    for (const std::string& name : sizes.appended) {
        tables.push_back(attributeRows(dataset, name));
    }
    FloatTable joined{.width = sizes.features};
    for (NodeId node = 0; node < dataset.graph.nodeCount(); ++node) {
        for (const FloatTable& table : tables) {
            std::ranges::copy(table.row(node), std::back_inserter(joined.values));
        }
    }
    return joined;
}

void seedEdgeFeatures(Dataset& dataset, int width, std::uint64_t seed)
{
    std::vector<EdgeRow>& rows = dataset.graph.rows;
    if (rows.empty()) {
        rows.resize(dataset.graph.edgeCount());
        std::iota(rows.begin(), rows.end(), 0);
    }
    const std::int64_t numbers = rows.empty() ? 0 : (std::ranges::max(rows) + std::int64_t{1}) * width;
    requireMemory(dataset.title + ": seeded edge features", static_cast<double>(numbers * sizeof(float)));
    Random random(seed, "edge features");
    dataset.edgeFeatures = {.width = width, .values = std::vector<float>(numbers)};
    std::ranges::generate(dataset.edgeFeatures.values, [&] { return random.within(1); });
}

void requireRowsOfTable(const Model& model, const Operator& embedding, const Dataset& dataset)
{
    const auto [ofEdges, column] = columnReadBy(model, embedding);
    const FloatTable& table = ofEdges ? dataset.edgeFeatures : dataset.features;
    for (std::int64_t row = 0; row < table.rowCount(); ++row) {
        if (const float number = table.row(row)[column]; !namesRowOf(embedding, number)) {
            throw InputError(
                std::format("{} (line {}) takes whole numbers from 0 to {}, but column {} of {} {} holds {}",
                            embedding.name, embedding.line, embedding.tableRows - 1, column, ofEdges ? "edge" : "node",
                            ofEdges ? std::to_string(row) : dataset.ids.text(static_cast<NodeId>(row)), number));
        }
    }
}

} // namespace

DataColumn columnReadBy(const Model& model, const Operator& embedding)
{
    int column = 0;
    const Operator* read = &model.operators[embedding.input];
    for (; read->input != none; read = &model.operators[read->input]) {
        column += read->firstColumn;
    }
    return {read->kind == OperatorKind::EdgeInput, column};
}

bool namesRowOf(const Operator& embedding, float number)
{
    return number >= 0 && number < static_cast<double>(embedding.tableRows) && number == std::floor(number);
}

ModelSizes sizesOf(const Dataset& dataset, int outputs)
{
    const NodeId nodes = dataset.graph.nodeCount();
    double logDegrees = 0;
    for (NodeId node = 0; node < nodes; ++node) {
        logDegrees += std::log1p(static_cast<double>(dataset.graph.inDegree(node)));
    }
    return {.features = dataset.features.width,
            .outputs = outputs,
            .edgeFeatures = dataset.edgeFeatures.width,
            .nodes = nodes,
            .meanLogDegree = logDegrees > 0 ? logDegrees / nodes : 1,
            .attributes = nodeAttributeWidths(dataset)};
}

std::shared_ptr<const Dataset> dataFor(const Model& model, std::shared_ptr<const Dataset> dataset, std::uint64_t seed)
{
    const bool seeds = model.sizes.edgeFeatures != dataset->edgeFeatures.width;
    if (seeds || !model.sizes.appended.empty()) {
        const auto extended = std::make_shared<Dataset>(*dataset);
        if (seeds) {
            seedEdgeFeatures(*extended, model.sizes.edgeFeatures, seed);
        }
        if (!model.sizes.appended.empty()) {
            extended->features = featuresWithAttributes(*dataset, model.sizes);
            // Among them may be the features in their own type, which would be saved in place of these.
            extended->attributes.clear();
        }
        dataset = extended;
    }
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::Embedding) {
            requireRowsOfTable(model, op, *dataset);
        }
    }
    return dataset;
}

} // namespace gnnscope
