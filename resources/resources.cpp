#include "resources/resources.h"

namespace gnnscope {

const std::map<std::string_view, std::string_view>& embeddedResources()
{
    static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
    };
    return files;
}

} // namespace gnnscope
