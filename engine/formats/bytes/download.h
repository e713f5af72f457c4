#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace gnnscope {

/// Gets the bytes so far and the bytes in all, which are 0 while they are unknown.
using DownloadProgress = std::function<void(double, double)>;

/// Writes what the address gives to the file, and returns the cause if that failed, or else nothing.
std::string download(const std::string& address, const std::filesystem::path& file, const DownloadProgress& progress);

} // namespace gnnscope
