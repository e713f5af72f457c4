#include "engine/language/functions.h"

#include <format>
#include <span>

namespace gnnscope {
namespace {

Value matmulOf(ModelBuilder& builder, std::span<const Argument> given)
{
    const int input = builder.rowsOf(given[0]);
    const int width = given[1].wholeNumber(1, widestLayer);
    const int heads = given[3].wholeNumber(1, widestLayer);
    if (builder.at(input).width % heads != 0 || width % heads != 0) {
        given[3].position.fail(std::format("{} columns and {} cannot both be divided among {} heads",
                                           builder.at(input).width, width, heads));
    }
    if (heads > 1 && builder.weightsPer() == WeightsPer::Model) {
        given[3].position.fail("a matrix for each head needs 'with per_type' or 'with per_relation'");
    }
    return builder.append(
        {.kind = OperatorKind::Transform, .width = width, .input = input, .isMatmul = true, .heads = heads},
        "transform", given[0].position, {nameIn(given[2])});
}

Value relationSumOf(ModelBuilder& builder, std::span<const Argument> given)
{
    const int input = builder.rowsOf(given[0], Domain::Nodes, "; aggregate it with sum, mean or max");
    return builder.append(
        {.kind = OperatorKind::Aggregate, .input = input, .aggregation = {.relation = Relation::PairsOf}},
        "sum over relations", given[0].position);
}

} // namespace

std::vector<Function> typedFunctions()
{
    return {
        {"matmul", {{"h", {}}, {"width", {}}, {"name", std::string("weight")}, {"heads", 1.0}}, matmulOf},
        {"relation_sum", {{"h", {}}}, relationSumOf},
    };
}

} // namespace gnnscope
