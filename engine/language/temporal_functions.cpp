// The functions of models on a stream of events.
#include "engine/language/functions.h"

namespace gnnscope {
namespace {

using Arguments = std::span<const Argument>;

constexpr int mostNeighbours = 1024;
constexpr int widestStore = 1 << 16;

int storeIn(const ModelBuilder& builder, const Argument& argument)
{
    if (const auto* store = std::get_if<StoreName>(&argument.value)) {
        return store->index;
    }
    argument.position.fail("expected a memory or a mailbox, but this is " + builder.describe(argument.value));
}

template <BlockShape::Kind kind>
Value sample(ModelBuilder& /*builder*/, Arguments given)
{
    return BlockShape{.kind = kind, .count = given[0].wholeNumber(1, mostNeighbours)};
}

Value slots(ModelBuilder& builder, Arguments given)
{
    const int store = storeIn(builder, given[0]);
    return BlockShape{.kind = BlockShape::Kind::Slots, .count = builder.temporal().stores[store].slots, .store = store};
}

Value makeStore(ModelBuilder& builder, Arguments given)
{
    std::vector<StoreShape>& stores = builder.temporal().stores;
    stores.push_back(
        {given[0].wholeNumber(1, widestStore), given.size() > 1 ? given[1].wholeNumber(1, mostNeighbours) : 1});
    return StoreName{static_cast<int>(stores.size()) - 1};
}

Value timeOf(ModelBuilder& builder, Arguments given)
{
    const int store = storeIn(builder, given[0]);
    if (builder.temporal().stores[store].slots > 1) {
        given[0].position.fail("each slot has a time of its own; use edge_age inside 'with slots(...)'");
    }
    return Moment{Moment::Kind::Stored, store};
}

Value encodeTime(ModelBuilder& builder, Arguments given)
{
    const auto* span = std::get_if<TimeSpan>(&given[0].value);
    if (const auto* number = std::get_if<double>(&given[0].value);
        span == nullptr && (number == nullptr || *number != 0)) {
        given[0].position.fail("expected 0, edge_age or one time less another, but this is " +
                               builder.describe(given[0].value));
    }
    Operator op = builder.elapsed(span != nullptr ? *span : TimeSpan(), given[0].position);
    op.kind = OperatorKind::TimeEncoding;
    op.width = given[1].wholeNumber(1, widestStore);
    return builder.append(op, "encode time", given[0].position, {nameIn(given[2]), ".weight"});
}

template <BlockShape::Kind kind, Reduction reduction>
Value regroup(ModelBuilder& builder, Arguments given)
{
    const int input = builder.rowsOf(given[0]);
    const Operator read = builder.at(input);
    if (read.domain != Domain::Edges || read.block == none || builder.temporal().blocks[read.block].belongsToNodes()) {
        given[0].position.fail("expected rows of the batch's events, made inside 'with events'");
    }
    const int count = kind == BlockShape::Kind::Onward ? given[1].wholeNumber(1, mostNeighbours) : 0;
    return builder.append(
        {.kind = OperatorKind::Aggregate,
         .domain = kind == BlockShape::Kind::Onward ? Domain::Edges : Domain::Recipients,
         .input = input,
         .aggregation = {.reduction = reduction, .relation = Relation::Regrouped},
         .block = builder.blockOf({.kind = kind, .count = count, .parent = read.block})},
        kind == BlockShape::Kind::Onward ? "propagate" : (kind == BlockShape::Kind::Latest ? "coalesce" : "scatter"),
        given[0].position);
}

Value write(ModelBuilder& builder, Arguments given)
{
    const int store = storeIn(builder, given[0]);
    const int rows = builder.rowsOf(given[1]);
    const Operator& op = builder.at(rows);
    if (const int width = builder.temporal().stores[store].width; op.width != width || isEdges(op.domain)) {
        given[1].position.fail(std::format("expected a row of {} for each node, but this is {}{}", width, shapeOf(op),
                                           isEdges(op.domain) ? "; use coalesce or scatter_mean" : ""));
    }
    const auto* time = std::get_if<Moment>(&given[2].value);
    if (time == nullptr || (op.domain == Domain::Nodes && time->kind == Moment::Kind::Now)) {
        given[2].position.fail(
            "expected the time to store beside the rows, such as time_of(mail). It can be 'now' only "
            "for rows that come from events");
    }
    builder.temporal().writes.push_back({store, rows, *time});
    return given[1].value;
}

} // namespace

std::vector<Function> temporalFunctions()
{
    const Signature messages{{"messages", {}}};
    return {{"recent", {{"neighbours", {}}}, sample<BlockShape::Kind::Recent>},
            {"uniform", {{"neighbours", {}}}, sample<BlockShape::Kind::Uniform>},
            {"slots", {{"mailbox", {}}}, slots},
            {"memory", {{"width", {}}}, makeStore},
            {"mailbox", {{"width", {}}, {"slots", 1.0}}, makeStore},
            {"time_of", {{"place", {}}}, timeOf},
            {"time_encoding", {{"span", {}}, {"width", {}}, {"name", std::string("time")}}, encodeTime},
            {"coalesce", messages, regroup<BlockShape::Kind::Latest, Reduction::Sum>},
            {"propagate", {{"messages", {}}, {"neighbours", {}}}, regroup<BlockShape::Kind::Onward, Reduction::Sum>},
            {"scatter_sum", messages, regroup<BlockShape::Kind::Sources, Reduction::Sum>},
            {"scatter_mean", messages, regroup<BlockShape::Kind::Sources, Reduction::Mean>},
            {"write", {{"place", {}}, {"rows", {}}, {"time", Moment{Moment::Kind::Now}}}, write}};
}

} // namespace gnnscope
