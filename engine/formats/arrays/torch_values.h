#pragma once

#include "engine/formats/arrays/torch_file.h"

namespace gnnscope {

/// An object's attribute, or null. `object` may be null too.
const Pickled* stateEntry(const Pickled* object, std::string_view key);

/// Of a tensor, a NumPy array, a number or a list of numbers. `name` begins its errors.
std::optional<Array> arrayOf(const TorchFile& saved, const Pickled& value, const std::string& name);

} // namespace gnnscope
