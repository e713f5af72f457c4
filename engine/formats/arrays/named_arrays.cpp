#include "engine/formats/arrays/named_arrays.h"

#include "engine/formats/arrays/npy.h"
#include "support/text.h"

#include <format>
#include <ranges>

namespace gnnscope {

void NamedArrays::add(const std::string& name, std::function<Array()> read)
{
    if (!m_entries.emplace(lowercase(name), Entry{name, std::move(read)}).second) {
        unread.push_back(name);
    }
}

void NamedArrays::add(const std::string& name, Array array)
{
    add(name, [held = std::move(array)] { return held; });
}

void NamedArrays::addArchive(const Location& archive)
{
    for (const Location& entry : filesIn(archive)) {
        std::string name = entry.fileName().substr(0, entry.plainName().rfind(".npy"));
        // Some publishers write adj_matrix.data for adj_data.
        name = replaced(name, "_matrix.", "_");
        if (isOneOf(name, "format adj_format attr_format")) {
            sparseFormats[name.substr(0, name.rfind("format"))] = readNpyWord(entry);
        } else if (name != "_is_array" && !holdsNone(entry)) {
            add(name, [entry] { return readNpy(entry); });
        }
    }
}

std::optional<Array> NamedArrays::take(std::string_view names)
{
    for (const std::string_view name :
         m_entries.contains(std::string(names)) ? std::vector{names} : split(names, ' ')) {
        if (const auto entry = m_entries.extract(std::string(name))) {
            m_latestName = entry.mapped().name;
            return entry.mapped().read();
        }
    }
    return std::nullopt;
}

std::optional<SparseMatrix> NamedArrays::takeMatrix(const std::string& prefix, const Location& file, bool withValues)
{
    const std::optional<Array> shape = take(prefix + "shape");
    if (!shape) {
        return std::nullopt;
    }
    shape->requireRows(2, "dimension");
    const SparseMatrix matrix{.name = file.text(),
                              .rows = shape->indexAt(0, 0, mostNodes + 1),
                              .columns = shape->indexAt(1, 0, mostNodes + 1)};
    const std::string format = sparseFormats.contains(prefix) ? sparseFormats.at(prefix) : "csr";
    if (!isOneOf(format, "csr csc coo")) {
        throw file.error(std::format("the matrix has the format {}. Save matrix.tocsr()", inQuotes(format)));
    }
    const auto need = [&](const std::string& name) {
        std::optional<Array> array = take(prefix + name);
        return array ? std::move(*array)
                     : throw file.error(std::format("its sparse matrix lacks the array {}", prefix + name));
    };
    const std::optional<Array> values = take(prefix + "data");
    const Array* given = values && withValues ? &*values : nullptr;
    return has(prefix + "row") ? fromCoordinates(matrix, need("row"), need("col"), given)
                               : fromCompressed(matrix, need("indptr"), need("indices"), given, format == "csc");
}

std::vector<std::string> NamedArrays::names() const
{
    return namesOf(m_entries | std::views::values);
}

} // namespace gnnscope
