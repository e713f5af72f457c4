#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gnnscope {

/// Throws InputError if the file cannot be read or is larger than `limitBytes`.
std::string readSmallFile(const std::filesystem::path& path, std::uintmax_t limitBytes);

/// Throws InputError unless the file's folder exists and can be written, so that a long job can fail before it starts.
void requireWritable(const std::filesystem::path& path);

/// Writes beside the file and renames, so that a failure leaves what was there before.
void writeFileWhole(const std::filesystem::path& path, std::string_view bytes);

/// gnnscope's own folders for what the user keeps and for what can be fetched again, by the XDG rules. They may not
/// exist.
std::filesystem::path dataFolder();
std::filesystem::path cacheFolder();

} // namespace gnnscope
