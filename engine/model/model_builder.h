#pragma once

#include "engine/model/model.h"
#include "engine/model/syntax.h"

#include <span>
#include <utility>
#include <variant>

namespace gnnscope {

struct NodeRows {
    int op;
};

/// A row for each edge: its source's, times a factor. It is never stored, only aggregated.
struct Messages {
    int op;
    EdgeFactor factor = EdgeFactor::One;
};

/// What an expression of the language yields.
using Value = std::variant<double, NodeRows, Messages, EdgeFactor>;

struct Argument {
    Value value;
    Position position;

    double number() const;
    int wholeNumber(int least, int most) const;
    int rows() const;
    Messages messages() const;
};

/// The language's built-in functions and signs. Each checks its arguments and appends operators to a model.
class ModelBuilder {
public:
    struct Function {
        std::string_view name;
        std::vector<std::pair<std::string, std::optional<double>>> parameters;
        Value (*call)(ModelBuilder& builder, std::span<const Argument> arguments);
    };

    explicit ModelBuilder(int featureWidth);

    static std::span<const Function> functions();
    Value combine(char sign, const Argument& left, const Argument& right, const Position& position);

    /// Later operators are named after the next layer.
    void beginLayer() { ++m_layer; }
    /// Returns the setting before.
    bool setSelfLoops(bool selfLoops) { return std::exchange(m_selfLoops, selfLoops); }

    /// Keeps only what `output` depends on.
    Model finish(const Argument& output) const;

private:
    NodeRows append(Operator op, std::string_view role, const Position& position);
    NodeRows linear(const Argument& input, const Argument& width, const Argument& bias);
    NodeRows aggregate(Reduction reduction, const Argument& input);
    NodeRows dropout(const Argument& input, const Argument& rate);

    std::vector<Operator> m_operators;
    int m_layer = 0;
    bool m_selfLoops = false;
};

} // namespace gnnscope
