#include "engine/formats/text/columns.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// Returns the sample's rows below the title.
std::span<const Cells> skipTitle(TextTable& table)
{
    const auto isWord = [](const std::string& cell) {
        return !isNumber(cell) && !isMissing(cell) && !isOneOf(lowercase(cell), "true false");
    };
    std::span rows(table.sample());
    while (rows.size() > 1 && !rows.front().empty() && isWord(rows.front().front())) {
        rows = rows.subspan(1);
        table.next();
    }
    return rows;
}

void requireRoom(const Location& file, std::size_t before, std::size_t now, std::size_t bytesEach)
{
    constexpr int checkEveryBits = 23;
    if (now >> checkEveryBits != before >> checkEveryBits) {
        requireMemory(file.text(), 2.0 * static_cast<double>(now * bytesEach));
    }
}

/// Missing numbers at a row's end leave no trace, so only the longest row tells.
std::size_t longestRowOf(const Location& file)
{
    TextTable table(file);
    skipTitle(table);
    std::size_t longest = 0;
    while (const Fields* row = table.next()) {
        longest = std::max(longest, row->size());
    }
    return longest;
}

FloatTable readRowsOfNumbers(const Location& file, std::int64_t mostRows, std::string_view item, Missing missing,
                             TextTable::BlankRows blankRows)
{
    TextTable table(file, blankRows);
    const std::span<const Cells> sample = skipTitle(table);
    const std::size_t ofFirst = sample.empty() ? 1 : sample.front().size();
    const std::size_t width =
        std::clamp<std::size_t>(missing == Missing::Allowed ? longestRowOf(file) : ofFirst, 1, widestRow);
    FloatTable numbers{.width = static_cast<int>(width)};
    const std::string expected = formatCount(numbers.width, "number") + ", as in the first row";
    while (const Fields* row = table.next()) {
        if (missing == Missing::Refused || row->size() > width) {
            table.requireFields(*row, width, expected);
        }
        if (numbers.rowCount() == mostRows && row->empty()) {
            continue;
        }
        if (numbers.rowCount() == mostRows) {
            throw table.error(std::format("there are more rows than the {}", formatCount(mostRows, item)));
        }
        for (std::size_t column = 0; column < width; ++column) {
            const std::string_view field = cellAt(*row, column);
            numbers.values.push_back(
                missing == Missing::Allowed && isMissing(field) ? NAN : table.finiteNumber(field, "value"));
        }
        requireRoom(file, numbers.values.size() - width, numbers.values.size(), sizeof(float));
    }
    return numbers;
}

} // namespace

std::vector<std::int64_t> readWholeNumbers(const Location& file, std::size_t width, std::int64_t least,
                                           std::int64_t most, std::string_view what)
{
    TextTable table(file);
    skipTitle(table);
    const std::string expected = formatCount(static_cast<std::int64_t>(width), "number");
    std::vector<std::int64_t> numbers;
    while (const Fields* row = table.next()) {
        table.requireFields(*row, width, expected);
        for (const std::string_view field : *row) {
            numbers.push_back(table.wholeNumberIn(field, least, most, what));
        }
        requireRoom(file, numbers.size() - width, numbers.size(), sizeof(std::int64_t));
    }
    return numbers;
}

FloatTable readNumbers(const Location& file, std::int64_t rows, std::string_view item, Missing missing)
{
    FloatTable numbers = readRowsOfNumbers(file, rows, item, missing, TextTable::BlankRows::Skipped);
    if (missing == Missing::Allowed && numbers.rowCount() < rows) {
        // A row whose numbers are all missing looks like an empty one.
        numbers = readRowsOfNumbers(file, rows, item, missing, TextTable::BlankRows::Kept);
    }
    if (rows >= 0 && numbers.rowCount() != rows) {
        throw file.error(
            std::format("{} found, but there are {}", formatCount(numbers.rowCount(), "row"), formatCount(rows, item)));
    }
    return numbers;
}

} // namespace gnnscope
