#pragma once

#include "profiling/records.h"

#include <nlohmann/json_fwd.hpp>

namespace gnnscope {

// What --json prints. Scripts rely on these keys: add to them, and never rename one. They are apart from the stored
// records on purpose, so that either can change without the other.

nlohmann::json inspectJson(const GraphSummary& graph);
nlohmann::json runJson(const Comparison& comparison, const Run& run);
nlohmann::json comparisonJson(const Comparison& comparison);

void printJson(const nlohmann::json& json);

} // namespace gnnscope
