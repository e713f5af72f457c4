#include "engine/formats/edges/layout.h"

#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/plausibility.h"
#include "engine/formats/edges/relations.h"
#include "engine/formats/edges/rows_above.h"
#include "engine/formats/reading.h"
#include "engine/formats/tables/item_layout.h"
#include "engine/formats/tables/row_values.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class LayoutFinder {
public:
    LayoutFinder(TableFile& file, const GraphChoice& choice, bool ofAttributes)
        : m_file(file), m_table(file.text()), m_choice(choice), m_rows(m_table.sample())
    {
        m_layout.assumptions = file.notes();
        m_layout.ofAttributes = ofAttributes;
    }

    EdgeLayout find(const Roles& usual)
    {
        const bool hasOwnHeader = file().made && file().made->headerRows > 0;
        if (hasOwnHeader || m_choice.headerRows >= 0) {
            m_layout.rowsAbove = hasOwnHeader ? 1 : m_choice.headerRows;
        } else if (usual.empty() && !m_rows.empty()) {
            m_layout.rowsAbove = countRowsAbove(m_rows, m_layout);
        }
        if (m_layout.rowsAbove >= m_rows.size()) {
            throw file().error(m_layout.rowsAbove == 0 ? "the file is empty: it holds no edges"
                                                       : "the file holds no edges below its header");
        }
        m_data = m_rows.subspan(m_layout.rowsAbove);
        m_width = std::min<std::size_t>(hasOwnHeader ? m_rows.front().size() : widthOf(m_data), widestRow);
        findHeader();
        passOverUnits();
        const auto relation = std::ranges::find_if(m_layout.header, namesRelation);
        m_layout.ofTriples = m_choice.format == "triples" ||
                             (namesTriple(m_layout.header) && isTypedBy(relation - m_layout.header.begin()));
        if (!m_choice.columns.empty()) {
            takeGivenRoles();
        } else if (!usual.empty()) {
            m_layout.roles = usual;
            m_layout.roles.resize(std::clamp<std::size_t>(m_width, 2, usual.size()));
        } else if (!takeTriples()) {
            findRoles();
        }
        const Roles triple{Role::Source, Role::Relation, Role::Target};
        m_layout.ofTriples = m_layout.ofTriples || !std::ranges::search(m_layout.roles, triple).empty();
        spreadFeatures();
        findKindOfIds();
        noteNumberedFirstRow();
        return std::move(m_layout);
    }

