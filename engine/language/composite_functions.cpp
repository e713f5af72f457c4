// Functions that are only a few operators. The passes fuse those, so they need no operator of their own.

#include "engine/language/functions.h"

namespace gnnscope {
namespace {

Argument applied(ModelBuilder& builder, std::string_view function, const std::vector<Argument>& arguments)
{
    return {findFunction(function)->call(builder, arguments), arguments.front().position};
}

Argument squared(ModelBuilder& builder, const Argument& rows)
{
    return {applySign(builder, '*', rows, rows, rows.position), rows.position};
}

/// The mean of the squares less the square of the mean would cancel in float32, so the messages are centred first.
Value deviationOf(ModelBuilder& builder, std::span<const Argument> given)
{
    const Position& position = given[0].position;
    const int op = builder.rowsOf(given[0], Domain::Edges, "; send it along the edges with source()");
    const Argument messages{Rows{op}, position};
    builder.beginCall();
    const Rows means = std::get<Rows>(applied(builder, "mean", {messages}).value);
    const Rows negated = mappedRows(builder, {means, position}, {.scale = -1}, "negate");
    const Rows atEdges = builder.append(
        {.kind = OperatorKind::Aggregate,
         .input = negated.op,
         .aggregation = {.selfLoops = builder.at(op).domain == Domain::LoopedEdges, .relation = Relation::TargetOf},
         .block = builder.at(op).block},
        "target", position);
    const Argument centred{applySign(builder, '+', messages, {atEdges, position}, position), position};
    const Rows deviation =
        mappedRows(builder, applied(builder, "mean", {squared(builder, centred)}), {Mapping::Kind::Deviation}, "std");
    builder.endCall();
    return deviation;
}

Value degreeOf(ModelBuilder& builder, std::span<const Argument> given)
{
    const Position& position = given[0].position;
    const EdgeFactor factor = builder.block() == none ? EdgeFactor::One : EdgeFactor::Weight;
    Argument ones{EdgeData{factor, builder.selfLoops()}, position};
    if (builder.block() != none) {
        // A stream's events have only weights and features.
        ones.value = mappedRows(builder, ones, {.scale = 0, .shift = 1}, "ones");
    }
    const int edges = builder.rowsOf(ones);
    return builder.append({.kind = OperatorKind::Aggregate,
                           .input = edges,
                           .aggregation = {.selfLoops = builder.selfLoops(), .relation = Relation::Incoming}},
                          "degree", position);
}

/// As PyTorch's: a length below 1e-12 counts as that.
Value unitRows(ModelBuilder& builder, std::span<const Argument> given)
{
    const Position& position = given[0].position;
    const Argument rows{Rows{builder.rowsOf(given[0])}, position};
    const Argument squares = applied(builder, "head_sum", {squared(builder, rows), {1.0, position}});
    const Rows bounded = mappedRows(builder, squares, {Mapping::Kind::Clamp, 1e-24, 1e30}, "clamp");
    const Rows factors = mappedRows(builder, {bounded, position}, {Mapping::Kind::InverseRoot}, "inverse length");
    return applySign(builder, '*', rows, {factors, position}, position);
}

Value softmaxOfRows(ModelBuilder& builder, std::span<const Argument> given)
{
    return mappedRows(builder, applied(builder, "log_softmax", {given[0]}), {Mapping::Kind::Exp}, "exp");
}

} // namespace

std::vector<Function> compositeFunctions()
{
    return {
        {"std", {{"messages", {}}}, deviationOf},
        {"degree", {}, degreeOf},
        {"normalize", {{"h", {}}}, unitRows},
        {"softmax", {{"h", {}}}, softmaxOfRows},
    };
}

} // namespace gnnscope
