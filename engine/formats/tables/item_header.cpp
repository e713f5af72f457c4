#include "engine/formats/tables/item_header.h"

#include "engine/formats/text/names.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

bool namesColumns(const Cells& row, TableOf of)
{
    const bool beginsWithId = row.size() > 1 && (row[0].empty() || roleOfHeader(row[0], of) == Role::Id);
    return beginsWithId || (!row.empty() && isOneOf(columnKey(row.back()), "label labels class target category split"));
}

bool hasWordsAboveNumbers(const Cells& row, const Cells& data)
{
    for (std::size_t column = 0; column < std::min(row.size(), data.size()); ++column) {
        const bool isWord =
            !isNumber(row[column]) && !isMissing(row[column]) && !isOneOf(lowercase(row[column]), "unknown ?");
        const bool isValue = isNumber(data[column]) || (data[column].starts_with('[') && !row[column].starts_with('['));
        if (isValue && isWord && (row.size() == 1 || !isNumber(row[column == 0 ? 1 : 0]))) {
            return true;
        }
    }
    return false;
}

/// As word2vec and node2vec write it: the counts of rows and of numbers, and then an id before each row's numbers.
bool hasEmbeddingHeader(std::span<const Cells> rows)
{
    return rows.size() > 1 && rows[0].size() == 2 && rows[1].size() > 2 && isDigits(rows[0][0]) &&
           wholeNumber(rows[0][1]) == std::ssize(rows[1]) - 1;
}

/// A first row of 0, 1, 2 may be pandas' header or data. The count of the rows tells, or else the ids.
bool isPandasHeader(TableFile& table, std::size_t index, const ItemQuestion& question)
{
    const std::vector<Cells>& rows = table.text().sample();
    if (index + 1 >= rows.size() || !isNumberedHeader(rows[index])) {
        return false;
    }
    std::int64_t below = 0;
    table.readColumn(0, index + 1, [&](std::string_view) { ++below; });
    const bool overFractions =
        std::ranges::all_of(rows[index + 1], [](const std::string& cell) { return !isDigits(cell); });
    if (below + 1 == question.count || (rows[index].size() > 1 && beginsWithIds(table, index, question))) {
        return false;
    }
    // Where the ids have a gap, the extra row belongs to a node that no edge names.
    const bool lastRowHasNode = question.isKnownId("0") && question.isKnownId(std::to_string(below));
    return (below == question.count && !lastRowHasNode) || (rows[index].size() > 1 && overFractions);
}

} // namespace

bool beginsWithIds(TableFile& table, std::size_t rowsAbove, const ItemQuestion& question)
{
    if (std::ranges::none_of(std::span(table.text().sample()).subspan(rowsAbove),
                             [&](const Cells& row) { return question.isKnownId(cellAt(row, 0)); })) {
        return false;
    }
    NameTable distinct;
    std::int64_t rows = 0;
    std::int64_t known = 0;
    table.readColumn(0, rowsAbove, [&](std::string_view cell) {
        distinct.findOrAdd(cell);
        ++rows;
        known += question.isKnownId(cell) ? 1 : 0;
    });
    const bool mayLackSome = question.purpose == Purpose::Labels || question.purpose == Purpose::Whatever;
    return distinct.count() == rows && (known == question.count || (known == rows && mayLackSome));
}

TableLayout findItemHeader(TableFile& table, const ItemQuestion& question)
{
    const std::span<const Cells> rows = table.text().sample();
    if (rows.empty()) {
        throw table.file().error("the file is empty");
    }
    const std::size_t usual = std::max({rows[rows.size() / 2].size(), rows.back().size(), std::size_t{1}});
    TableLayout layout{.assumptions = table.notes()};
    std::size_t& above = layout.rowsAbove;
    if (table.file().made && table.file().made->headerRows > 0) {
        layout.header = rows[above++];
    } else if (hasEmbeddingHeader(rows)) {
        layout.header = {"id"};
        layout.assumptions.emplace_back("The first line counts the rows and their numbers, as node2vec writes it.");
        ++above;
    }
    for (; above + 1 < rows.size() && layout.header.empty(); ++above) {
        const Cells& row = rows[above];
        const bool names = namesColumns(row, question.of);
        const bool hasUnits = names && isRowOfUnits(rows[above + 1], rows.subspan(above + 2));
        const bool isTitle =
            row.size() < usual && !row.empty() && !isNumber(row.front()) && !names && !question.isKnownId(row.front());
        if (isPandasHeader(table, above, question)) {
            layout.header.resize(row.size());
            layout.warnings.push_back(
                std::format("The line {} is taken for the header that pandas gives to columns without names.",
                            inQuotes(joined(row, ","))));
        } else if (!isTitle && !names && !hasWordsAboveNumbers(row, rows.back())) {
            break;
        } else if (hasUnits || (!isTitle && !namesColumns(rows[above + 1], question.of))) {
            layout.header = row;
        }
    }
    if (above > 0 && above < rows.size() && isRowOfUnits(rows[above], rows.subspan(above + 1))) {
        layout.assumptions.push_back(
            std::format("The line {} is taken for the columns' units.", inQuotes(joined(rows[above++], " "))));
    }
    if (above == rows.size() ||
        (above == 0 && rows.size() == 1 && namesColumns(rows[0], question.of) && question.count > 1)) {
        throw table.file().error("it has no rows below its header");
    }
    layout.roles.assign(std::max(usual, layout.header.size()), Role::Skip);
    return layout;
}

} // namespace gnnscope
