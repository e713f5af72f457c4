#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/modules/module_file.h"
#include "engine/formats/tables/roles.h"
#include "engine/formats/text/table.h"

namespace gnnscope {

/// How the rows of a table are to be read.
struct TableLayout {
    std::size_t rowsAbove = 0; ///< a title, a header and a row of units
    Cells header;              ///< empty if there is none
    Roles roles;               ///< for each column; a row has no more fields than that
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;

    /// "'age'", or "3" for the third column if it has no name.
    std::string nameOf(std::size_t column) const;
};

/// A table of edges, nodes or graphs, in text, a sheet of `.xlsx` or Parquet.
class TableFile {
public:
    explicit TableFile(const Location& file);

    /// Whether it is one of the binary formats that this reads.
    static bool isBinary(const Location& file);

    const Location& file() const { return m_text->lines().file(); }
    /// "Parquet" or "xlsx"; empty for text.
    const std::string& format() const { return m_format; }
    const std::vector<std::string>& notes() const { return m_notes; }

    /// Its rows. Of a file that is stored by columns, only the first ones.
    TextTable& text() { return *m_text; }
    const TextTable& text() const { return *m_text; }
    bool isStoredByColumn() const { return m_columns.has_value(); }

    /// Gives one column, apart from text(). If it is stored as numbers, `takeWhole` may take them all at once, along
    /// with what to divide them by. Otherwise `takeCell` gets each cell below `rowsAbove`.
    void readColumn(std::size_t column, std::size_t rowsAbove, const std::function<void(std::string_view)>& takeCell,
                    const std::function<bool(const Array&, std::int64_t divisor)>& takeWhole = {});

    /// For the preview.
    TableSample sample(TableOf of, const TableLayout& layout) const;

private:
    Location firstRowsOfColumns(const Location& file);

    std::string m_format;
    std::vector<std::string> m_notes;
    std::optional<ModuleFile> m_columns;
    std::int64_t m_rows = -1; ///< of the columns that have been read
    std::unique_ptr<TextTable> m_text;
};

/// Whether a row just below a header gives the columns' units.
bool isRowOfUnits(const Cells& row, std::span<const Cells> below);

/// Whether it is 0, 1, 2 and so on, as pandas calls the columns that have no names.
bool isNumberedHeader(std::span<const std::string> row);

} // namespace gnnscope
