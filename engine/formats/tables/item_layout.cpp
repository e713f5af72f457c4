#include "engine/formats/tables/item_layout.h"

#include "engine/formats/reading.h"
#include "engine/formats/tables/item_header.h"
#include "engine/formats/tables/row_values.h"
#include "engine/formats/text/dates.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

namespace gnnscope {
namespace {

using Columns = std::vector<std::size_t>;

class ItemRoleFinder {
public:
    ItemRoleFinder(TableFile& table, const ItemQuestion& question)
        : m_table(table),
          m_question(question),
          m_layout(findItemHeader(table, question)),
          m_roles(m_layout.roles),
          m_data(std::span(table.text().sample()).subspan(m_layout.rowsAbove))
    {
    }

    TableLayout find()
    {
        if (m_question.columns.empty()) {
            takeNamedRoles();
            findKey();
            findLabels();
            for (const std::size_t column : m_open) {
                m_roles[column] = roleOfValues(m_table, m_layout, column, m_question.of);
            }
        } else {
            takeGivenRoles();
        }
        keepWhatIsWanted();
        return std::move(m_layout);
    }

private:
    std::string keyOf(std::size_t column) const { return columnKey(cellAt(m_layout.header, column)); }
    bool needsLabels() const
    {
        return m_question.purpose == Purpose::Labels || m_question.purpose == Purpose::FeaturesAndLabels;
    }

    template <class Test>
    bool allCells(std::size_t column, const Test& test) const
    {
        return std::ranges::all_of(m_data, [&](const Cells& row) { return test(cellAt(row, column)); });
    }

    bool holdsTruths(std::size_t column) const
    {
        return allCells(column, [](std::string_view cell) { return truthNamed(cell).has_value(); });
    }

    bool holdsWholeNumbers(std::size_t column) const
    {
        return allCells(column, [](std::string_view cell) { return wholeNumber(cell) || isMissing(cell); });
    }

    Columns columnsOf(Role role) const
    {
        Columns columns;
        std::ranges::copy_if(std::views::iota(std::size_t{0}, m_roles.size()), std::back_inserter(columns),
                             [&](std::size_t column) { return m_roles[column] == role; });
        return columns;
    }

    void give(std::size_t column, Role role)
    {
        m_roles[column] = role;
        std::erase(m_open, column);
    }

    void takeGivenRoles()
    {
        const std::size_t width = m_roles.size();
        m_roles = parseRoles(m_question.columns, m_question.of);
        if (const auto rest = std::ranges::find(m_roles, Role::Features); rest != m_roles.end()) {
            *rest = Role::Feature;
            m_roles.insert(rest, width - std::min(width, m_roles.size()), Role::Feature);
        }
        if (m_roles.size() > width) {
            throw m_table.file().error(std::format("{} gives {} roles, but it has {} columns",
                                                   columnsFlag(m_question.of), m_roles.size(), width));
        }
        m_roles.resize(width, Role::Skip);
    }

    void takeNamedRoles()
    {
        for (std::size_t column = 0; column < m_roles.size(); ++column) {
            std::optional<Role> role = roleOfHeader(cellAt(m_layout.header, column), m_question.of);
            const bool isMask = role >= Role::TrainingMask && role <= Role::TestMask;
            if (column == 0 && m_layout.header.size() > 1 && m_layout.header[0].empty() && !keyOf(1).empty()) {
                role = Role::Skip; // pandas' index
            }
            if (!role || role == Role::Feature ||
                (isMask && !holdsTruths(column) && !keyOf(column).ends_with("mask"))) {
                m_open.push_back(column);
            } else if (role == Role::Id || isRepeatable(*role) || !findFamily(m_roles, *role)) {
                m_roles[column] = *role;
            }
        }
    }

