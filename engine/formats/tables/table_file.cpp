#include "engine/formats/tables/table_file.h"

#include "engine/formats/bytes/input.h"
#include "engine/formats/tables/workbook.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

constexpr std::int64_t rowsInSample = 64;

bool isParquet(const Location& file)
{
    Input input(file);
    const std::string start = input.isArchive() ? "" : input.readUpTo(5);
    return start == "PAR1\x15" || (start.starts_with("PAR1") && file.plainName().ends_with(".parquet"));
}

/// A column of Parquet, cell by cell as a text file would have it.
class StoredColumn {
public:
    StoredColumn(StoredArray stored, const Location& file) : m_stored(std::move(stored))
    {
        if (m_stored.type.empty()) {
            return;
        }
        const std::int64_t count = std::ssize(m_stored.bytes) / (m_stored.type.back() - '0');
        const std::int64_t width = count / std::max<std::int64_t>(rows(), 1);
        Attribute numbers{std::format("{}: column {}", file.text(), inQuotes(m_stored.name)),
                          m_stored.type,
                          {count},
                          std::make_shared<const std::string>(std::move(m_stored.bytes))};
        m_values = Array::of(numbers);
        bool even = m_stored.gaps.empty() && width * rows() == count;
        for (std::int64_t row = 0; even && row < std::ssize(m_stored.listEnds); ++row) {
            even = m_stored.listEnds[row] == (row + 1) * width;
        }
        numbers.shape = {rows(), width};
        m_whole = even ? std::optional(Array::of(numbers)) : std::nullopt;
    }

    const StoredArray& stored() const { return m_stored; }
    std::int64_t rows() const { return m_stored.shape.front(); }
    /// Nothing unless every row has equally many numbers.
    const std::optional<Array>& whole() const { return m_whole; }

