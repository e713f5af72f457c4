#pragma once

#include "engine/formats/arrays/named_arrays.h"
#include "engine/formats/reading.h"

namespace gnnscope {

enum class ArrayTypes : std::uint8_t {
    Incidental,
    Meant, ///< as in PyTorch, where a float label is a number to predict and an integer feature a category
};

/// A graph from arrays with PyG's names, OGB's or SciPy's, whatever file they came from. docs/formats.md lists them.
Dataset graphFromArrays(const GraphReading& reading, NamedArrays arrays, std::string format,
                        ArrayTypes types = ArrayTypes::Incidental);

/// From masks or lists of indices, for that many items. Empty if the arrays have neither.
std::vector<Part> takeSplit(NamedArrays& arrays, std::int64_t count, Dataset& dataset);

} // namespace gnnscope
