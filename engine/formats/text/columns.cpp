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
    TextTable table(file);
    const std::span<const Cells> sample = skipTitle(table);
    std::size_t width = sample.empty() ? 1 : sample.front().size();
    for (const Cells& row : missing == Missing::Allowed ? sample : sample.first(0)) {
        width = std::max(width, row.size());
    }
    width = std::clamp<std::size_t>(width, 1, widestRow);
    FloatTable numbers{.width = static_cast<int>(width)};
    const std::string expected = formatCount(numbers.width, "number") + ", as in the first row";
    while (const Fields* row = table.next()) {
        if (missing == Missing::Refused || row->size() > width) {
            table.requireFields(*row, width, expected);
        }
        if (numbers.rowCount() == rows) {
            throw table.error(std::format("there are more rows than the {}", formatCount(rows, item)));
        }
        for (std::size_t column = 0; column < width; ++column) {
            const std::string_view field = column < row->size() ? (*row)[column] : "";
            numbers.values.push_back(
                missing == Missing::Allowed && isMissing(field) ? NAN : table.finiteNumber(field, "value"));
        }
        requireRoom(file, numbers.values.size() - width, numbers.values.size(), sizeof(float));
    }
    if (rows >= 0 && numbers.rowCount() != rows) {
        throw table.error(
            std::format("{} found, but there are {}", formatCount(numbers.rowCount(), "row"), formatCount(rows, item)));
    }
    return numbers;
}

} // namespace gnnscope
