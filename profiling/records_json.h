#pragma once

#include "profiling/records.h"

#include <nlohmann/json_fwd.hpp>

namespace gnnscope {

// The JSON form of records, for the worker's pipe and for workspaces. Reading gives a missing member its default and
// ignores an unknown one, and throws on a record that the views could not index safely.

// NOLINTBEGIN(readability-identifier-naming): the library finds these by name
void to_json(nlohmann::json& json, const Workload& record);
void from_json(const nlohmann::json& json, Workload& record);
void to_json(nlohmann::json& json, const Launch& record);
void from_json(const nlohmann::json& json, Launch& record);
void to_json(nlohmann::json& json, const WhatIf& record);
void from_json(const nlohmann::json& json, WhatIf& record);
void to_json(nlohmann::json& json, const GraphSummary& record);
void from_json(const nlohmann::json& json, GraphSummary& record);
void to_json(nlohmann::json& json, const Run& record);
void from_json(const nlohmann::json& json, Run& record);
void to_json(nlohmann::json& json, const Comparison& record);
void from_json(const nlohmann::json& json, Comparison& record);
void to_json(nlohmann::json& json, const Roofs& record);
void from_json(const nlohmann::json& json, Roofs& record);
// NOLINTEND(readability-identifier-naming)

} // namespace gnnscope
