#pragma once

#include "engine/formats/bytes/location.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace gnnscope {

/// Streams a file through libarchive, out of any archives and compression, without unpacking it to disk.
/// Failures are InputErrors that name the file.
class Input {
public:
    explicit Input(Location location);
    ~Input();
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

    const Location& location() const { return m_location; }

    bool isArchive() const;
    /// Moves to an archive's next file, which the reads below then give, and returns its name.
    std::optional<std::string> nextEntry();

    /// Fills the buffer, except at the end. Returns the number of bytes read.
    std::size_t read(std::span<char> buffer);
    /// Fewer at the end. Memory grows with what really arrives, so a false size in a header costs nothing.
    std::string readUpTo(std::size_t count);
    std::string readAll() { return readUpTo(SIZE_MAX); }

    std::int64_t unpackedBytes() const { return m_unpackedBytes; }
    /// How much of the file on disk has been read.
    std::int64_t packedBytes() const;

private:
    class Level;

    Location m_location;
    std::unique_ptr<Level> m_level; ///< the innermost
    std::int64_t m_unpackedBytes = 0;
    std::int64_t m_bytesOnDisk = 0;
};

} // namespace gnnscope
