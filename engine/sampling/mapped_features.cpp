#include "engine/sampling/mapped_features.h"

#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace gnnscope {

MappedFeatures::MappedFeatures(const FloatTable& features, const std::filesystem::path& ownFile)
    : m_isOwnFile(map(ownFile, features))
{
    if (!m_isOwnFile) {
        // The mapping outlives the file's name.
        const TemporaryFolder folder;
        writeFileWhole(folder.path() / "features",
                       {reinterpret_cast<const char*>(features.values.data()), features.values.size() * sizeof(float)});
        if (!map(folder.path() / "features", features)) {
            throw std::runtime_error("the features could not be mapped from a temporary file");
        }
    }
    release();
}

MappedFeatures::~MappedFeatures()
{
    munmap(m_start, m_bytes);
}

bool MappedFeatures::map(const std::filesystem::path& file, const FloatTable& features)
{
    const std::size_t rowBytes = features.values.size() * sizeof(float);
    std::error_code unreadable;
    m_bytes = std::filesystem::file_size(file, unreadable);
    if (unreadable || m_bytes < rowBytes || m_bytes % sizeof(float) != 0) {
        return false;
    }
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    m_start = mmap(nullptr, m_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (m_start == MAP_FAILED) {
        return false;
    }
    m_rows = static_cast<const float*>(m_start) + ((m_bytes - rowBytes) / sizeof(float));
    if (std::memcmp(static_cast<const void*>(m_rows), static_cast<const void*>(features.values.data()), rowBytes) !=
        0) {
        munmap(m_start, m_bytes);
        return false;
    }
    return true;
}

void MappedFeatures::release() const
{
    madvise(m_start, m_bytes, MADV_DONTNEED);
}

} // namespace gnnscope
