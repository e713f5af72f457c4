#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// This folder has every call that only Linux answers, so a port to another system replaces it alone.

namespace gnnscope {

std::filesystem::path thisProgram();

std::vector<int> threadsOfThisProcess();

/// For a child, between fork and exec: it gets that signal when its parent ends.
void signalWhenParentEnds(int signal);

/// Whether that process of this machine is there, and runs that program.
bool isRunning(int process, const std::filesystem::path& program);
/// By a signal or a debugger.
bool isStopped(int process);

/// A figure of this process's status, such as VmRSS.
std::optional<std::int64_t> bytesOfThisProcess(const std::string& figure);

/// What the system could give to a new program without swapping.
std::optional<std::int64_t> bytesAvailableInSystem();

} // namespace gnnscope
