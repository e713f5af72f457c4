#pragma once

#include "engine/graph/dataset.h"

#include <nlohmann/json.hpp>

namespace gnnscope {

/// The types of a flat data set, for a Python process; null for a plain graph.
nlohmann::json typesJson(const Dataset& dataset, int predictedType);

} // namespace gnnscope
