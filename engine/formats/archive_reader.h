#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

struct archive;

namespace gnnscope {

/// Streams a file through libarchive. Failures are InputErrors that name the file.
class ArchiveReader {
public:
    enum class Kind : std::uint8_t {
        SingleFile, ///< plain, or compressed with gzip, bzip2, xz or zstd; it has one entry
        Zip,
    };

    ArchiveReader(const std::filesystem::path& path, Kind kind);

    /// Moves to the next entry and gives its name.
    std::optional<std::string> nextEntry();
    /// Fills the buffer, except at the entry's end. Returns the number of bytes read.
    std::size_t read(std::span<char> buffer);

private:
    [[noreturn]] void fail() const;

    std::string m_name;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
};

} // namespace gnnscope
