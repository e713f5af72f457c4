#include "engine/language/functions.h"

#include <cmath>

namespace gnnscope {
namespace {

Value sliceOf(ModelBuilder& builder, std::span<const Argument> given)
{
    const int input = builder.rowsOf(given[0]);
    const int first = given[1].wholeNumber(0, builder.at(input).width - 1);
    return builder.slice(input, first, given[2].wholeNumber(first + 1, builder.at(input).width) - first,
                         given[0].position);
}

/// Its numbers are checked against the table before anything runs, so they must be the data's own.
bool isColumnOfData(const ModelBuilder& builder, int index)
{
    const Operator& op = builder.at(index);
    if (op.kind == OperatorKind::Slice || op.is(Relation::SourceOf) || op.is(Relation::TargetOf)) {
        return isColumnOfData(builder, op.input);
    }
    return op.kind == OperatorKind::Input ||
           (op.kind == OperatorKind::EdgeInput && op.aggregation.factor == EdgeFactor::Features);
}

/// Each column has a table of its own, and their rows add up, as in OGB's encoder of atoms.
Value embeddingOf(ModelBuilder& builder, std::span<const Argument> given)
{
    constexpr int mostRows = 1 << 24;
    const Position& position = given[0].position;
    const int input = builder.rowsOf(given[0]);
    if (!isColumnOfData(builder, input)) {
        position.fail("an embedding takes whole numbers of the data: x, edge_features, an attribute, node_id() or a "
                      "slice of one");
    }
    const int columns = builder.at(input).width;
    const std::string name = nameIn(given[3]);
    Argument total{.position = position};
    for (int column = 0; column < columns; ++column) {
        const int kinds = builder.slice(input, column, 1, position).op;
        const Rows rows =
            builder.append({.kind = OperatorKind::Embedding,
                            .width = given[2].wholeNumber(1, widestLayer),
                            .input = kinds,
                            .tableRows = given[1].wholeNumber(1, mostRows)},
                           "embedding", position, {columns > 1 && !name.ends_with('.') ? name + "." : name, ".weight"});
        total.value = column == 0 ? rows : applySign(builder, '+', total, {rows, position}, position);
    }
    return total.value;
}

Value scalarOf(ModelBuilder& builder, std::span<const Argument> given)
{
    if (std::abs(given[1].number()) > 1e30) {
        given[1].position.fail("the number is too large");
    }
    return builder.append({.kind = OperatorKind::Scalar,
                           .width = given[4].wholeNumber(1, widestLayer),
                           .input = builder.rowsOf(given[0]),
                           .start = given[1].number(),
                           .fixed = given[3].wholeNumber(0, 1) == 0},
                          "scalar", given[0].position, {nameIn(given[2])});
}

Value handedToNodes(ModelBuilder& builder, std::span<const Argument> given)
{
    const int input = builder.rowsOf(given[0]);
    if (builder.at(input).domain != Domain::Graphs) {
        given[0].position.fail(std::format("expected a row for each graph, as a readout gives, but this is {}",
                                           shapeOf(builder.at(input))));
    }
    return builder.append(
        {.kind = OperatorKind::Aggregate, .input = input, .aggregation = {.relation = Relation::GraphOf}}, "broadcast",
        given[0].position);
}

Value attributeNamed(ModelBuilder& builder, std::span<const Argument> given)
{
    const auto* name = std::get_if<std::string>(&given[0].value);
    if (name == nullptr) {
        given[0].position.fail("expected a name in quotes, such as \"pos\"");
    }
    return builder.attribute(*name, given[0].position);
}

} // namespace

std::vector<Function> dataFunctions()
{
    return {
        {"slice", {{"h", {}}, {"from", {}}, {"to", {}}}, sliceOf},
        {"embedding", {{"kinds", {}}, {"count", {}}, {"width", {}}, {"name", std::string("embedding")}}, embeddingOf},
        {"scalar",
         {{"h", {}}, {"start", 0.0}, {"name", std::string("scalar")}, {"learned", 1.0}, {"width", 1.0}},
         scalarOf},
        {"broadcast", {{"h", {}}}, handedToNodes},
        {"attribute", {{"name", {}}}, attributeNamed},
        {"node_id",
         {},
         [](ModelBuilder& builder, std::span<const Argument> given) -> Value {
             return builder.attribute(std::string(nodeIdAttribute), given[0].position);
         }},
    };
}

} // namespace gnnscope
