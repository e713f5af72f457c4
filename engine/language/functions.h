#pragma once

#include "engine/language/model_builder.h"

#include <span>

#include <functional>

namespace gnnscope {

/// Each parameter's name, and its default if it has one.
using Signature = std::vector<std::pair<std::string, std::optional<Value>>>;

/// A built-in function of the language. It checks its arguments and appends operators to a model. One without
/// parameters gets an argument all the same, for the position of its call.
struct Function {
    std::string_view name;
    Signature parameters;
    std::function<Value(ModelBuilder& builder, std::span<const Argument> arguments)> call;
};

std::span<const Function> allFunctions();
/// Those of them that make a model a temporal one.
std::vector<Function> temporalFunctions();
/// Those that are made of other functions.
std::vector<Function> compositeFunctions();
/// Those that pick from the data, or from learned numbers.
std::vector<Function> dataFunctions();
/// Those that typed models need.
std::vector<Function> typedFunctions();
const Function* findFunction(std::string_view name);

inline constexpr int widestLayer = 1 << 20;

/// An affine mapping that changes nothing adds no operator.
Rows mappedRows(ModelBuilder& builder, const Argument& input, const Mapping& mapping, std::string_view role);

/// For weights. Throws unless it can be an attribute's name in generated code.
std::string nameIn(const Argument& argument);

/// `+`, `-`, `*` or `/`, on numbers or rows.
Value applySign(ModelBuilder& builder, char sign, const Argument& left, const Argument& right,
                const Position& position);

} // namespace gnnscope
