#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/bytes/location.h"

namespace gnnscope {

/// In the file's order.
using StateDict = std::vector<std::pair<std::string, Array>>;

/// A key that sorts conv2 before conv10.
std::string inNaturalOrder(std::string_view name);

/// Every dictionary of tensors in the file, the likeliest to be a model's first. Throws InputError if there is none.
std::vector<StateDict> readStateDicts(const Location& file);

} // namespace gnnscope
