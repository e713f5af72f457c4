#include "engine/language/parameter_names.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <tuple>

namespace gnnscope {
namespace {

using Role = ParameterShape::Role;

ParameterShape parameterOf(const Operator& op, int inputWidth)
{
    if (op.isMatmul) {
        const int columns = op.width / op.heads;
        return {.rows = inputWidth,
                .columns = columns,
                .role = Role::Matrix,
                .savedShape = {inputWidth / op.heads, columns}};
    }
    if (op.kind == OperatorKind::Transform) {
        return {.rows = inputWidth, .columns = op.width, .savedShape = {op.width, inputWidth}};
    }
    if (op.kind == OperatorKind::Embedding) {
        return {.rows = op.tableRows, .columns = op.width, .role = Role::Table, .savedShape = {op.tableRows, op.width}};
    }
    if (op.kind == OperatorKind::Scalar) {
        return {.rows = 1,
                .columns = op.width,
                .role = op.fixed ? Role::Fixed : Role::Scalar,
                .savedShape = op.per == WeightsPer::Relation || op.width > 1 ? std::vector<std::int64_t>{1, op.width}
                                                                             : std::vector<std::int64_t>{1},
                .start = op.start};
    }
    if (op.kind == OperatorKind::HeadScore) {
        return {
            .rows = 1, .columns = inputWidth, .role = Role::Score, .savedShape = {1, op.width, inputWidth / op.width}};
    }
    const Role unlessBias = op.kind == OperatorKind::TimeEncoding ? Role::Frequency : Role::Gain;
    return {.rows = 1,
            .columns = op.width,
            .role = op.kind == OperatorKind::Bias ? Role::Bias : unlessBias,
            .savedShape = {op.width}};
}

/// A stem that ends in a dot counts from 0, as a ModuleList does. Any other is numbered only from its second use.
std::string claimName(const std::string& prefix, const std::string& stem, std::set<std::string>& taken)
{
    for (int use = 0;; ++use) {
        const std::string name =
            stem.ends_with('.') ? stem + std::to_string(use) : stem + (use > 0 ? std::to_string(use + 1) : "");
        // Generated code spells a dot as an underscore.
        std::string spelt = name;
        std::ranges::replace(spelt, '.', '_');
        if (taken.insert(prefix + spelt).second) {
            return prefix + name;
        }
    }
}

/// Of two uses of shared weights.
void requireSameShape(const Model& model, int first, int later, const Position& position)
{
    const auto shapeAt = [&](int index) {
        const Operator& op = model.operators[index];
        const bool biased = index < model.output() && model.operators[index + 1].kind == OperatorKind::Bias &&
                            model.operators[index + 1].line == op.line && model.operators[index + 1].input == index;
        return std::format("{} columns to {}, {} a bias", model.operators[op.input].width, op.width,
                           biased ? "with" : "without");
    };
    if (model.operators[first].per != model.operators[later].per) {
        position.fail("these shared weights are used both inside and outside 'with per_type' or 'with per_relation'");
    }
    if (model.operators[later].kind == OperatorKind::Transform && shapeAt(first) != shapeAt(later)) {
        position.fail(std::format("these shared weights first took {}, but here {}", shapeAt(first), shapeAt(later)));
    }
}

/// The parameters that come with the operator's own, and how their keys end.
std::vector<std::pair<Role, const char*>> companionsOf(const Operator& op)
{
    if (op.kind == OperatorKind::BatchNorm) {
        return {{Role::RunningMean, ".running_mean"}, {Role::RunningVariance, ".running_var"}};
    }
    if (op.kind == OperatorKind::TimeEncoding) {
        return {{Role::Phase, ".bias"}};
    }
    return {};
}

} // namespace

void nameParameters(Model& model, std::span<const NamedAt> names, std::span<const NamedConstant> constants)
{
    std::set<std::string> taken;
    std::vector<std::string> stems(names.size());
    std::map<std::string, int> firstUses; // of shared weights, by stem and leaf
    std::map<std::tuple<int, std::string, int>, int> encoders;
    for (int index = 0; index <= model.output(); ++index) {
        Operator& op = model.operators[index];
        const Naming& naming = names[index].naming;
        if (naming.stem.empty() && naming.leaf.empty()) {
            continue;
        }
        op.parameter = static_cast<int>(model.parameters.size());
        if (op.kind == OperatorKind::TimeEncoding) {
            // Those of a layer share their weights.
            const auto [encoder, isNew] = encoders.try_emplace({op.layer, naming.stem, op.width}, op.parameter);
            op.parameter = encoder->second;
            if (!isNew) {
                continue;
            }
        }
        if (naming.shared) {
            const auto [first, isNew] = firstUses.try_emplace(
                (naming.stem.empty() ? stems[op.input] : naming.stem) + std::string(naming.leaf), index);
            if (!isNew) {
                requireSameShape(model, first->second, index, names[index].position);
                op.parameter = model.operators[first->second].parameter;
                stems[index] = stems[first->second];
                continue;
            }
        }
        const std::string prefix = op.layer != none ? model.layers[op.layer].prefix + "." : "";
        stems[index] = naming.stem.empty() ? stems[op.input] : claimName(prefix, naming.stem, taken);
        ParameterShape shape = parameterOf(op, op.input != none ? model.operators[op.input].width : 0);
        shape.name = op.name;
        shape.key = stems[index] + std::string(naming.leaf);
        model.parameters.push_back(shape);
        for (const auto& [role, leaf] : companionsOf(op)) {
            shape.role = role;
            shape.key = stems[index] + leaf;
            model.parameters.push_back(shape);
        }
    }
    for (const NamedConstant& constant : constants) {
        model.constants[claimName(constant.prefix, constant.name, taken)] = constant.value;
    }
}

} // namespace gnnscope
