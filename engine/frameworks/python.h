#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gnnscope {

/// The Python that the user named for each back end, by its name. An empty name stands for both.
using Pythons = std::map<std::string, std::string>;

/// For the back end `pyg` or `dgl`: the one that was named, the one that was installed, or the system's.
std::string pythonFor(const std::string& name, const Pythons& pythons);

/// What to add to the environment of a framework's process.
std::map<std::string, std::string> variablesFor(const std::filesystem::path& python, int threads, bool reuseBuffers);

/// In words, with the command that installs a framework which is missing. `log` has the process's standard error.
std::string whyPythonStopped(const std::string& name, const std::string& python, const std::filesystem::path& log,
                             bool whileStarting);

/// Those that Python wrote there as float32.
std::vector<float> numbersInFile(const std::filesystem::path& file);

} // namespace gnnscope
