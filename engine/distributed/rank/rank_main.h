#pragma once

#include <filesystem>

namespace gnnscope {

/// The life of one rank: it joins the network, and carries out the launcher's orders until those end. Returns the exit
/// status.
int serveAsRank(const std::filesystem::path& jobFolder);

} // namespace gnnscope
