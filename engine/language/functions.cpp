#include "engine/language/functions.h"

#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace gnnscope {
namespace {

using Arguments = std::span<const Argument>;
using Kind = Mapping::Kind;

constexpr std::string_view sendHint = "; send it along the edges with source()";
constexpr std::string_view gatherHint = "; aggregate it with sum, mean or max";

int headsIn(const ModelBuilder& builder, int op, const Argument& heads)
{
    const int count = heads.wholeNumber(1, widestLayer);
    if (builder.at(op).width % count != 0) {
        heads.position.fail(std::format("{} cannot be divided among {} heads", shapeOf(builder.at(op)), count));
    }
    return count;
}

Value linear(ModelBuilder& builder, Arguments given)
{
    const bool shared = given[4].wholeNumber(0, 1) == 1;
    const Rows product = builder.append({.kind = OperatorKind::Transform,
                                         .width = given[1].wholeNumber(1, widestLayer),
                                         .input = builder.rowsOf(given[0])},
                                        "transform", given[0].position, {nameIn(given[3]), ".weight", shared});
    if (given[2].wholeNumber(0, 1) == 0) {
        return product;
    }
    return builder.append({.kind = OperatorKind::Bias, .input = product.op}, "bias", given[0].position,
                          {.leaf = ".bias", .shared = shared});
}

template <OperatorKind kind>
Value normalize(ModelBuilder& builder, Arguments given)
{
    const int input = builder.rowsOf(given[0]);
    const Rows scaled =
        builder.append({.kind = kind, .input = input}, kind == OperatorKind::BatchNorm ? "batch norm" : "layer norm",
                       given[0].position, {nameIn(given[1]), ".weight"});
    return builder.append({.kind = OperatorKind::Bias, .input = scaled.op}, "bias", given[0].position,
                          {.leaf = ".bias"});
}

template <Reduction reduction>
Value aggregate(ModelBuilder& builder, Arguments given)
{
    const auto* messages = std::get_if<Messages>(&given[0].value);
    Operator op{.kind = OperatorKind::Aggregate, .aggregation = {.reduction = reduction}};
    if (messages != nullptr && (!isExtreme(reduction) || messages->factor == EdgeFactor::One)) {
        op.input = messages->op;
        op.aggregation = {.reduction = reduction,
                          .factor = messages->factor,
                          .selfLoops = builder.loopsOf(messages->selfLoops, given[0].position)};
    } else {
        op.input = builder.rowsOf(given[0], Domain::Edges, sendHint);
        op.aggregation.selfLoops = builder.at(op.input).domain == Domain::LoopedEdges;
        op.aggregation.relation = Relation::Incoming;
    }
    return builder.append(op, "aggregate", given[0].position);
}

template <Reduction reduction>
Value readout(ModelBuilder& builder, Arguments given)
{
    return builder.append({.kind = OperatorKind::Aggregate,
                           .input = builder.rowsOf(given[0], Domain::Nodes, gatherHint),
                           .aggregation = {.reduction = reduction, .relation = Relation::Members}},
                          "readout", given[0].position);
}

Value source(ModelBuilder& builder, Arguments given)
{
    const Messages messages{.op = builder.rowsOf(given[0], Domain::Nodes, gatherHint),
                            .selfLoops = builder.selfLoops()};
    return builder.block() == none ? Value(messages) : Rows{builder.rowsOf({messages, given[0].position})};
}

Value target(ModelBuilder& builder, Arguments given)
{
    return builder.append({.kind = OperatorKind::Aggregate,
                           .input = builder.rowsOf(given[0], Domain::Nodes, gatherHint),
                           .aggregation = {.selfLoops = builder.selfLoops(), .relation = Relation::TargetOf},
                           .block = builder.block()},
                          "target", given[0].position);
}

Value softmax(ModelBuilder& builder, Arguments given)
{
    const int input = builder.rowsOf(given[0], Domain::Edges, sendHint);
    return builder.append({.kind = OperatorKind::Softmax,
                           .input = input,
                           .aggregation = {.selfLoops = builder.at(input).domain == Domain::LoopedEdges}},
                          "softmax", given[0].position);
}

Value dropout(ModelBuilder& builder, Arguments given)
{
    const double rate = given[1].number();
    if (rate < 0 || rate >= 1) {
        given[1].position.fail(std::format("a dropout rate is at least 0 and below 1, but this is {}", rate));
    }
    const int input = builder.rowsOf(given[0]);
    return rate == 0 ? Rows{input}
                     : builder.append({.kind = OperatorKind::Dropout, .input = input, .dropRate = rate}, "dropout",
                                      given[0].position);
}

template <OperatorKind kind>
Value perHead(ModelBuilder& builder, Arguments given)
{
    const int input = builder.rowsOf(given[0]);
    const int heads = headsIn(builder, input, given[1]);
    if (kind == OperatorKind::HeadScore) {
        return builder.append({.kind = kind, .width = heads, .input = input}, "score", given[0].position,
                              {nameIn(given[2])});
    }
    const int width = kind == OperatorKind::HeadSum ? heads : builder.at(input).width / heads;
    return width == builder.at(input).width
               ? Rows{input}
               : builder.append({.kind = kind, .width = width, .input = input},
                                kind == OperatorKind::HeadSum ? "head sum" : "head mean", given[0].position);
}

/// Both terms as rows of one domain.
std::pair<int, int> termsOf(ModelBuilder& builder, const Argument& left, const Argument& right, std::string_view verb,
                            const Position& position)
{
    const int first = builder.rowsOf(left);
    const int second = builder.rowsOf(right);
    if (builder.at(first).domain != builder.at(second).domain) {
        const bool loopsDiffer = isEdges(builder.at(first).domain) && isEdges(builder.at(second).domain);
        position.fail(std::format("{} and {} cannot be {}{}", shapeOf(builder.at(first)), shapeOf(builder.at(second)),
                                  verb, loopsDiffer ? ": only one was made inside 'with self_loops'" : ""));
    }
    if (builder.at(first).block != builder.at(second).block) {
        position.fail(std::format("rows of two different blocks cannot be {}", verb));
    }
    return {first, second};
}

bool isAbsentFeatures(const ModelBuilder& builder, const Argument& argument)
{
    const auto* data = std::get_if<EdgeData>(&argument.value);
    return data != nullptr && data->factor == EdgeFactor::Features && builder.sizes().edgeFeatures == 0;
}

Value concatenate(ModelBuilder& builder, Arguments given)
{
    Argument joined = given[0];
    for (const Argument& next : given.subspan(1)) {
        const auto* text = std::get_if<std::string>(&next.value);
        // Many streams have no features, and their models are the same otherwise.
        if ((text != nullptr && text->empty()) || (builder.block() != none && isAbsentFeatures(builder, next))) {
            continue;
        }
        const auto [first, second] = termsOf(builder, joined, next, "joined", next.position);
        const int width = builder.at(first).width + builder.at(second).width;
        if (width > widestLayer) {
            next.position.fail(std::format("the rows would be wider than the limit of {}", widestLayer));
        }
        joined.value =
            builder.append({.kind = OperatorKind::Concatenate, .width = width, .input = first, .other = second},
                           "concat", given[0].position);
    }
    return joined.value;
}

Value widthOf(ModelBuilder& builder, Arguments given)
{
    if (const auto* store = std::get_if<StoreName>(&given[0].value)) {
        return static_cast<double>(builder.temporal().stores[store->index].width);
    }
    if (const auto* data = std::get_if<EdgeData>(&given[0].value)) {
        return data->factor == EdgeFactor::Features ? builder.sizes().edgeFeatures : 1.0;
    }
    return static_cast<double>(builder.at(builder.rowsOf(given[0])).width);
}

double finite(double number, const Position& position)
{
    if (!std::isfinite(number)) {
        position.fail("the result is not a finite number");
    }
    return number;
}

Value withNumber(ModelBuilder& builder, char sign, const Argument& rows, double number, bool numberFirst)
{
    if (sign == '/' && numberFirst) {
        return mappedRows(builder, {mappedRows(builder, rows, {.kind = Kind::Reciprocal}, "reciprocal"), rows.position},
                          {.scale = number}, "scale");
    }
    if (sign == '*' || sign == '/') {
        return mappedRows(builder, rows, {.scale = sign == '*' ? number : finite(1 / number, rows.position)}, "scale");
    }
    const bool negates = sign == '-' && numberFirst;
    return mappedRows(builder, rows,
                      {.scale = negates ? -1.0 : 1.0, .shift = sign == '-' && !numberFirst ? -number : number},
                      "shift");
}

std::optional<Messages> weightedMessages(ModelBuilder& builder, const Argument& factor, const Argument& messages)
{
    const auto* weight = std::get_if<EdgeData>(&factor.value);
    const auto* sent = std::get_if<Messages>(&messages.value);
    if (weight == nullptr || sent == nullptr || weight->factor == EdgeFactor::Features ||
        sent->factor != EdgeFactor::One) {
        return std::nullopt;
    }
    const bool selfLoops = builder.loopsOf(sent->selfLoops, messages.position);
    if (builder.loopsOf(weight->selfLoops, factor.position) != selfLoops) {
        return std::nullopt;
    }
    return Messages{sent->op, weight->factor, selfLoops};
}

Value withRows(ModelBuilder& builder, char sign, const Argument& left, const Argument& right, const Position& position)
{
    const bool adds = sign == '+' || sign == '-';
    const std::string_view verb = adds ? "added or subtracted" : "multiplied or divided";
    auto [first, second] = termsOf(builder, left, right, verb, position);
    const auto [narrow, wide] = std::minmax({builder.at(first).width, builder.at(second).width});
    // A sum of unequal widths is far more often a slip than a wish.
    if (wide % narrow != 0 || (adds && narrow != wide && narrow != 1)) {
        position.fail(std::format("{} and {} cannot be {}: the widths must be equal, or one must be {}",
                                  shapeOf(builder.at(first)), shapeOf(builder.at(second)), verb,
                                  adds ? "1" : "a number of heads that divides the other"));
    }
    if (sign == '-' || sign == '/') {
        second = (adds ? mappedRows(builder, {Rows{second}, position}, {.scale = -1}, "negate")
                       : mappedRows(builder, {Rows{second}, position}, {.kind = Kind::Reciprocal}, "reciprocal"))
                     .op;
    }
    if (builder.at(first).width < wide) {
        std::swap(first, second);
    }
    return builder.append({.kind = adds ? OperatorKind::Add : OperatorKind::Multiply, .input = first, .other = second},
                          adds ? "add" : "multiply", position);
}

std::vector<Function> commonFunctions()
{
    using Builder = ModelBuilder;
    const std::pair<std::string, std::optional<Value>> h{"h", {}};
    const auto named = [](const char* usual) {
        return std::pair<std::string, std::optional<Value>>("name", std::string(usual));
    };
    return {
        {"source", {h}, source},
        {"target", {h}, target},
        {"edge_softmax", {{"scores", {}}}, softmax},
        {"sum", {{"messages", {}}}, aggregate<Reduction::Sum>},
        {"mean", {{"messages", {}}}, aggregate<Reduction::Mean>},
        {"max", {{"messages", {}}}, aggregate<Reduction::Max>},
        {"min", {{"messages", {}}}, aggregate<Reduction::Min>},
        {"readout_sum", {h}, readout<Reduction::Sum>},
        {"readout_mean", {h}, readout<Reduction::Mean>},
        {"readout_max", {h}, readout<Reduction::Max>},
        {"linear", {h, {"width", {}}, {"bias", 1.0}, named("lin"), {"shared", 0.0}}, linear},
        {"bias",
         {h, named("bias")},
         [](Builder& builder, Arguments given) -> Value {
             return builder.append({.kind = OperatorKind::Bias, .input = builder.rowsOf(given[0])}, "bias",
                                   given[0].position, {nameIn(given[1])});
         }},
        {"layer_norm", {h, named("norm")}, normalize<OperatorKind::LayerNorm>},
        {"batch_norm", {h, named("norm")}, normalize<OperatorKind::BatchNorm>},
        {"relu",
         {h},
         [](Builder& builder, Arguments given) -> Value {
             return builder.append({.kind = OperatorKind::Relu, .input = builder.rowsOf(given[0])}, "relu",
                                   given[0].position);
         }},
        {"leaky_relu",
         {h, {"slope", 0.2}},
         [](Builder& builder, Arguments given) -> Value {
             return mappedRows(builder, given[0], {Kind::LeakyRelu, given[1].number()}, "leaky relu");
         }},
        {"dropout", {h, {"rate", {}}}, dropout},
        {"concat", {{"left", {}}, {"right", {}}, {"third", std::string()}, {"fourth", std::string()}}, concatenate},
        {"head_score", {h, {"heads", 1.0}, named("att")}, perHead<OperatorKind::HeadScore>},
        {"head_sum", {h, {"heads", 1.0}}, perHead<OperatorKind::HeadSum>},
        {"head_mean", {h, {"heads", {}}}, perHead<OperatorKind::HeadMean>},
        {"width_of", {h}, widthOf},
        {"sqrt",
         {{"number", {}}},
         [](Builder& builder, Arguments given) -> Value {
             const auto* number = std::get_if<double>(&given[0].value);
             return number != nullptr ? Value(finite(std::sqrt(*number), given[0].position))
                                      : mappedRows(builder, given[0], {Kind::Sqrt}, "sqrt");
         }},
        {"clamp",
         {h, {"least", -1e30}, {"most", 1e30}},
         [](Builder& builder, Arguments given) -> Value {
             if (given[1].number() > given[2].number()) {
                 given[1].position.fail("the least number of a clamp is above its most");
             }
             return mappedRows(builder, given[0], {Kind::Clamp, given[1].number(), given[2].number()}, "clamp");
         }},
        {"log_softmax",
         {h},
         [](Builder& builder, Arguments given) -> Value {
             return builder.append({.kind = OperatorKind::LogSoftmax, .input = builder.rowsOf(given[0])}, "log softmax",
                                   given[0].position);
         }},
        {"constant",
         {{"number", {}}, {"name", {}}},
         [](Builder& builder, Arguments given) -> Value {
             builder.addConstant(nameIn(given[1]), given[0].number());
             return given[0].number();
         }},
    };
}

} // namespace

