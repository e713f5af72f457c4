#pragma once

#include "engine/formats/bytes/location.h"

#include <pugixml.hpp>

namespace gnnscope {

/// pugixml expands no entity but XML's own five, so a file cannot make it read another. `format` names it in errors.
void loadXml(const Location& file, std::string_view format, pugi::xml_document& document);

} // namespace gnnscope
