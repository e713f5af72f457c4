#pragma once

#include "engine/formats/bytes/location.h"
#include "engine/formats/modules/stored_array.h"
#include "support/files.h"

#include <optional>

namespace gnnscope {

/// A file that one of the modules reads. Their libraries need to seek, so a packed file is first copied out.
class ModuleFile {
public:
    /// `module` is parquet or matlab. Throws InputError if it was not built.
    ModuleFile(Location file, std::string_view module);

    /// Throws InputError.
    std::vector<StoredArray> read(int column = -1, std::int64_t mostRows = INT64_MAX) const;

private:
    Location m_file;
    std::optional<TemporaryFolder> m_copy;
    std::filesystem::path m_path;
    decltype(&readStoredArrays) m_read = nullptr;
};

} // namespace gnnscope
