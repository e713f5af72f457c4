#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace gnnscope {

/// Gets the bytes so far and the bytes in all, which are 0 while they are unknown.
using DownloadProgress = std::function<void(double, double)>;

/// Writes what the address gives to the file, and returns the cause if that failed, or else nothing. It tries again
/// after a passing fault. The file appears only once it is whole. A part that the server can add to stays beside it,
/// and the next download goes on from there. Only one program at a time may fetch the same file.
std::string download(const std::string& address, const std::filesystem::path& file, const DownloadProgress& progress);

} // namespace gnnscope
