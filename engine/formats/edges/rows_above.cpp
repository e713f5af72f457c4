#include "engine/formats/edges/rows_above.h"

#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/relations.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// Between nodes with names, `u v` or `node1 node2` may well be an edge.
bool recursAsData(std::span<const Cells> rows, std::size_t index)
{
    const Cells& header = rows[index];
    return std::ranges::any_of(rows, [&](const Cells& row) {
        return row != header && row.size() == header.size() && row.size() >= 2 &&
               std::ranges::any_of(std::span(row).first(2), [&](const std::string& cell) {
                   return !cell.empty() && (cell == header[0] || cell == header[1]);
               });
    });
}

bool standsAboveData(std::span<const Cells> rows, std::size_t index)
{
    const Cells& row = rows[index];
    const std::span<const Cells> below = rows.subspan(index + 1);
    const std::size_t width = commonest(below, [](const Cells& other) { return other.size(); });
    const auto isValue = [](std::string_view cell) { return kindOf(cell) != CellKind::Text && !cell.empty(); };
    const auto isNumeric = [&](std::size_t column) { return columnKind(below, column) == CellKind::Whole; };
    // pandas leaves its index unnamed, and numbers the columns that have no names.
    if (row.size() > 2 && row[0].empty() && isNumeric(0)) {
        return true;
    }
    if (row.size() == width && isNumberedHeader(row) && columnKind(below, 0) == CellKind::Text) {
        return true;
    }
    if (isValue(cellAt(row, 0)) && (row.size() < 3 || isValue(row[1]))) {
        return false;
    }
    if (row.size() != width) {
        return isNumeric(0) || (below.size() > 1 && (below[0].size() == width || standsAboveData(rows, index + 1)));
    }
    // A header has words where the data has values. In a title, as in "Citations 2024", the first is a word.
    for (std::size_t column = 0; column < std::min<std::size_t>(width, 8); ++column) {
        const CellKind kind = columnKind(below, column);
        if (kind != CellKind::Text && kind != CellKind::Empty && kindOf(row[column]) == CellKind::Text) {
            return true;
        }
    }
    return false;
}

} // namespace

bool namesBothEnds(const Cells& row)
{
    Roles roles;
    std::ranges::transform(row, std::back_inserter(roles),
                           [](const std::string& cell) { return roleOfHeader(cell).value_or(Role::Skip); });
    return findFamily(roles, Role::Source) && findFamily(roles, Role::Target);
}

bool namesTriple(const Cells& row)
{
    const auto names = [&](Role end) { return std::ranges::count(row, end, endOfTripleNamed) == 1; };
    return names(Role::Source) && names(Role::Target) && std::ranges::any_of(row, namesRelation);
}

std::optional<Role> endOfTripleNamed(std::string_view cell)
{
    const std::string key = columnKey(cell);
    if (isOneOf(key, "head subject headid headentity")) {
        return Role::Source;
    }
    return isOneOf(key, "tail object tailid tailentity") ? std::optional(Role::Target) : std::nullopt;
}

std::size_t countRowsAbove(std::span<const Cells> rows, TableLayout& layout)
{
    constexpr std::size_t mostAbove = 12;
    for (std::size_t index = 0; index < std::min(rows.size(), mostAbove); ++index) {
        const Cells& row = rows[index];
        if ((namesBothEnds(row) || namesTriple(row)) && !recursAsData(rows, index)) {
            return index + 1;
        }
        if (kindOf(cellAt(row, 0)) == CellKind::Whole && kindOf(cellAt(row, 1)) == CellKind::Whole) {
            break;
        }
    }
    std::size_t above = 0;
    for (; above + 1 < rows.size() && above < mostAbove && standsAboveData(rows, above); ++above) {
        // With a number in it, it might also be a spoiled edge.
        (isNumber(cellAt(rows[above], 1)) && !rows[above][0].empty() ? layout.warnings : layout.assumptions)
            .push_back(std::format("The line {} is taken for a title or header.", inQuotes(joined(rows[above], " "))));
    }
    return above;
}

} // namespace gnnscope
