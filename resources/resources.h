#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// The text of each file that resources/CMakeLists.txt lists, by its path below resources/.
const std::map<std::string_view, std::string_view>& embeddedResources();

/// The files in that folder of resources/, without their extensions, in order.
std::vector<std::string> embeddedNames(std::string_view folder);

} // namespace gnnscope
