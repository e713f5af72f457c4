#include "engine/formats/bytes/input.h"

#include "engine/graph/dataset.h"
#include "support/linux/huge_pages.h"
#include "support/quantities.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <format>
#include <utility>

namespace gnnscope {
namespace {

constexpr std::size_t deepestArchive = 4;
constexpr std::int64_t mostUnpackedBytes = std::int64_t{64} << 30;
constexpr std::size_t blockBytes = 1 << 17;

InputError tooLarge(const Location& location)
{
    return location.error(std::format("it unpacks to more than the limit of {}", formatBytes(mostUnpackedBytes)));
}

} // namespace

/// One libarchive reader, over the file on disk or over the current entry of the level around it.
class Input::Level {
public:
    Level(const Location& location, std::unique_ptr<Level> outer)
        : m_location(location), m_outer(std::move(outer)), m_archive(archive_read_new(), archive_read_free)
    {
        for (const auto support :
             {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
              archive_read_support_filter_zstd, archive_read_support_format_zip, archive_read_support_format_tar,
              archive_read_support_format_raw, archive_read_support_format_empty}) {
            support(m_archive.get());
        }
        // libarchive ignores gzip's checksum, and a spoiled edge list often still parses. So zlib unpacks such a file.
        if (m_gzip.reset(m_outer || location.made ? nullptr : gzopen(location.path.c_str(), "rbe")); m_gzip) {
            gzbuffer(m_gzip.get(), blockBytes / 4);
            if (gzdirect(m_gzip.get()) != 0) {
                m_gzip.reset();
            }
        }
        if (open() != ARCHIVE_OK) {
            fail();
        }
        advance();
    }

    bool isArchive() const
    {
        const int format = archive_format(m_archive.get()) & ARCHIVE_FORMAT_BASE_MASK;
        return format == ARCHIVE_FORMAT_ZIP || format == ARCHIVE_FORMAT_TAR;
    }

    std::optional<std::string> nextEntry()
    {
        if (std::exchange(m_begun, true) && m_entry != nullptr) {
            advance();
        }
        while (m_entry != nullptr && archive_entry_filetype(m_entry) != AE_IFREG) {
            advance();
        }
        if (m_entry == nullptr) {
            return std::nullopt;
        }
        const char* name = archive_entry_pathname(m_entry);
        return std::filesystem::path(name != nullptr ? name : "").lexically_normal().relative_path().string();
    }

    std::size_t read(std::span<char> buffer)
    {
        const la_ssize_t count =
            m_entry != nullptr ? archive_read_data(m_archive.get(), buffer.data(), buffer.size()) : 0;
        if (count < 0) {
            fail();
        }
        return count;
    }

    std::int64_t packedBytes() const
    {
        if (m_gzip) {
            return gzoffset(m_gzip.get());
        }
        return m_outer ? m_outer->packedBytes() : archive_filter_bytes(m_archive.get(), -1);
    }

    /// What the archive around it says of the current entry's size, if anything.
    std::int64_t statedBytes() const
    {
        if (m_entry != nullptr && archive_entry_size_is_set(m_entry) != 0) {
            return archive_entry_size(m_entry);
        }
        return m_outer ? m_outer->statedBytes() : INT64_MAX;
    }

private:
    int open()
    {
        if (const MadeTable* made = m_location.made.get()) {
            return archive_read_open_memory(m_archive.get(), made->text.data(), made->text.size());
        }
        return m_outer || m_gzip ? archive_read_open(m_archive.get(), this, nullptr, readBlock, nullptr)
                                 : archive_read_open_filename(m_archive.get(), m_location.path.c_str(), blockBytes);
    }

    static la_ssize_t readBlock(archive* reader, void* self, const void** block)
    {
        Level& level = *static_cast<Level*>(self);
        level.m_block.resize(blockBytes);
        *block = level.m_block.data();
        if (level.m_gzip) {
            const int count = gzread(level.m_gzip.get(), level.m_block.data(), blockBytes);
            int status = Z_OK;
            gzerror(level.m_gzip.get(), &status);
            if (status != Z_OK) {
                archive_set_error(reader, EIO,
                                  status == Z_BUF_ERROR ? "it ends too soon" : "its checksum or packing is wrong");
            }
            return status == Z_OK ? count : -1;
        }
        archive* outer = level.m_outer->m_archive.get();
        const la_ssize_t count = archive_read_data(outer, level.m_block.data(), blockBytes);
        if (count < 0) {
            archive_copy_error(reader, outer);
        }
        return count;
    }

