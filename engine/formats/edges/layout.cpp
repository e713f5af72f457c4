#include "engine/formats/edges/layout.h"

#include "engine/formats/reading.h"
#include "engine/formats/text/dates.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <map>

namespace gnnscope {
namespace {

enum class CellKind : std::uint8_t { Empty, Whole, Fraction, Date, Dictionary, Text };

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

std::string_view cellAt(const Cells& row, std::size_t column)
{
    return column < row.size() ? std::string_view(row[column]) : "";
}

/// The most frequent answer. Of equally frequent ones, that of the row nearer the end, where no title stands.
template <class Ask>
auto commonest(std::span<const Cells> rows, const Ask& ask)
{
    std::map<decltype(ask(rows.front())), int> counts;
    auto best = ask(rows.front());
    for (const Cells& row : rows) {
        const auto answer = ask(row);
        const int count = ++counts[answer];
        best = count >= counts[best] ? answer : best;
    }
    return best;
}

bool namesBothEnds(const Cells& row)
{
    Roles roles;
    std::ranges::transform(row, std::back_inserter(roles),
                           [](const std::string& cell) { return roleOfHeader(cell).value_or(Role::Skip); });
    return findFamily(roles, Role::Source) && findFamily(roles, Role::Target);
}

class LayoutFinder {
public:
    LayoutFinder(TextTable& table, const GraphChoice& choice) : m_table(table), m_choice(choice), m_rows(table.sample())
    {
    }

    EdgeLayout find(const Roles& usual)
    {
        if (m_choice.headerRows >= 0) {
            m_layout.rowsAbove = m_choice.headerRows;
        } else if (usual.empty() && !m_rows.empty()) {
            m_layout.rowsAbove = countRowsAbove();
        }
        if (m_layout.rowsAbove >= m_rows.size()) {
            throw file().error(m_layout.rowsAbove == 0 ? "the file is empty: it holds no edges"
                                                       : "the file holds no edges below its header");
        }
        m_data = m_rows.subspan(m_layout.rowsAbove);
        m_width = std::min<std::size_t>(widthOf(m_data), widestRow);
        findHeader();
        if (!m_choice.columns.empty()) {
            takeGivenRoles();
        } else if (!usual.empty()) {
            m_layout.roles = usual;
            m_layout.roles.resize(std::clamp<std::size_t>(m_width, 2, usual.size()));
        } else {
            findRoles();
        }
        spreadFeatures();
        findKindOfIds();
        return std::move(m_layout);
    }

private:
    const Location& file() const { return m_table.lines().file(); }

    static std::size_t widthOf(std::span<const Cells> rows)
    {
        // Between two rows that disagree, the first is the one to believe.
        return rows.size() == 2 ? rows.front().size() : commonest(rows, [](const Cells& row) { return row.size(); });
    }

    static CellKind columnKind(std::span<const Cells> rows, std::size_t column)
    {
        const CellKind kind = commonest(rows, [&](const Cells& row) {
            const CellKind own = kindOf(cellAt(row, column));
            return own == CellKind::Whole ? CellKind::Fraction : own;
        });
        const auto whole = std::ranges::count_if(
            rows, [&](const Cells& row) { return kindOf(cellAt(row, column)) == CellKind::Whole; });
        return 2 * whole >= std::ssize(rows) ? CellKind::Whole : kind;
    }

    /// Between nodes with names, `u v` or `node1 node2` may well be an edge.
    bool recursAsData(std::size_t index) const
    {
        const Cells& header = m_rows[index];
        return std::ranges::any_of(m_rows, [&](const Cells& row) {
            return row != header && row.size() == header.size() && row.size() >= 2 &&
                   std::ranges::any_of(std::span(row).first(2), [&](const std::string& cell) {
                       return !cell.empty() && (cell == header[0] || cell == header[1]);
                   });
        });
    }

