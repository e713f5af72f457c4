#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gnnscope {

inline constexpr int none = -1;

enum class Reduction : std::uint8_t { Sum, Mean, Max };

/// What multiplies a message on its way along an edge.
enum class EdgeFactor : std::uint8_t {
    One,
    Weight,
    Norm, ///< the weight over the root of the product of both ends' weighted in-degrees
};

struct Aggregation {
    Reduction reduction = Reduction::Sum;
    EdgeFactor factor = EdgeFactor::One;
    bool selfLoops = false;

    auto operator<=>(const Aggregation&) const = default;
};

enum class OperatorKind : std::uint8_t { Input, Transform, Bias, Aggregate, Add, Relu, Dropout };

/// Yields one row of `width` numbers for each node.
struct Operator {
    OperatorKind kind = OperatorKind::Input;
    std::string name; ///< such as `layer 1 · aggregate`: unique, and the same on every back end
    int width = 0;
    int input = none;     ///< an earlier operator
    int other = none;     ///< the second term of an Add
    int parameter = none; ///< of a Transform or a Bias
    Aggregation aggregation;
    double dropRate = 0;
};

/// A Transform's weights have a row for each input column. A bias is one row.
struct ParameterShape {
    std::string name;
    int rows = 0;
    int columns = 0;
};

/// A checked model. The first operator is the input, the last gives the output, and each of the others is used.
struct Model {
    std::string name;
    std::map<std::string, double> settings; ///< every one that the model declares
    std::vector<Operator> operators;
    std::vector<ParameterShape> parameters;

    int output() const { return static_cast<int>(operators.size()) - 1; }
};

/// For each operator, those that read it, once for each time they do.
std::vector<std::vector<int>> consumersOf(const Model& model);

/// For each operator, whether a parameter lies behind it, so that training needs its gradient.
std::vector<bool> dependsOnParameters(const Model& model);

using Weights = std::vector<std::vector<float>>;

/// Glorot's uniform weights. Biases are small but not zero, so that the check notices one that is left out.
Weights seededWeights(const Model& model, std::uint64_t seed);

} // namespace gnnscope
