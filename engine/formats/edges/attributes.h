#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace gnnscope {

using AttributeList = std::vector<std::pair<std::string_view, std::string_view>>;

/// The keys and values of a dictionary as Python prints it, such as `{'weight': 4, 'kind': 'a, b'}`, without their
/// quotes or a wrapper such as `np.float64(...)`. Nothing if it is not one.
std::optional<AttributeList> parseAttributes(std::string_view text);

} // namespace gnnscope
