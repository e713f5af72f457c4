#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// Throws InputError if the file cannot be read or is larger than `limitBytes`.
std::string readSmallFile(const std::filesystem::path& path, std::uintmax_t limitBytes);

/// Throws InputError unless the file's folder exists and can be written, so that a long job can fail before it starts.
void requireWritable(const std::filesystem::path& path);

/// Writes beside the file and renames, so that a failure leaves what was there before.
void writeFileWhole(const std::filesystem::path& path, std::string_view bytes);
/// The same, with the writing left to `write`.
void replaceWhole(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write);

/// Changes when one of the files does.
std::string stampOf(const std::vector<std::filesystem::path>& files);

/// A new folder that only this user can read, and that goes away with all that it holds.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path& within = std::filesystem::temp_directory_path());
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return m_path; }

    /// For a process that is about to end without running destructors. Making or dropping a folder after this blocks.
    static void removeAll();

private:
    std::filesystem::path m_path;
};

/// gnnscope's own folders for what the user keeps and for what can be fetched again, by the XDG rules. They may not
/// exist.
std::filesystem::path dataFolder();
std::filesystem::path cacheFolder();

} // namespace gnnscope