Rows mappedRows(ModelBuilder& builder, const Argument& input, const Mapping& mapping, std::string_view role)
{
    const int op = builder.rowsOf(input);
    if (std::max(std::abs(mapping.scale), std::abs(mapping.shift)) > 1e30) {
        input.position.fail("the number is too large");
    }
    const bool changesNothing = mapping.kind == Kind::Affine && mapping.scale == 1 && mapping.shift == 0;
    return changesNothing
               ? Rows{op}
               : builder.append({.kind = OperatorKind::Map, .input = op, .mapping = mapping}, role, input.position);
}

std::string nameIn(const Argument& argument)
{
    constexpr std::size_t longest = 120;
    constexpr std::string_view reserved =
        "False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in "
        "is "
        "lambda nonlocal not or pass raise return try while with yield apply buffers children compile convs cpu cuda "
        "double eval float forward half modules parameters to train training type state_dict load_state_dict pyg_names";
    const auto* name = std::get_if<std::string>(&argument.value);
    const auto isPlain = [](unsigned char letter) {
        return letter == '_' || letter == '.' || (letter < 128 && std::isalnum(letter) != 0);
    };
    if (name == nullptr || name->empty() || name->size() > longest ||
        std::isalpha(static_cast<unsigned char>(name->front())) == 0 || !std::ranges::all_of(*name, isPlain)) {
        argument.position.fail(
            "expected a name in quotes, such as \"lin\": a letter, and then letters, digits, _ or dots");
    }
    if (isOneOf(*name, reserved) || name->starts_with("pass_")) {
        argument.position.fail(
            std::format("{} means something else to Python or PyTorch, so choose another name", inQuotes(*name)));
    }
    return *name;
}

