#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace gnnscope {

/// The Python that the user named for each back end, by its name. An empty name stands for both.
using Pythons = std::map<std::string, std::string>;

/// For the back end `pyg` or `dgl`: the one that was named, the one that was installed, or the system's.
std::string pythonFor(const std::string& name, const Pythons& pythons);

/// What to add to the environment of a framework's process.
std::map<std::string, std::string> variablesFor(const std::filesystem::path& python, int threads, bool reuseBuffers);

} // namespace gnnscope
