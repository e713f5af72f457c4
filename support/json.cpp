#include "support/json.h"

#include <nlohmann/json.hpp>

namespace gnnscope {

nlohmann::json parseJson(std::string_view text)
{
    return nlohmann::json::parse(text);
}

nlohmann::json parseJsonOrDiscard(std::string_view text)
{
    return nlohmann::json::parse(text, nullptr, false);
}

std::string jsonText(const nlohmann::json& json, int indent)
{
    return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace gnnscope