std::span<const Function> allFunctions()
{
    static const std::vector<Function> all = [] {
        std::vector<Function> functions = commonFunctions();
        for (const NamedMapping& named : namedMappings) {
            if (std::ranges::count(functions, named.name, &Function::name) > 0) {
                continue;
            }
            functions.push_back({named.name, {{"h", {}}}, [&named](ModelBuilder& builder, Arguments given) -> Value {
                                     return mappedRows(builder, given[0], {named.kind}, named.name);
                                 }});
        }
        for (const auto& more : {compositeFunctions(), dataFunctions(), temporalFunctions(), typedFunctions()}) {
            std::ranges::copy(more, std::back_inserter(functions));
        }
        return functions;
    }();
    return all;
}

const Function* findFunction(std::string_view name)
{
    const auto found = std::ranges::find(allFunctions(), name, &Function::name);
    return found != allFunctions().end() ? &*found : nullptr;
}

Value applySign(ModelBuilder& builder, char sign, const Argument& left, const Argument& right, const Position& position)
{
    const auto* first = std::get_if<double>(&left.value);
    const auto* second = std::get_if<double>(&right.value);
    if (first != nullptr && second != nullptr) {
        const double sum = sign == '+' ? *first + *second : *first - *second;
        return finite(sign == '+' || sign == '-' ? sum : (sign == '*' ? *first * *second : *first / *second), position);
    }
    if (sign == '-' && std::holds_alternative<Moment>(left.value) && std::holds_alternative<Moment>(right.value)) {
        return TimeSpan{std::get<Moment>(left.value), std::get<Moment>(right.value)};
    }
    if (first != nullptr || second != nullptr) {
        return withNumber(builder, sign, first != nullptr ? right : left, first != nullptr ? *first : *second,
                          first != nullptr);
    }
    for (const std::optional<Messages>& messages :
         {weightedMessages(builder, left, right), weightedMessages(builder, right, left)}) {
        if (sign == '*' && messages) {
            return *messages;
        }
    }
    return withRows(builder, sign, left, right, position);
}

} // namespace gnnscope
