#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// The features in a memory-mapped file: the slower tier behind a feature cache.
class MappedFeatures {
public:
    /// Maps `ownFile` if it ends with just these rows, as a plain float32 `.npy` does, and otherwise a temporary copy.
    MappedFeatures(const FloatTable& features, const std::filesystem::path& ownFile);
    ~MappedFeatures();
    MappedFeatures(const MappedFeatures&) = delete;
    MappedFeatures& operator=(const MappedFeatures&) = delete;

    const float* rows() const { return m_rows; }
    bool isOwnFile() const { return m_isOwnFile; }

    /// Gives the pages back. Otherwise the process would soon hold every row, and nothing would be slower.
    void release() const;

private:
    bool map(const std::filesystem::path& file, const FloatTable& features);

    void* m_start = nullptr;
    std::size_t m_bytes = 0;
    const float* m_rows = nullptr;
    bool m_isOwnFile;
};

} // namespace gnnscope
