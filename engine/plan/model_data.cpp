#include "engine/plan/model_data.h"

#include "engine/formats/arrays/array.h"
#include "engine/plan/typed_data.h"
#include "support/errors.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

constexpr NodeId mostExactInFloat = 1 << 24;

bool hasLearnedRows(const Dataset& dataset)
{
    return std::ranges::any_of(dataset.types.ofNodes, &NodeType::learned);
}

/// Each node's row in the embedding of those without features, or else whether it has one.
FloatTable learnedRows(const Dataset& dataset, bool onlyWhether)
{
    FloatTable column{.width = 1, .values = std::vector<float>(dataset.graph.nodeCount())};
    NodeId next = 0;
    for (const NodeType& type : dataset.types.ofNodes) {
        for (NodeId node = type.first; type.learned && node < type.first + type.count; ++node, ++next) {
            column.values[node] = onlyWhether ? 1 : static_cast<float>(next);
        }
    }
    if (next > mostExactInFloat) {
        throw InputError("at most 16,777,216 nodes without features can get an embedding");
    }
    return column;
}

FloatTable attributeRows(const Dataset& dataset, const std::string& name)
{
    if (hasLearnedRows(dataset) && (name == learnedRowAttribute || name == isLearnedAttribute)) {
        return learnedRows(dataset, name == isLearnedAttribute);
    }
    if (name != nodeIdAttribute) {
        const auto isIt = [&](const Attribute& each) { return each.name == name && !each.ofEdges; };
        return Array::of(*std::ranges::find_if(dataset.attributes, isIt)).table();
    }
    if (dataset.graph.nodeCount() > mostExactInFloat) {
        throw InputError("node_id() can tell at most 16,777,216 nodes apart");
    }
    FloatTable ids{.width = 1, .values = std::vector<float>(dataset.graph.nodeCount())};
    std::iota(ids.values.begin(), ids.values.end(), 0);
    return ids;
}

/// Without the features themselves, if those are on disk.
FloatTable featuresWithAttributes(const Dataset& dataset, const ModelSizes& sizes)
{
    std::vector<FloatTable> tables;
    tables.reserve(sizes.appended.size());
    for (const std::string& name : sizes.appended) {
        tables.push_back(attributeRows(dataset, name));
    }
    const int ownWidth = dataset.featuresOnDisk ? 0 : dataset.features.width;
    FloatTable joined{.width = sizes.features - dataset.features.width + ownWidth};
    joined.values.reserve(static_cast<std::size_t>(dataset.graph.nodeCount()) * joined.width);
    for (NodeId node = 0; node < dataset.graph.nodeCount(); ++node) {
        if (ownWidth > 0) {
            std::ranges::copy(dataset.features.row(node), std::back_inserter(joined.values));
        }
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

std::vector<int> quantitiesAmongFeatures(const Model& model)
{
    std::vector<int> columns(model.sizes.ownFeatures());
    std::iota(columns.begin(), columns.end(), 0);
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::Embedding && !columnReadBy(model, op).ofEdges) {
            std::erase(columns, columnReadBy(model, op).column);
        }
    }
    return columns;
}

ModelSizes sizesOf(const Dataset& dataset, int outputs)
{
    const NodeId nodes = dataset.graph.nodeCount();
    double logDegrees = 0;
    for (NodeId node = 0; node < nodes; ++node) {
        logDegrees += std::log1p(static_cast<double>(dataset.graph.inDegree(node)));
    }
    ModelSizes sizes{.features = dataset.features.width,
                     .outputs = outputs,
                     .edgeFeatures = dataset.edgeFeatures.width,
                     .nodes = nodes,
                     .meanLogDegree = logDegrees > 0 ? logDegrees / nodes : 1,
                     .attributes = nodeAttributeWidths(dataset)};
    if (hasLearnedRows(dataset)) {
        sizes.attributes[std::string(learnedRowAttribute)] = 1;
        sizes.attributes[std::string(isLearnedAttribute)] = 1;
    }
    return sizes;
}

void requireRowsOfTables(const Model& model, const Dataset& dataset)
{
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::Embedding) {
            requireRowsOfTable(model, op, dataset);
        }
    }
}

std::shared_ptr<const Dataset> dataFor(const Model& model, std::shared_ptr<const Dataset> dataset, std::uint64_t seed)
{
    const bool seeds = model.sizes.edgeFeatures != dataset->edgeFeatures.width;
    const bool lacksTypes = model.isTyped() && dataset->types.empty();
    if (seeds || lacksTypes || !model.sizes.appended.empty()) {
        const auto extended = std::make_shared<Dataset>(*dataset);
        if (lacksTypes) {
            addOnlyType(*extended);
        }
        if (seeds) {
            seedEdgeFeatures(*extended, model.sizes.edgeFeatures, seed);
        }
        if (!model.sizes.appended.empty()) {
            (dataset->featuresOnDisk ? extended->appendedColumns : extended->features) =
                featuresWithAttributes(*dataset, model.sizes);
            extended->features.width = model.sizes.features;
            // Among them may be the features in their own type, which would be saved in place of these.
            extended->attributes.clear();
        }
        dataset = extended;
    }
    requireRowsOfTables(model, *dataset);
    return dataset;
}

} // namespace gnnscope
