#include "resources/resources.h"

#include <filesystem>

namespace gnnscope {

const std::map<std::string_view, std::string_view>& embeddedResources()
{
    static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
    };
    return files;
}

std::vector<std::string> embeddedNames(std::string_view folder)
{
    std::vector<std::string> names;
    for (const auto& entry : embeddedResources()) {
        if (const std::filesystem::path path(entry.first); path.parent_path() == folder) {
            names.push_back(path.stem().string());
        }
    }
    return names;
}

} // namespace gnnscope
