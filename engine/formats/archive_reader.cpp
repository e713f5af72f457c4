#include "engine/formats/archive_reader.h"

#include "support/errors.h"

#include <archive.h>
#include <archive_entry.h>

#include <format>

namespace gnnscope {

ArchiveReader::ArchiveReader(const std::filesystem::path& path, Kind kind)
    : m_name(path.string()), m_archive(archive_read_new(), archive_read_free)
{
    constexpr std::size_t blockBytes = 1 << 16;
    if (kind == Kind::Zip) {
        archive_read_support_format_zip(m_archive.get());
    } else {
        for (const auto support :
             {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
              archive_read_support_filter_zstd, archive_read_support_format_raw, archive_read_support_format_empty}) {
            support(m_archive.get());
        }
    }
    if (archive_read_open_filename(m_archive.get(), path.c_str(), blockBytes) != ARCHIVE_OK) {
        fail();
    }
}

std::optional<std::string> ArchiveReader::nextEntry()
{
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(m_archive.get(), &entry);
    if (status == ARCHIVE_EOF) {
        return std::nullopt;
    }
    if (status < ARCHIVE_WARN) {
        fail();
    }
    const char* name = archive_entry_pathname(entry);
    return name != nullptr ? name : "";
}

std::size_t ArchiveReader::read(std::span<char> buffer)
{
    const la_ssize_t count = archive_read_data(m_archive.get(), buffer.data(), buffer.size());
    if (count < 0) {
        fail();
    }
    return count;
}

void ArchiveReader::fail() const
{
    const int code = archive_errno(m_archive.get());
    const char* cause = archive_error_string(m_archive.get());
    if (code == EACCES || code == ENOENT) {
        throw InputError(std::format("{}: cannot be read: {}", m_name, std::generic_category().message(code)));
    }
    throw InputError(std::format("{}: damaged or cut short: {}", m_name, cause != nullptr ? cause : "unreadable"));
}

} // namespace gnnscope