    void advance()
    {
        const int status = archive_read_next_header(m_archive.get(), &m_entry);
        if (status == ARCHIVE_EOF) {
            m_entry = nullptr;
            // A tar file ends before the checksum of the gzip file around it.
            const void* block = nullptr;
            for (la_ssize_t count = m_gzip ? 1 : 0; count != 0 && gztell(m_gzip.get()) < mostUnpackedBytes;) {
                count = readBlock(m_archive.get(), this, &block);
                if (count < 0) {
                    fail();
                }
            }
        } else if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            fail();
        } else if (archive_entry_size(m_entry) > mostUnpackedBytes) {
            throw tooLarge(m_location);
        }
    }

    [[noreturn]] void fail() const
    {
        const int code = archive_errno(m_archive.get());
        const char* cause = archive_error_string(m_archive.get());
        if (code == EACCES || code == ENOENT) {
            throw m_location.error("cannot be read: " + std::generic_category().message(code));
        }
        throw m_location.error(std::format("damaged or cut short: {}", cause != nullptr ? cause : "unreadable"));
    }

    const Location& m_location;
    std::unique_ptr<Level> m_outer;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> m_gzip{nullptr, gzclose};
    std::string m_block;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
    archive_entry* m_entry = nullptr; ///< null at the end
    bool m_begun = false;
};

Input::Input(Location location) : m_location(std::move(location))
{
    if (m_location.entries.size() > deepestArchive) {
        throw m_location.error(std::format("archives are nested more deeply than the limit of {}", deepestArchive));
    }
    // A reader looks at the first lines before it reads them all, which a pipe would not allow.
    if (!std::filesystem::is_regular_file(m_location.path)) {
        throw m_location.error("this is a folder, a pipe or a device, where a file is needed");
    }
    m_level = std::make_unique<Level>(m_location, nullptr);
    m_bytesOnDisk = static_cast<std::int64_t>(file_size(m_location.path));
    for (const std::string& wanted :
         std::span(m_location.entries).first(m_location.made ? 0 : m_location.entries.size())) {
        for (auto name = nextEntry(); name != wanted; name = nextEntry()) {
            if (!name) {
                throw m_location.error("no such file");
            }
        }
        m_level = std::make_unique<Level>(m_location, std::move(m_level));
    }
}

Input::~Input() = default;

bool Input::isArchive() const
{
    return m_level->isArchive();
}

std::optional<std::string> Input::nextEntry()
{
    return m_level->nextEntry();
}

std::size_t Input::read(std::span<char> buffer)
{
    const std::size_t count = m_level->read(buffer);
    m_unpackedBytes += static_cast<std::int64_t>(count);
    if (m_unpackedBytes > mostUnpackedBytes) {
        throw tooLarge(m_location);
    }
    return count;
}

std::string Input::readUpTo(std::size_t count)
{
    // A stated size spares the copies, and is believed as far as the file on disk could hold it.
    const auto firstBytes =
        static_cast<std::size_t>(std::clamp<std::int64_t>(m_level->statedBytes(), 0, m_bytesOnDisk) + 1);
    std::string bytes;
    while (bytes.size() < count) {
        const std::size_t held = bytes.size();
        const std::size_t wanted = std::min(count, std::max(firstBytes, 2 * held));
        requireMemory(m_location.text(), static_cast<double>(wanted));
        reserveOnHugePages(bytes, wanted);
        bytes.resize(wanted);
        bytes.resize(held + read(std::span(bytes).subspan(held)));
        if (bytes.size() < wanted) {
            break;
        }
    }
    return bytes;
}

std::int64_t Input::packedBytes() const
{
    return m_level->packedBytes();
}

} // namespace gnnscope
