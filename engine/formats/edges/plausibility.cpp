#include "engine/formats/edges/plausibility.h"

#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/rows_above.h"
#include "engine/formats/tables/time_column.h"
#include "engine/formats/text/names.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

namespace gnnscope {
namespace {

/// It stops counting above `most`.
std::size_t countRowsUpTo(const Location& file, std::size_t most)
{
    TextTable table(file);
    std::size_t rows = 0;
    while (rows <= most && table.next() != nullptr) {
        ++rows;
    }
    return rows;
}

InputError twoReadings(const Location& file, std::string_view other, std::string_view flag)
{
    return file.error(std::format("this can be read as a list of edges (--format edges) or as {} ({}). Say which it is",
                                  other, flag));
}

/// Up to four columns can also be edges with a weight and a time.
bool isMatrix(TableFile& table, std::vector<std::string>& warnings)
{
    constexpr std::size_t mostEdgeColumns = 4;
    const std::optional<MatrixFrame> frame = findMatrix(table);
    const std::span<const Cells> rows = table.text().sample();
    if (!frame || (frame->rowsAbove > 0 && namesBothEnds(rows[frame->rowsAbove - 1]) && !frame->labelledRows)) {
        return false;
    }
    // pandas numbers the rows and columns of any table.
    const bool hasNames =
        frame->labelledRows && !isNumberedHeader(std::span(rows[frame->rowsAbove - 1]).last(frame->size));
    if (hasNames || frame->size > mostEdgeColumns) {
        return true;
    }
    const auto entry = [&](std::size_t row, std::size_t column) {
        const std::string_view cell = cellAt(rows[frame->rowsAbove + row], column + (frame->labelledRows ? 1 : 0));
        return parseNumber<double>(NumberStyle().plain(cell, 0)).value_or(0);
    };
    bool binary = true;
    bool symmetric = true;
    bool zeroDiagonal = true;
    bool wholeEnds = true;
    for (std::size_t row = 0; row < frame->size; ++row) {
        for (std::size_t column = 0; column < frame->size; ++column) {
            const double value = entry(row, column);
            binary = binary && (value == 0 || value == 1);
            symmetric = symmetric && value == entry(column, row);
            zeroDiagonal = zeroDiagonal && (row != column || value == 0);
            wholeEnds = wholeEnds && (column > 1 || value == std::floor(value));
        }
    }
    if (frame->size < 3 || !(binary || zeroDiagonal)) {
        return false;
    }
    if (binary || !wholeEnds) {
        return true;
    }
    if (symmetric) {
        throw twoReadings(table.file(), "an adjacency matrix", "--format adjacency-matrix");
    }
    warnings.emplace_back(
        "Each row is read as an edge. If the rows are those of a matrix, pass --format adjacency-matrix.");
    return false;
}

/// In a list of edges, a source soon begins a second row.
bool eachRowHasItsOwnNode(TableFile& table)
{
    TextTable text(table.file());
    NameTable firsts;
    for (int rows = 0; const Fields* row = text.next(); ++rows) {
        if (firsts.findOrAdd(cellAt(*row, 0)) != rows) {
            return false;
        }
    }
    return true;
}

bool isAdjacencyList(TableFile& table)
{
    constexpr std::ptrdiff_t fewestOddRows = 3;
    const std::span<const Cells> rows = table.text().sample();
    const bool namesOnly = std::ranges::all_of(rows, [](const Cells& row) {
        return std::ranges::all_of(row, [](const std::string& cell) {
            return kindOf(cell) == CellKind::Whole || kindOf(cell) == CellKind::Text;
        });
    });
    const bool ofNetworkx = table.text().comments().size() > 1 && table.text().comments()[1].starts_with("GMT ");
    if (ofNetworkx && !namesOnly) {
        throw table.file().error("this seems to be NetworkX's multiline adjacency list, which is not read. Save the "
                                 "graph with write_edgelist or write_graphml");
    }
    if (!namesOnly || namesBothEnds(rows.front())) {
        return false;
    }
    const std::string name = table.file().plainName();
    const bool hasColons = std::ranges::all_of(rows, [](const Cells& row) { return cellAt(row, 0).ends_with(':'); });
    if (ofNetworkx || hasColons || name.ends_with(".adjlist")) {
        return true;
    }
    // Rows that begin with a word, above ids that are numbers, are a title.
    const bool numbered = columnKind(rows, 0) == CellKind::Whole;
    std::map<std::size_t, std::ptrdiff_t> rowsOfWidth;
    for (const Cells& row : rows) {
        if (numbered && !std::ranges::all_of(row, isDigits)) {
            return false;
        }
        ++rowsOfWidth[row.size()];
    }
    const std::ptrdiff_t usual =
        std::ranges::max_element(rowsOfWidth, {}, [](const auto& each) { return each.second; })->second;
    const bool onlyTitlesAreOdd = !numbered && std::ranges::all_of(rows.last(usual), [&](const Cells& row) {
        return row.size() == rows.back().size();
    });
    if (std::ssize(rows) - usual < fewestOddRows || onlyTitlesAreOdd || !eachRowHasItsOwnNode(table)) {
        return false;
    }
    if (rowsOfWidth.begin()->first == 2 && rowsOfWidth.rbegin()->first == 3) {
        throw table.file().error(
            "some rows have two fields and some three. If each row lists a node and its neighbours, pass --format "
            "adjacency-list. If the third is a weight that some edges lack, pass --columns source,target,skip or fill "
            "it in");
    }
    return true;
}

std::set<std::string_view> valuesIn(std::span<const Cells> rows, std::size_t column)
{
    std::set<std::string_view> values;
    std::ranges::for_each(rows, [&](const Cells& row) { values.insert(cellAt(row, column)); });
    return values;
}

std::size_t countShared(const std::set<std::string_view>& first, const std::set<std::string_view>& second)
{
    return std::ranges::count_if(first, [&](std::string_view value) { return second.contains(value); });
}

} // namespace

std::optional<MatrixFrame> findMatrix(TableFile& table)
{
    const std::span<const Cells> rows = table.text().sample();
    const auto isNumbers = [](std::span<const std::string> cells) { return std::ranges::all_of(cells, isNumber); };
    const std::size_t width = rows.empty() ? 0 : rows.back().size();
    if (width < 2 || !isNumbers(std::span(rows.back()).subspan(1))) {
        return std::nullopt;
    }
    const std::size_t count = countRowsUpTo(table.file(), width + 2);
    for (const bool labelledRows : {true, false}) {
        const std::size_t size = width - (labelledRows ? 1 : 0);
        const std::size_t above = count - std::min(count, size);
        if (count < size || above > 2 || above >= rows.size() || size < 2) {
            continue;
        }
        const std::span<const Cells> data = rows.subspan(above);
        const Cells header = above > 0 ? rows[above - 1] : Cells();
        const auto labels = std::span(header).last(std::min(size, header.size()));
        bool sound = std::ranges::all_of(
            data, [&](const Cells& row) { return row.size() == width && isNumbers(std::span(row).last(size)); });
        for (std::size_t row = 0; labelledRows && row < data.size(); ++row) {
            sound = sound && labels.size() == size && std::ranges::count(labels, data[row].front()) == 1;
        }
        // Above unlabelled rows may stand a title, names or pandas' numbers, but no other row of numbers.
        const bool hasMoreRows = !labelledRows && std::ranges::any_of(rows.first(above), [&](const Cells& row) {
            return isNumbers(row) && !isNumberedHeader(row);
        });
        if (sound && !hasMoreRows && (!labelledRows || header.size() == size || !isNumber(header.front()))) {
            return MatrixFrame{size, above, labelledRows};
        }
    }
    return std::nullopt;
}

TableShape shapeOf(TableFile& table, std::vector<std::string>& warnings)
{
    constexpr std::size_t shortestRow = 5;
    const std::span<const Cells> rows = table.text().sample();
    if (rows.empty() || table.isStoredByColumn()) {
        return TableShape::EdgeRows;
    }
    if (rows.size() == 2 && rows[0].size() == rows[1].size() && rows[0].size() >= shortestRow &&
        std::ranges::all_of(rows | std::views::join,
                            [](const std::string& cell) { return kindOf(cell) == CellKind::Whole; })) {
        return TableShape::TwoRows;
    }
    if (!table.file().plainName().ends_with(".adjlist") && isMatrix(table, warnings)) {
        return TableShape::AdjacencyMatrix;
    }
    return isAdjacencyList(table) ? TableShape::AdjacencyList : TableShape::EdgeRows;
}

bool beginsWithTime(const TextTable& table, std::span<const Cells> rows, TableLayout& layout)
{
    constexpr std::size_t fewestIds = 8;
    const CellKind first = columnKind(rows, 0);
    const CellKind second = columnKind(rows, 1);
    if (second != columnKind(rows, 2) || (second != CellKind::Whole && second != CellKind::Text) ||
        first == CellKind::Text) {
        return false;
    }
    const auto timeAt = [](const Cells& row, std::size_t column) {
        return parseExactly(cellAt(row, column)).value_or(Time());
    };
    const auto holdsUnixTimes = [&](std::size_t column) {
        return std::ranges::all_of(rows, [&](const Cells& row) { return looksLikeUnixTime(timeAt(row, column)); });
    };
    const std::set<std::string_view> sources = valuesIn(rows, 1);
    const std::set<std::string_view> targets = valuesIn(rows, 2);
    const std::size_t shared = countShared(sources, targets);
    const bool ascends = std::ranges::is_sorted(rows, {}, [&](const Cells& row) { return timeAt(row, 0); });
    const bool unixTimes = holdsUnixTimes(0) && !holdsUnixTimes(1);
    // An id cannot be a date, and a weight cannot be a name.
    if (first == CellKind::Date || (first == CellKind::Fraction && ascends) ||
        (second == CellKind::Text && (unixTimes || (ascends && shared > 0))) || (unixTimes && ascends && shared > 0)) {
        return true;
    }
    const bool lookAlike =
        std::min(sources.size(), targets.size()) >= fewestIds && 2 * shared >= std::max(sources.size(), targets.size());
    const bool standsApart = 10 * countShared(valuesIn(rows, 0), sources) <= sources.size();
    if (lookAlike && standsApart && (ascends || unixTimes)) {
        throw twoReadings(table.lines().file(), "events with their time in front", "--columns time,source,target");
    }
    if (unixTimes) {
        layout.warnings.emplace_back(
            "The first column is read as ids, but may be times. If so, pass --columns time,source,target.");
    }
    return false;
}

} // namespace gnnscope
