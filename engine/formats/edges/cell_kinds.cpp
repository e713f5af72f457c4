#include "engine/formats/edges/cell_kinds.h"

#include "engine/formats/text/dates.h"

#include <algorithm>

namespace gnnscope {

CellKind kindOf(std::string_view cell)
{
    if (cell.empty()) {
        return CellKind::Empty;
    }
    if (isDigits(cell) || wholeNumber(cell)) {
        return CellKind::Whole;
    }
    if (isNumber(cell)) {
        return CellKind::Fraction;
    }
    if (cell.starts_with('{')) {
        return CellKind::Dictionary;
    }
    return parseDate(cell) ? CellKind::Date : CellKind::Text;
}

CellKind columnKind(std::span<const Cells> rows, std::size_t column)
{
    const CellKind kind = commonest(rows, [&](const Cells& row) {
        const CellKind own = kindOf(cellAt(row, column));
        return own == CellKind::Whole ? CellKind::Fraction : own;
    });
    const auto whole =
        std::ranges::count_if(rows, [&](const Cells& row) { return kindOf(cellAt(row, column)) == CellKind::Whole; });
    return 2 * whole >= std::ssize(rows) ? CellKind::Whole : kind;
}

} // namespace gnnscope