    /// Of several columns of ids, the key is the one that the graph knows best.
    void findKey()
    {
        const auto knownIn = [&](std::size_t column) {
            return std::ranges::count_if(m_data,
                                         [&](const Cells& row) { return m_question.isKnownId(cellAt(row, column)); });
        };
        const Columns named = columnsOf(Role::Id);
        std::ranges::for_each(named, [&](std::size_t column) { m_roles[column] = Role::Skip; });
        const auto best = std::ranges::max_element(named, {}, knownIn);
        if (best != named.end() && (knownIn(*best) > 0 || *best == 0 || isOneOf(keyOf(*best), "id node nodeid"))) {
            m_roles[*best] = Role::Id;
            return;
        }
        const bool firstIsOpen = !m_open.empty() && m_open.front() == 0;
        const Columns labels = columnsOf(Role::Label);
        const bool isPair = m_open.size() + labels.size() == 2 && labels.size() < 2;
        const bool areTwoFlags = isPair && std::ssize(m_data) > 2 &&
                                 std::ranges::all_of(m_open, [&](std::size_t column) { return holdsTruths(column); });
        if (m_question.purpose == Purpose::Labels && isPair && !areTwoFlags &&
            (firstIsOpen || m_roles[0] == Role::Label)) {
            give(m_open.front(), Role::Id);
        } else if (m_roles.size() > 1 && (firstIsOpen || m_roles[0] == Role::Skip) &&
                   beginsWithIds(m_table, m_layout.rowsAbove, m_question)) {
            give(0, Role::Id);
            m_layout.assumptions.emplace_back("The first column is taken for the ids.");
        }
    }

    /// Gephi, yEd and others call a node's caption its label.
    bool isCaption(std::size_t column) const
    {
        constexpr std::size_t fewestNumbers = 10;
        std::set<std::string_view> seen;
        const bool distinct = allCells(column, [&](std::string_view cell) { return seen.insert(cell).second; });
        const bool texts =
            allCells(column, [](std::string_view cell) { return !isNumber(cell) && !cell.starts_with('['); });
        return m_question.purpose == Purpose::Whatever && m_question.of == TableOf::Nodes && keyOf(column) == "label" &&
               distinct && seen.size() > 2 && (texts || (holdsWholeNumbers(column) && seen.size() >= fewestNumbers));
    }

    void settleNamedLabels()
    {
        const bool hasX = std::ranges::any_of(
            m_open, [&](std::size_t column) { return keyOf(column) == "x" && !holdsListsOfNumbers(m_data, column); });
        const Columns named = columnsOf(Role::Label);
        for (const std::size_t column : named) {
            if (isCaption(column)) {
                m_roles[column] = Role::Skip;
            } else if (keyOf(column) == "y" && hasX &&
                       (named.size() > 1 || (!needsLabels() && !holdsWholeNumbers(column)))) {
                m_roles[column] = Role::Feature;
                m_layout.warnings.push_back(
                    std::format("The columns 'x' and 'y' are taken for coordinates, and so for features. If 'y' is "
                                "the label, say so with {}.",
                                columnsFlag(m_question.of)));
            }
        }
        // y1 and y2 are two labels, but 'label' and 'class' may be one label twice.
        const Columns left = columnsOf(Role::Label);
        const auto stemOf = [&](std::size_t column) {
            return keyOf(column).substr(0, keyOf(column).find_first_of("0123456789"));
        };
        const auto first =
            std::ranges::min_element(left, {}, [&](std::size_t column) { return stemOf(column) != "label"; });
        for (const std::size_t column : left) {
            m_roles[column] = stemOf(column) == stemOf(*first) ? Role::Label : Role::Skip;
        }
    }

    void settleLikelyLabels()
    {
        const bool hasNamed = findFamily(m_roles, Role::Label).has_value();
        for (const std::size_t column : Columns(m_open)) {
            if (!likelyRoleOfHeader(cellAt(m_layout.header, column), m_question.of)) {
                continue;
            }
            const Columns before = columnsOf(Role::Label);
            const bool isAnotherFlag =
                !hasNamed && !before.empty() && holdsTruths(before.front()) && holdsTruths(column);
            if ((before.empty() || isAnotherFlag) && m_question.purpose != Purpose::Features) {
                give(column, Role::Label);
            } else if (!isOneOf(keyOf(column), "category community group")) {
                give(column, Role::Skip);
            }
        }
    }

