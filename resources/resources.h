#pragma once

#include <map>
#include <string_view>

namespace gnnscope {

/// The text of each file that resources/CMakeLists.txt lists, by its path below resources/.
const std::map<std::string_view, std::string_view>& embeddedResources();

} // namespace gnnscope
