#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gnnscope {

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
        Reciprocal,
        InverseRoot, ///< of scale × value + shift
    };

    Kind kind = Kind::Affine;
    double scale = 1;
    double shift = 0;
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
};

} // namespace gnnscope