    std::string cell(std::int64_t row) const
    {
        if (m_stored.listEnds.empty() || row >= rows()) {
            return row < rows() ? value(row) : "";
        }
        std::vector<std::string> items;
        for (std::int64_t index = row == 0 ? 0 : m_stored.listEnds[row - 1]; index < m_stored.listEnds[row]; ++index) {
            items.push_back(value(index));
        }
        return "[" + joined(items, ", ") + "]";
    }

private:
    std::string value(std::int64_t index) const
    {
        if (std::ranges::binary_search(m_stored.gaps, index)) {
            return "";
        }
        if (!m_values) {
            // As a quoted cell has it.
            return replaced(trimmed(m_stored.textAt(index)), "\"", "\"\"");
        }
        if (!m_values->holdsIntegers() || (m_stored.divisor > 1 && !m_stored.holdsTimes)) {
            const double number = m_values->at(index) / static_cast<double>(m_stored.divisor);
            return m_stored.type == "<f4" ? std::format("{}", static_cast<float>(number)) : std::format("{}", number);
        }
        const std::int64_t whole = m_values->exactAt(index).whole;
        if (!m_stored.holdsTimes) {
            return std::to_string(whole);
        }
        constexpr std::int64_t lastSecond = 253'402'300'799;
        const std::int64_t ticks = ((whole % m_stored.divisor) + m_stored.divisor) % m_stored.divisor;
        const std::int64_t seconds = (whole / m_stored.divisor) - (whole < 0 && ticks > 0 ? 1 : 0);
        return std::format("{}.{:09}Z", formatUtc(std::clamp(seconds, -lastSecond, lastSecond)),
                           ticks * (1'000'000'000 / m_stored.divisor));
    }

    StoredArray m_stored;
    std::optional<Array> m_values;
    std::optional<Array> m_whole;
};

} // namespace

std::string TableLayout::nameOf(std::size_t column) const
{
    return cellAt(header, column).empty() ? std::to_string(column + 1) : inQuotes(header[column]);
}

TableFile::TableFile(const Location& file)
{
    m_format = file.made ? "" : (isParquet(file) ? "Parquet" : (isWorkbook(file) ? "xlsx" : ""));
    m_text = std::make_unique<TextTable>(m_format == "Parquet" ? firstRowsOfColumns(file)
                                         : m_format == "xlsx"  ? file.withTable(readSheet(file, m_notes))
                                                               : file);
}

bool TableFile::isBinary(const Location& file)
{
    return !is_directory(file.path) && (isParquet(file) || isWorkbook(file));
}

Location TableFile::firstRowsOfColumns(const Location& file)
{
    std::vector<StoredColumn> columns;
    Cells cells;
    std::int64_t rows = 0;
    for (StoredArray& stored : m_columns.emplace(file, "parquet").read(-1, rowsInSample)) {
        if (stored.unread) {
            m_notes.push_back(std::format("The column {} has a type that is not read.", inQuotes(stored.name)));
        }
        // That is what pandas calls an index without a name.
        cells.push_back(stored.name.starts_with("__index_level_") ? "index" : stored.name);
        rows = std::max(rows, columns.emplace_back(std::move(stored), file).rows());
    }
    MadeTable table{.headerRows = 1};
    table.addRow(cells);
    for (std::int64_t row = 0; row < std::min(rows, rowsInSample); ++row) {
        std::ranges::transform(columns, cells.begin(), [&](const StoredColumn& column) { return column.cell(row); });
        table.addRow(cells);
    }
    return file.withTable(std::move(table));
}

void TableFile::readColumn(std::size_t column, std::size_t rowsAbove,
                           const std::function<void(std::string_view)>& takeCell,
                           const std::function<bool(const Array&, std::int64_t)>& takeWhole)
{
    if (!m_columns) {
        TextTable again(file());
        std::size_t passed = 0;
        while (const Fields* row = again.next()) {
            if (++passed > rowsAbove) {
                takeCell(cellAt(*row, column));
            }
        }
        return;
    }
    std::vector<StoredArray> read = m_columns->read(static_cast<int>(column));
    if (read.empty() || read.front().unread) {
        throw file().error(std::format("column {} is missing, or has a type that is not read", column + 1));
    }
    const StoredColumn stored(std::move(read.front()), file());
    if (const std::int64_t before = std::exchange(m_rows, stored.rows()); before >= 0 && before != m_rows) {
        throw file().error("damaged: its columns differ in length");
    }
    if (takeWhole && stored.whole() && takeWhole(*stored.whole(), stored.stored().divisor)) {
        return;
    }
    for (std::int64_t row = 0; row < stored.rows(); ++row) {
        m_text->lines().setLineNumber(row + 2);
        takeCell(stored.cell(row));
    }
}

TableSample TableFile::sample(TableOf of, const TableLayout& layout) const
{
    constexpr std::size_t mostRows = 12;
    constexpr std::size_t mostColumns = 40;
    constexpr std::size_t longestCell = 80;
    TableSample sample{.headerRows = static_cast<int>(layout.rowsAbove), .of = of, .roleNames = roleNames(of)};
    for (const Cells& row : m_text->sample() | std::views::take(mostRows + layout.rowsAbove)) {
        std::ranges::transform(row | std::views::take(mostColumns), std::back_inserter(sample.rows.emplace_back()),
                               [](const std::string& cell) { return cell.substr(0, longestCell); });
    }
    std::ranges::transform(layout.roles, std::back_inserter(sample.roles), [](Role role) { return nameOf(role); });
    // In other tables, each feature that is shown keeps a choice of its own, so that any can be made the label.
    if (of != TableOf::Edges && sample.roles.size() > mostColumns) {
        const auto first = sample.roles.begin() + mostColumns;
        const auto end =
            std::find_if(first, sample.roles.end(), [](const std::string& role) { return role != "feature"; });
        if (end - first > 1) {
            *first = "features";
            sample.roles.erase(first + 1, end);
        }
    }
    while (of == TableOf::Edges && sample.roles.size() > 1 && sample.roles.back().starts_with("feature") &&
           sample.roles.end()[-2] == "feature") {
        sample.roles.pop_back();
        sample.roles.back() = "features";
    }
    return sample;
}

bool isRowOfUnits(const Cells& row, std::span<const Cells> below)
{
    if (below.empty() || std::ranges::any_of(row, isNumber)) {
        return false;
    }
    const std::string_view first = cellAt(row, 0);
    const bool namesNothing = columnKey(first).empty() || isNumber(cellAt(below.front(), 0));
    return namesNothing && std::ranges::any_of(std::views::iota(std::size_t{0}, row.size()), [&](std::size_t column) {
               return !isMissing(row[column]) && isNumber(cellAt(below.front(), column));
           });
}

bool isNumberedHeader(std::span<const std::string> row)
{
    return !row.empty() && std::ranges::equal(row, std::views::iota(std::size_t{0}, row.size()), {}, {},
                                              [](std::size_t column) { return std::to_string(column); });
}

} // namespace gnnscope
