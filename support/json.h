#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

// The library's parser and its writer take seconds to compile in each file that calls them, so json.cpp does that for
// the rest. Only traces, which are too large to hold as a tree, have a parser of their own.
namespace gnnscope {

/// Throws nlohmann::json::parse_error.
nlohmann::json parseJson(std::string_view text);
/// Gives a value for which is_discarded() holds instead.
nlohmann::json parseJsonOrDiscard(std::string_view text);

/// One line of JSON, or an indented text. Bytes that are not UTF-8, as in some file names, become U+FFFD.
std::string jsonText(const nlohmann::json& json, int indent = -1);

} // namespace gnnscope
