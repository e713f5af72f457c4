#pragma once

#include "engine/ir/model.h"
#include "engine/language/syntax.h"

#include <span>

namespace gnnscope {

/// What a parameter is called within its layer: `stem`, numbered if that is taken, and then `leaf`.
struct Naming {
    std::string stem;
    std::string_view leaf;
    bool shared = false; ///< all uses of the stem have the same weights, which belong to the model itself
};

/// What the model's text says of one operator's weights.
struct NamedAt {
    Naming naming;
    Position position;
};

/// A number that saved weights hold too.
struct NamedConstant {
    std::string prefix; ///< of its layer's keys, with the dot
    std::string name;
    double value = 0;
};

/// Gives the model its parameters, with their shapes and keys. `names` has one for each operator.
void nameParameters(Model& model, std::span<const NamedAt> names, std::span<const NamedConstant> constants);

} // namespace gnnscope
