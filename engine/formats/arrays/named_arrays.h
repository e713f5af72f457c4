#pragma once

#include "engine/formats/arrays/sparse.h"
#include "engine/formats/bytes/location.h"

#include <functional>
#include <map>

namespace gnnscope {

/// The arrays of a file by their names, in any letter case. Each is read when it is taken, and can be taken once.
class NamedArrays {
public:
    void add(const std::string& name, std::function<Array()> read);
    void add(const std::string& name, Array array);
    /// Those of a `.npz` archive or a folder of `.npy` files.
    void addArchive(const Location& archive);

    bool has(const std::string& name) const { return m_entries.contains(name); }
    /// The first that there is of these names, which are in lower case with spaces between.
    std::optional<Array> take(std::string_view names);
    /// What the array that was taken last is called in the file.
    const std::string& latestName() const { return m_latestName; }
    /// From SciPy's arrays `shape`, `data` and so on behind that prefix.
    std::optional<SparseMatrix> takeMatrix(const std::string& prefix, const Location& file, bool withValues = true);
    /// Those that are left, as the file spells them.
    std::vector<std::string> names() const;

    std::map<std::string, std::string> sparseFormats; ///< by prefix, if not csr
    std::vector<std::string> unread;                  ///< the names of what is no array of numbers

private:
    struct Entry {
        std::string name;
        std::function<Array()> read;
    };

    std::map<std::string, Entry> m_entries;
    std::string m_latestName;
};

} // namespace gnnscope
