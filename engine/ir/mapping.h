#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gnnscope {

/// As in PyG's standard deviation, which keeps the slope of the root finite.
inline constexpr double leastVariance = 1e-5;

/// Applied to each number alone.
struct Mapping {
    enum class Kind : std::uint8_t {
        Affine,    ///< scale × value + shift
        LeakyRelu, ///< `scale` is the slope below zero
        Elu,
        Sigmoid,
        Tanh,
        Exp,
        Softplus,
        Gelu,
        Silu,
        Log,
        Abs,
        Cos,
        Sqrt,
        Clamp,     ///< between `scale` and `shift`
        Deviation, ///< the root of a variance, or 0 for one of at most `leastVariance`
        Reciprocal,
        InverseRoot, ///< of scale × value + shift
    };

    Kind kind = Kind::Affine;
    double scale = 1;
    double shift = 0;

    /// Whether its slope jumps, from 1 to another number.
    bool hasKink() const { return kind == Kind::LeakyRelu || kind == Kind::Abs || kind == Kind::Clamp; }

    /// Whether the value and the slope are finite for every finite number.
    bool isFiniteEverywhere() const
    {
        return kind != Kind::Exp && kind != Kind::Log && kind != Kind::Sqrt && kind != Kind::Reciprocal &&
               kind != Kind::InverseRoot;
    }

    bool operator==(const Mapping&) const = default;
};

/// A mapping that takes no numbers, and is a function of the model language.
struct NamedMapping {
    Mapping::Kind kind;
    std::string_view name;
    std::string_view python; ///< with {0} for the input
};

inline constexpr std::array namedMappings{
    NamedMapping{Mapping::Kind::Elu, "elu", "functional.elu({0})"},
    NamedMapping{Mapping::Kind::Sigmoid, "sigmoid", "{0}.sigmoid()"},
    NamedMapping{Mapping::Kind::Tanh, "tanh", "{0}.tanh()"},
    NamedMapping{Mapping::Kind::Exp, "exp", "{0}.exp()"},
    NamedMapping{Mapping::Kind::Softplus, "softplus", "functional.softplus({0})"},
    NamedMapping{Mapping::Kind::Gelu, "gelu", "functional.gelu({0})"},
    NamedMapping{Mapping::Kind::Silu, "silu", "functional.silu({0})"},
    NamedMapping{Mapping::Kind::Log, "log", "{0}.log()"},
    NamedMapping{Mapping::Kind::Abs, "abs", "{0}.abs()"},
    NamedMapping{Mapping::Kind::Cos, "cos", "{0}.cos()"},
    NamedMapping{Mapping::Kind::Sqrt, "sqrt", "{0}.sqrt()"},
};

} // namespace gnnscope