    void findLabels()
    {
        settleNamedLabels();
        settleLikelyLabels();
        if (findFamily(m_roles, Role::Label) || m_open.empty()) {
            return;
        }
        const std::size_t last = m_open.back();
        const bool flags = std::ranges::all_of(m_open, [&](std::size_t column) { return holdsTruths(column); });
        if (m_question.purpose == Purpose::Labels && (m_open.size() == 1 || flags)) {
            std::ranges::for_each(Columns(m_open), [&](std::size_t column) { give(column, Role::Label); });
        } else if (needsLabels()) {
            throw m_table.file().error(std::format("it has {} columns. Name the one with the classes label, or give "
                                                   "each a role, as in {} id,features,label",
                                                   m_roles.size(), columnsFlag(m_question.of)));
        } else if (keyOf(last).empty() && m_open.size() > 1 && !isNumber(cellAt(m_data.front(), last))) {
            give(last, Role::Label);
            m_layout.assumptions.emplace_back("The last column holds text, and is taken for the label.");
        } else if (keyOf(last).empty() && holdsWholeNumbers(last) && !holdsWholeNumbers(m_open.front())) {
            m_layout.warnings.push_back(std::format(
                "The last column is taken for a feature. If it is the label, say so, as in {} {}features,label.",
                columnsFlag(m_question.of), m_roles[0] == Role::Id ? "id," : ""));
        }
    }

    void keepWhatIsWanted()
    {
        const bool wantsFeatures = m_question.purpose != Purpose::Labels && m_question.of == TableOf::Nodes;
        std::vector<std::string> unused;
        for (std::size_t column = 0; column < m_roles.size(); ++column) {
            Role& role = m_roles[column];
            const bool isFeature = role == Role::Feature || role == Role::Category;
            const bool isLabel = RowValues::takes(role) && !isFeature;
            if ((isFeature && !wantsFeatures) || (isLabel && m_question.purpose == Purpose::Features)) {
                role = Role::Skip;
            }
            if (role == Role::Skip && (column > 0 || !keyOf(0).empty())) {
                unused.push_back(keyOf(column).empty() ? std::to_string(column + 1) : m_layout.header[column]);
            }
        }
        if (!unused.empty()) {
            m_layout.warnings.push_back(
                std::format("These columns are not used: {}. {} can give them a role{}.", someOf(unused),
                            columnsFlag(m_question.of),
                            m_question.purpose == Purpose::Whatever ? "" : ", and --nodes takes a whole table"));
        }
    }

    TableFile& m_table;
    const ItemQuestion& m_question;
    TableLayout m_layout;
    Roles& m_roles;
    std::span<const Cells> m_data;
    Columns m_open; ///< those without a role so far
};

bool hasFewValues(TableFile& table, std::size_t rowsAbove, std::size_t column)
{
    constexpr int mostValues = 64;
    LabelColumn cells;
    int rows = 0;
    table.readColumn(column, rowsAbove, [&](std::string_view cell) {
        // Enough to tell, without holding every text of a long table.
        if (cells.distinct().count() < mostValues * mostValues) {
            cells.add(cell);
            ++rows;
        }
    });
    return cells.kindCount() <= std::min(mostValues, std::max(2, rows / 2));
}

} // namespace

Role roleOfValues(TableFile& table, const TableLayout& layout, std::size_t column, TableOf of)
{
    const std::span<const Cells> rows = std::span(table.text().sample()).subspan(layout.rowsAbove);
    Fields cells;
    std::ranges::transform(rows, std::back_inserter(cells), [&](const Cells& row) { return cellAt(row, column); });
    std::erase_if(cells, isMissing);
    const auto mostAre = [&](const auto& test) { return 2 * std::ranges::count_if(cells, test) >= std::ssize(cells); };
    if (holdsListsOfNumbers(rows, column)) {
        // Lists of many lengths name the features that a row has.
        std::set<std::size_t> lengths;
        std::ranges::for_each(cells, [&](std::string_view cell) { lengths.insert(itemsOf(cell).size()); });
        return lengths.size() > 2 && std::ranges::all_of(itemsOf(cells.front()), isDigits) ? Role::Category
                                                                                           : Role::Feature;
    }
    if (cells.empty()) {
        return Role::Skip;
    }
    if (mostAre([](std::string_view cell) { return isNumber(cell) || isOneOf(lowercase(cell), "true false"); })) {
        return Role::Feature;
    }
    if (mostAre([](std::string_view cell) { return parseDate(cell).has_value(); })) {
        return of == TableOf::Nodes && !findFamily(layout.roles, Role::Time) ? Role::Time : Role::Skip;
    }
    return hasFewValues(table, layout.rowsAbove, column) ? Role::Category : Role::Skip;
}

TableLayout findItemLayout(TableFile& table, const ItemQuestion& question)
{
    return ItemRoleFinder(table, question).find();
}

} // namespace gnnscope
