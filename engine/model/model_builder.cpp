#include "engine/model/model_builder.h"

#include <array>
#include <cmath>

namespace gnnscope {
namespace {

constexpr int mostOperators = 2000;
constexpr int widestLayer = 1 << 20;

std::string_view describe(const Value& value)
{
    constexpr std::array kinds{"a number", "a row for each node", "a row for each edge", "a number for each edge"};
    return kinds.at(value.index());
}

template <class Wanted>
Wanted require(const Argument& argument, std::string_view hint = "")
{
    if (const auto* wanted = std::get_if<Wanted>(&argument.value)) {
        return *wanted;
    }
    argument.position.fail(
        std::format("expected {}, but this is {}{}", describe(Wanted{}), describe(argument.value), hint));
}

double arithmetic(char sign, double left, double right, const Position& position)
{
    const double sum = sign == '+' ? left + right : left - right;
    const double product = sign == '*' ? left * right : left / right;
    const double result = sign == '+' || sign == '-' ? sum : product;
    if (!std::isfinite(result)) {
        position.fail("the result is not a finite number");
    }
    return result;
}

} // namespace

double Argument::number() const
{
    return require<double>(*this);
}

int Argument::wholeNumber(int least, int most) const
{
    const double given = number();
    if (given < least || given > most || given != std::floor(given)) {
        position.fail(std::format("expected a whole number from {} to {}, but this is {}", least, most, given));
    }
    return static_cast<int>(given);
}

int Argument::rows() const
{
    return require<NodeRows>(*this,
                             std::holds_alternative<Messages>(value) ? "; aggregate it with sum, mean or max" : "")
        .op;
}

Messages Argument::messages() const
{
    return require<Messages>(*this,
                             std::holds_alternative<NodeRows>(value) ? "; send it along the edges with source()" : "");
}

ModelBuilder::ModelBuilder(int featureWidth) : m_operators{{.name = "input", .width = featureWidth}} {}

std::span<const ModelBuilder::Function> ModelBuilder::functions()
{
    using Arguments = std::span<const Argument>;
    static const std::vector<Function> all{
        {"source", {{"h", {}}}, [](ModelBuilder&, Arguments given) -> Value { return Messages{given[0].rows()}; }},
        {"sum",
         {{"messages", {}}},
         [](ModelBuilder& self, Arguments given) -> Value { return self.aggregate(Reduction::Sum, given[0]); }},
        {"mean",
         {{"messages", {}}},
         [](ModelBuilder& self, Arguments given) -> Value { return self.aggregate(Reduction::Mean, given[0]); }},
        {"max",
         {{"messages", {}}},
         [](ModelBuilder& self, Arguments given) -> Value { return self.aggregate(Reduction::Max, given[0]); }},
        {"linear",
         {{"h", {}}, {"width", {}}, {"bias", 1}},
         [](ModelBuilder& self, Arguments given) -> Value { return self.linear(given[0], given[1], given[2]); }},
        {"relu",
         {{"h", {}}},
         [](ModelBuilder& self, Arguments given) -> Value {
             return self.append({.kind = OperatorKind::Relu, .input = given[0].rows()}, "relu", given[0].position);
         }},
        {"dropout",
         {{"h", {}}, {"rate", {}}},
         [](ModelBuilder& self, Arguments given) -> Value { return self.dropout(given[0], given[1]); }},
    };
    return all;
}

Value ModelBuilder::combine(char sign, const Argument& left, const Argument& right, const Position& position)
{
    if (std::holds_alternative<double>(left.value) && std::holds_alternative<double>(right.value)) {
        return arithmetic(sign, left.number(), right.number(), position);
    }
    if (sign == '+' && std::holds_alternative<NodeRows>(left.value)) {
        const int leftWidth = m_operators[left.rows()].width;
        const int rightWidth = m_operators[right.rows()].width;
        if (leftWidth != rightWidth) {
            position.fail(std::format("rows of width {} cannot be added to rows of width {}", rightWidth, leftWidth));
        }
        return append({.kind = OperatorKind::Add, .input = left.rows(), .other = right.rows()}, "add", position);
    }
    for (const auto& [first, second] : {std::pair(&left, &right), std::pair(&right, &left)}) {
        const auto* factor = std::get_if<EdgeFactor>(&first->value);
        const auto* messages = std::get_if<Messages>(&second->value);
        if (sign == '*' && factor != nullptr && messages != nullptr) {
            if (messages->factor != EdgeFactor::One) {
                position.fail("a message can have only one factor, edge_weight or edge_norm");
            }
            return Messages{.op = messages->op, .factor = *factor};
        }
    }
    position.fail(std::format("'{}' does not apply to {} and {}", sign, describe(left.value), describe(right.value)));
}

NodeRows ModelBuilder::append(Operator op, std::string_view role, const Position& position)
{
    if (std::ssize(m_operators) > mostOperators) {
        position.fail(std::format("the model has more operators than the limit of {}", mostOperators));
    }
    op.width = op.width > 0 ? op.width : m_operators[op.input].width;
    op.name = m_layer > 0 ? std::format("layer {} · {}", m_layer, role) : std::string(role);
    m_operators.push_back(std::move(op));
    return {static_cast<int>(m_operators.size()) - 1};
}

NodeRows ModelBuilder::linear(const Argument& input, const Argument& width, const Argument& bias)
{
    const NodeRows product =
        append({.kind = OperatorKind::Transform, .width = width.wholeNumber(1, widestLayer), .input = input.rows()},
               "transform", input.position);
    return bias.wholeNumber(0, 1) == 1
               ? append({.kind = OperatorKind::Bias, .input = product.op}, "bias", input.position)
               : product;
}

NodeRows ModelBuilder::aggregate(Reduction reduction, const Argument& input)
{
    const Messages messages = input.messages();
    if (reduction == Reduction::Max && messages.factor != EdgeFactor::One) {
        input.position.fail("max takes messages without a factor");
    }
    return append({.kind = OperatorKind::Aggregate,
                   .input = messages.op,
                   .aggregation = {.reduction = reduction, .factor = messages.factor, .selfLoops = m_selfLoops}},
                  "aggregate", input.position);
}

NodeRows ModelBuilder::dropout(const Argument& input, const Argument& rate)
{
    if (rate.number() < 0 || rate.number() >= 1) {
        rate.position.fail(std::format("a dropout rate is at least 0 and below 1, but this is {}", rate.number()));
    }
    if (rate.number() == 0) {
        return {input.rows()};
    }
    return append({.kind = OperatorKind::Dropout, .input = input.rows(), .dropRate = rate.number()}, "dropout",
                  input.position);
}

Model ModelBuilder::finish(const Argument& output) const
{
    std::vector<bool> needed(output.rows() + 1);
    needed.back() = true;
    for (int index = output.rows(); index > 0; --index) {
        for (const int read : {m_operators[index].input, m_operators[index].other}) {
            if (needed[index] && read != none) {
                needed[read] = true;
            }
        }
    }
    Model model;
    std::map<int, int> renumbered{{none, none}};
    std::map<std::string, int> uses;
    bool computes = false;
    for (int index = 0; index <= output.rows(); ++index) {
        if (!needed[index]) {
            continue;
        }
        Operator op = m_operators[index];
        op.input = renumbered.at(op.input);
        op.other = renumbered.at(op.other);
        if (const int use = ++uses[op.name]; use > 1) {
            op.name += std::format(" {}", use);
        }
        if (op.kind == OperatorKind::Transform || op.kind == OperatorKind::Bias) {
            op.parameter = static_cast<int>(model.parameters.size());
            model.parameters.push_back({.name = op.name,
                                        .rows = op.kind == OperatorKind::Bias ? 1 : model.operators[op.input].width,
                                        .columns = op.width});
        }
        computes = computes || (op.kind != OperatorKind::Input && op.kind != OperatorKind::Dropout);
        renumbered[index] = static_cast<int>(model.operators.size());
        model.operators.push_back(std::move(op));
    }
    if (!computes) {
        output.position.fail("the model returns its input, so there is nothing to measure");
    }
    return model;
}

} // namespace gnnscope
