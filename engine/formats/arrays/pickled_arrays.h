#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/arrays/pickle.h"

namespace gnnscope {

// NumPy's and SciPy's types, rebuilt from what their pickles record. These throw InputError for anything else.

Shape shapeFrom(const Pickle& pickle, const Pickled* tuple);
Array arrayFrom(const Pickle& pickle, const Pickled* value);

/// Of Python or NumPy.
std::int64_t integerFrom(const Pickle& pickle, const Pickled* value);

/// From an array, or a CSR or CSC matrix.
FloatTable tableFrom(const Pickle& pickle, const Pickled* value);

} // namespace gnnscope