private:
    const Location& file() const { return m_table.lines().file(); }

    static std::size_t widthOf(std::span<const Cells> rows)
    {
        // Between two rows that disagree, the first is the one to believe.
        return rows.size() == 2 ? rows.front().size() : commonest(rows, [](const Cells& row) { return row.size(); });
    }

    void findHeader()
    {
        if (m_layout.rowsAbove > 0) {
            // The row of units may be among them.
            const bool endsInUnits = m_layout.rowsAbove > 1 && namesBothEnds(m_rows[m_layout.rowsAbove - 2]);
            const Cells& last = m_rows[m_layout.rowsAbove - (endsInUnits ? 2 : 1)];
            if (namesBothEnds(last) || last.size() == m_width) {
                m_layout.header = last;
            }
        } else if (!m_table.comments().empty()) {
            // As SNAP and numpy.savetxt write it.
            Fields fields;
            splitFields(m_table.comments().back(), m_table.separator(), fields);
            if (const Cells cells(fields.begin(), fields.end()); cells.size() == m_width && namesBothEnds(cells)) {
                m_layout.header = cells;
            }
        }
    }

    void passOverUnits()
    {
        if (m_choice.headerRows < 0 && !m_file.isStoredByColumn() && !m_layout.ofAttributes &&
            namesBothEnds(m_layout.header) && isRowOfUnits(m_data.front(), m_data.subspan(1))) {
            m_layout.warnings.push_back(
                std::format("The line {} is taken for the columns' units.", inQuotes(joined(m_data.front(), " "))));
            m_data = m_rows.subspan(++m_layout.rowsAbove);
            m_width = std::min<std::size_t>(widthOf(m_data), widestRow);
        }
    }

    void noteNumberedFirstRow()
    {
        if (m_layout.rowsAbove == 0 && m_choice.headerRows < 0 && m_layout.header.empty() &&
            m_table.separator() != blanks && m_table.comments().empty() && isNumberedHeader(m_data.front())) {
            m_layout.assumptions.push_back(
                std::format("The first line, {}, is taken for an edge. If it is the header that pandas gives "
                            "to columns without names, pass --header-rows 1.",
                            inQuotes(joined(m_data.front(), ","))));
        }
    }

    void takeGivenRoles()
    {
        m_layout.roles = parseRoles(m_choice.columns, TableOf::Edges);
        if (m_layout.roles.size() < m_width && m_layout.roles.back() != Role::Features) {
            m_layout.warnings.push_back(std::format("Only the first {} columns are used.", m_layout.roles.size()));
            m_layout.roles.resize(m_width, Role::Skip);
        }
    }

    void findRoles()
    {
        const Cells& header = m_layout.header;
        Roles& roles = m_layout.roles;
        std::vector<std::size_t> open;
        for (std::size_t column = 0; column < std::max({m_width, header.size(), std::size_t{2}}); ++column) {
            const std::optional<Role> role = roleInHeader(column);
            roles.push_back(role.value_or(Role::Skip));
            if (role == Role::Features) {
                break;
            }
            if (!role) {
                open.push_back(column);
            }
        }
        const bool endsAreNamed = findFamily(roles, Role::Source) && findFamily(roles, Role::Target);
        takeLikelyRoles(open, endsAreNamed);
        if (header.empty() && m_choice.format.empty() && m_width > 2 && open.size() == m_width &&
            beginsWithTime(m_table, m_data, m_layout)) {
            assume(0, Role::Time);
            open.erase(open.begin());
        }
        if (!endsAreNamed) {
            takeEndsFrom(open);
        }
        if (const auto item = std::ranges::find(roles, Role::Item); item != roles.end()) {
            m_layout.assumptions.emplace_back("Users and items are different nodes, even where their ids are equal.");
        }
        const auto isUnnamed = [&](std::size_t column) { return kindOf(cellAt(header, column)) != CellKind::Text; };
        if (!endsAreNamed && !m_hasLikelyRole && findFamily(roles, Role::Weight) == findFamily(roles, Role::Time)) {
            guessFromValues(open);
            return;
        }
        const auto named = std::ranges::stable_partition(open, isUnnamed);
        for (const std::size_t column : named) {
            if (!findFamily(roles, Role::Time) && columnKind(m_data, column) == CellKind::Date &&
                fits(Role::Time, column)) {
                assume(column, Role::Time);
            } else if (m_layout.ofAttributes) {
                roles[column] = roleOfValues(m_file, m_layout, column, TableOf::Edges);
            }
            if (roles[column] == Role::Skip) {
                noteUnused(column);
            }
        }
        guessFromValues({open.begin(), named.begin()});
    }

    void noteUnused(std::size_t column)
    {
        m_layout.warnings.push_back(
            std::format("The column {} is not used. --columns can give it a role.", m_layout.nameOf(column)));
    }

    bool cellFits(Role role, std::size_t column, std::string_view cell) const
    {
        switch (role) {
        case Role::Weight:
            return isNumber(cell) || (cell.empty() && m_layout.ofAttributes);
        case Role::Feature:
            return isNumber(cell) || truthNamed(cell).has_value();
        case Role::Time:
            return isNumber(cell) || kindOf(cell) == CellKind::Date;
        case Role::Direction:
            return isOneOf(lowercase(cell), "directed undirected mutual") ||
                   (columnKey(cellAt(m_layout.header, column)) == "directed" && !cell.empty() && truthNamed(cell));
        case Role::Split:
            return partNamed(cell).has_value();
        case Role::TrainingMask:
        case Role::ValidationMask:
        case Role::TestMask:
            return truthNamed(cell).has_value();
        case Role::Attributes:
        case Role::Category:
        case Role::Features:
        case Role::Graph:
        case Role::Id:
        case Role::Item:
        case Role::Label:
        case Role::Regression:
        case Role::Relation:
        case Role::Skip:
        case Role::Source:
        case Role::Target:
        case Role::TimeDayFirst:
        case Role::TimeMonthFirst:
        case Role::WeightOrTime:
            break;
        }
        return true;
    }

    /// Whether the first rows have values that such a column can have. If only some do, a warning names another.
    bool fits(Role role, std::size_t column)
    {
        const auto rowFits = [&](const Cells& row) { return cellFits(role, column, cellAt(row, column)); };
        const auto misfit = std::ranges::find_if_not(m_data, rowFits);
        if (misfit == m_data.end() || (role == Role::Feature && holdsListsOfNumbers(m_data, column))) {
            return true;
        }
        if (std::ranges::any_of(m_data, rowFits)) {
            m_layout.warnings.push_back(std::format(
                "The column {} is not taken for the {}, since it holds {}.", m_layout.nameOf(column), nameOf(role),
                cellAt(*misfit, column).empty() ? "an empty cell" : inQuotes(cellAt(*misfit, column))));
        }
        return false;
    }

    void takeLikelyRoles(std::vector<std::size_t>& open, bool endsAreNamed)
    {
        for (const std::size_t column : std::vector(open)) {
            const std::optional<Role> role = likelyRoleOfHeader(cellAt(m_layout.header, column), TableOf::Edges);
            const auto mayBeEnds =
                std::ssize(open) + std::ranges::count_if(m_layout.roles, [](Role each) { return each <= Role::Item; });
            if (!role || findFamily(m_layout.roles, *role) || (!endsAreNamed && mayBeEnds <= 2) ||
                !fits(*role, column)) {
                continue;
            }
            m_layout.roles[column] = *role;
            std::erase(open, column);
            if (role != Role::Direction) {
                m_hasLikelyRole = true;
                m_layout.assumptions.push_back(
                    std::format("The column {} is taken for the {}.", m_layout.nameOf(column), nameOf(*role)));
            }
        }
    }

    /// A column whose first rows all name one relation is left unused, unless the table is surely one of triples.
    bool isTypedBy(std::size_t column) const
    {
        const auto differs = [&](const Cells& row) { return cellAt(row, column) != cellAt(m_data[0], column); };
        return m_choice.typed || m_choice.format == "triples" || (namesTriple(m_layout.header) && column == 1) ||
               std::ranges::any_of(m_data, differs);
    }

    /// Without a header that says otherwise, the relation stands between the head and the tail.
    bool takeTriples()
    {
        const bool isAsked = m_choice.format == "triples" && std::ranges::none_of(m_layout.header, namesRelation);
        const bool isBare = m_choice.format.empty() && m_layout.header.empty() && m_width == 3;
        if (!isAsked && !(isBare && holdsTriples(m_data))) {
            if (isBare && columnKind(m_data, 0) == CellKind::Whole && columnKind(m_data, 1) == CellKind::Text &&
                columnKind(m_data, 2) == CellKind::Whole) {
                m_layout.warnings.emplace_back("The second column holds names between two of numbers. If these are the "
                                               "triples of a knowledge graph, pass --format triples.");
            }
            return false;
        }
        m_layout.roles = {Role::Source, Role::Relation, Role::Target};
        m_layout.assumptions.emplace_back("The columns are taken for triples: a head, a relation and a tail.");
        return true;
    }

    std::optional<Role> roleInHeader(std::size_t column)
    {
        const std::string_view cell = cellAt(m_layout.header, column);
        const bool isIndex = column == 0 && cell.empty() && m_layout.header.size() > 2;
        const auto isEmpty = [&](const Cells& row) { return cellAt(row, column).empty(); };
        if (isIndex || roleOfHeader(cell) == Role::Skip ||
            (m_width > 2 && !roleOfHeader(cell) && std::ranges::all_of(m_data, isEmpty))) {
            if (!cell.empty() && m_width > 2) {
                m_layout.assumptions.push_back(std::format("The column {} is not used.", inQuotes(cell)));
            }
            return Role::Skip;
        }
        if (m_layout.ofTriples && endOfTripleNamed(cell)) {
            return endOfTripleNamed(cell);
        }
        const std::optional<Role> role = namesRelation(cell) && isTypedBy(column) ? Role::Relation : roleOfHeader(cell);
        const bool repeats =
            role && role != Role::Feature && role != Role::Skip && findFamily(m_layout.roles, familyOf(*role));
        // These names are too common to refuse a file for.
        const bool needsFit = role && (m_layout.ofAttributes || columnKey(cell) == "msg" ||
                                       (role >= Role::TrainingMask && role <= Role::TestMask));
        return repeats || (needsFit && !fits(*role, column)) ? std::nullopt : role;
    }

    /// The first two columns that have no other role. One end's name alone, such as `user` beside `friend`, says
    /// nothing.
    void takeEndsFrom(std::vector<std::size_t>& open)
    {
        Roles& roles = m_layout.roles;
        for (std::size_t column = 0; column < roles.size(); ++column) {
            if (roles[column] <= Role::Item || (roles.size() == 2 && std::ranges::count(open, column) == 0)) {
                roles[column] = Role::Skip;
                open.insert(std::ranges::lower_bound(open, column), column);
            }
        }
        if (open.size() < 2) {
            throw file().error("the header names no source and target. Say which columns they are with --columns");
        }
        roles[open[0]] = Role::Source;
        roles[open[1]] = Role::Target;
        open.erase(open.begin(), open.begin() + 2);
    }

    void guessFromValues(const std::vector<std::size_t>& columns)
    {
        Roles& roles = m_layout.roles;
        std::vector<std::size_t> numeric;
        for (const std::size_t column : columns) {
            const CellKind kind = columnKind(m_data, column);
            if (kind == CellKind::Dictionary) {
                roles[column] = Role::Attributes;
            } else if (kind == CellKind::Date && !findFamily(roles, Role::Time)) {
                assume(column, Role::Time);
            } else if (kind == CellKind::Whole || kind == CellKind::Fraction) {
                numeric.push_back(column);
            } else if (!m_layout.header.empty() || roles[0] == Role::Time) {
                noteUnused(column);
            } else {
                throw file().error(
                    std::format("column {} holds text, such as {}. Say whether it holds relations, as in --columns "
                                "source,target,relation, or is to be left out, as in --columns source,target,skip",
                                column + 1, inQuotes(cellAt(m_data.front(), column))));
            }
        }
        Roles lacking{Role::Weight, Role::Time};
        std::erase_if(lacking, [&](Role role) { return findFamily(roles, role).has_value(); });
        if (numeric.size() > lacking.size()) {
            throw file().error(std::format(
                "it has {} of numbers without a known name. Say what each column holds, as "
                "in --columns source,target,weight,time,skip or source,target,features{}",
                formatCount(std::ssize(numeric), "extra column"),
                m_layout.header.empty() ? ". Or it may be a matrix that is not square, or a table of features" : ""));
        }
        if (numeric.size() == 1 && lacking.size() == 2) {
            roles[numeric.front()] = Role::WeightOrTime;
            return;
        }
        for (std::size_t index = 0; index < numeric.size(); ++index) {
            assume(numeric[index], lacking[index]);
        }
    }

    void assume(std::size_t column, Role role)
    {
        m_layout.roles[column] = role;
        m_layout.assumptions.push_back(std::format("Column {} is taken for the {}.", column + 1, nameOf(role)));
    }

    void spreadFeatures()
    {
        if (Roles& roles = m_layout.roles; roles.back() == Role::Features) {
            roles.pop_back();
            roles.resize(std::max(roles.size(), m_width), Role::Feature);
        }
    }

    void findKindOfIds()
    {
        const auto holdsNames = [&](Role end) {
            return m_choice.namedIds ||
                   columnKind(m_data, findFamily(m_layout.roles, end).value_or(0)) != CellKind::Whole;
        };
        m_layout.namedSources = holdsNames(Role::Source);
        m_layout.namedTargets = holdsNames(Role::Target);
        if (std::ranges::count(m_layout.roles, Role::Item) == 0) {
            m_layout.namedSources = m_layout.namedTargets = m_layout.namedSources || m_layout.namedTargets;
        }
        if (m_layout.namedSources && m_layout.rowsAbove == 0 && m_layout.header.empty() && m_choice.headerRows < 0) {
            m_layout.assumptions.push_back(
                std::format("The first line, {}, is taken for an edge. If it is a header, pass --header-rows 1.",
                            inQuotes(joined(m_data.front(), " "))));
        }
    }

    TableFile& m_file;
    TextTable& m_table;
    const GraphChoice& m_choice;
    std::span<const Cells> m_rows;
    std::span<const Cells> m_data;
    std::size_t m_width = 0; ///< of most rows of data
    bool m_hasLikelyRole = false;
    EdgeLayout m_layout;
};

} // namespace

EdgeLayout findLayout(TableFile& table, const GraphChoice& choice, const Roles& usual, bool ofAttributes)
{
    return LayoutFinder(table, choice, ofAttributes).find(usual);
}

} // namespace gnnscope
