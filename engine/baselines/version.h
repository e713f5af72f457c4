#pragma once

#include <string>

namespace gnnscope {

std::string libtorchVersion();

} // namespace gnnscope