    bool standsAboveData(std::size_t index) const
    {
        const Cells& row = m_rows[index];
        const std::span<const Cells> below = m_rows.subspan(index + 1);
        const std::size_t width = commonest(below, [](const Cells& other) { return other.size(); });
        const auto isValue = [](std::string_view cell) { return kindOf(cell) != CellKind::Text && !cell.empty(); };
        const auto isNumeric = [&](std::size_t column) { return columnKind(below, column) == CellKind::Whole; };
        // pandas leaves its index unnamed, and numbers the columns that have no names.
        if (row.size() > 2 && row[0].empty() && isNumeric(0)) {
            return true;
        }
        if (isValue(cellAt(row, 0)) && (row.size() < 3 || isValue(row[1]))) {
            return false;
        }
        if (row.size() != width) {
            return isNumeric(0) || (below.size() > 1 && (below[0].size() == width || standsAboveData(index + 1)));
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

    std::size_t countRowsAbove()
    {
        constexpr std::size_t mostAbove = 12;
        for (std::size_t index = 0; index < std::min(m_rows.size(), mostAbove); ++index) {
            const Cells& row = m_rows[index];
            if (namesBothEnds(row) && !recursAsData(index)) {
                return index + 1;
            }
            if (kindOf(cellAt(row, 0)) == CellKind::Whole && kindOf(cellAt(row, 1)) == CellKind::Whole) {
                break;
            }
        }
        std::size_t above = 0;
        for (; above + 1 < m_rows.size() && above < mostAbove && standsAboveData(above); ++above) {
            // With a number in it, it might also be a spoiled edge.
            (isNumber(cellAt(m_rows[above], 1)) && !m_rows[above][0].empty() ? m_layout.warnings : m_layout.assumptions)
                .push_back(
                    std::format("The line {} is taken for a title or header.", inQuotes(joined(m_rows[above], " "))));
        }
        return above;
    }

    void findHeader()
    {
        if (m_layout.rowsAbove > 0) {
            const Cells& last = m_rows[m_layout.rowsAbove - 1];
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

    void takeGivenRoles()
    {
        m_layout.roles = parseRoles(m_choice.columns);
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
        if (!endsAreNamed) {
            takeEndsFrom(open);
        }
        if (const auto item = std::ranges::find(roles, Role::Item); item != roles.end()) {
            m_layout.assumptions.emplace_back("Users and items are different nodes, even where their ids are equal.");
        }
        const auto isUnnamed = [&](std::size_t column) { return kindOf(cellAt(header, column)) != CellKind::Text; };
        if (!endsAreNamed && findFamily(roles, Role::Weight) == findFamily(roles, Role::Time)) {
            guessFromValues(open);
            return;
        }
        const auto named = std::ranges::stable_partition(open, isUnnamed);
        for (const std::size_t column : named) {
            m_layout.warnings.push_back(
                std::format("The column {} is not used. --columns can give it a role.", inQuotes(header[column])));
        }
        guessFromValues({open.begin(), named.begin()});
    }

    std::optional<Role> roleInHeader(std::size_t column) const
    {
        const std::string_view cell = cellAt(m_layout.header, column);
        const bool isIndex = column == 0 && cell.empty() && m_layout.header.size() > 2;
        const auto isEmpty = [&](const Cells& row) { return cellAt(row, column).empty(); };
        if (isIndex || (m_width > 2 && !roleOfHeader(cell) && std::ranges::all_of(m_data, isEmpty))) {
            return Role::Skip;
        }
        if (isOneOf(columnKey(cell), "relation relationtype rel predicate edgetype etype") &&
            std::ranges::any_of(m_data,
                                [&](const Cells& row) { return cellAt(row, column) != cellAt(m_data[0], column); })) {
            refuseHeterogeneous(
                file(), std::format("the column {} gives each edge a type (--columns can skip it)", inQuotes(cell)));
        }
        const std::optional<Role> role = roleOfHeader(cell);
        const bool repeats =
            role && role != Role::Feature && role != Role::Skip && findFamily(m_layout.roles, familyOf(*role));
        return repeats ? std::nullopt : role;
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
            } else if (!m_layout.header.empty()) {
                m_layout.warnings.push_back(std::format("Column {} is not used.", column + 1));
            } else {
                throw file().error(std::format(
                    "column {} holds text, such as {}. If these are the triples of a knowledge graph, the data is "
                    "heterogeneous, which is not supported. Otherwise name the columns, as in --columns "
                    "source,target,skip",
                    column + 1, inQuotes(cellAt(m_data.front(), column))));
            }
        }
        Roles lacking{Role::Weight, Role::Time};
        std::erase_if(lacking, [&](Role role) { return findFamily(roles, role).has_value(); });
        if (numeric.size() > lacking.size()) {
            throw file().error(std::format("it has {} of numbers without a known name. Say what each column holds, as "
                                           "in --columns source,target,weight,time,skip or source,target,features",
                                           formatCount(std::ssize(numeric), "extra column")));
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

    TextTable& m_table;
    const GraphChoice& m_choice;
    std::span<const Cells> m_rows;
    std::span<const Cells> m_data;
    std::size_t m_width = 0; ///< of most rows of data
    EdgeLayout m_layout;
};

} // namespace

EdgeLayout findLayout(TextTable& table, const GraphChoice& choice, const Roles& usual)
{
    return LayoutFinder(table, choice).find(usual);
}

} // namespace gnnscope
