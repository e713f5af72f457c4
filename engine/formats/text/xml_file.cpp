#include "engine/formats/text/xml_file.h"

#include "engine/formats/bytes/input.h"
#include "engine/graph/dataset.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

void loadXml(const Location& file, std::string_view format, pugi::xml_document& document)
{
    constexpr double growth = 12;
    const std::string bytes = Input(file).readAll();
    requireMemory(file.text(), growth * static_cast<double>(bytes.size()));
    if (const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size()); !result) {
        const auto line = 1 + std::ranges::count(std::string_view(bytes).substr(0, result.offset), '\n');
        throw file.error(
            std::format("line {}: the {} is damaged or cut short: {}", line, format, lowercase(result.description())));
    }
}

} // namespace gnnscope
