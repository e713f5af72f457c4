#include "engine/formats/edges/edge_rows.h"

#include "engine/formats/edges/attributes.h"
#include "engine/formats/tables/collection.h"
#include "engine/formats/tables/row_values.h"
#include "engine/formats/tables/time_column.h"
#include "engine/graph/typed_graph.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <set>
#include <utility>

namespace gnnscope {
namespace {

NodeId countOf(const NodeIds& ids)
{
    return static_cast<NodeId>(ids.numbers.size() + ids.names.size());
}

class EdgeRowReader {
public:
    EdgeRowReader(TableFile& file, EdgeLayout& layout, const GraphReading& reading)
        : m_file(file),
          m_table(file.text()),
          m_layout(layout),
          m_roles(layout.roles),
          m_reading(reading),
          m_ids(layout.namedSources),
          m_itemIds(layout.namedTargets),
          m_times(m_roles[findFamily(m_roles, Role::Time).value_or(0)]),
          m_values(m_table, layout, TableOf::Edges,
                   layout.ofAttributes ? RowValues::Gaps::Zero : RowValues::Gaps::Refused)
    {
        // Spreadsheets leave out the empty cells at a row's end.
        const auto mayBeEmpty = [&](Role role) {
            return (role >= Role::Category && role != Role::WeightOrTime) ||
                   (layout.ofAttributes && role > Role::Item) || (role == Role::Weight && reading.choice.unweighted);
        };
        m_leastFields = m_roles.size();
        while (mayBeEmpty(m_roles[m_leastFields - 1])) {
            --m_leastFields;
        }
    }

    EdgeRows read()
    {
        m_file.isStoredByColumn() ? readColumns() : readRows();
        if (count() == 0) {
            throw m_reading.file.error("the file holds no edges");
        }
        settleTimes();
        if (m_reading.choice.unweighted) {
            m_columns.weights.clear();
        }
        settleAttributes();
        numberNodes();
        m_rows.edges.weights = std::move(m_columns.weights);
        m_rows.times = std::move(m_columns.times);
        m_rows.features = m_values.features();
        m_rows.labels = m_values.labels();
        m_rows.graphIds.assign(m_graphs.names().begin(), m_graphs.names().end());
        m_rows.relations.assign(m_relations.names().begin(), m_relations.names().end());
        if (const std::optional<std::string> warning = m_relations.warningOfCase("relations")) {
            m_layout.warnings.push_back(*warning);
        }
        return std::move(m_rows);
    }

private:
    EdgeIndex count() const { return std::ssize(m_columns.sources); }

    void readColumns()
    {
        for (std::size_t column = 0; column < m_roles.size(); ++column) {
            if (m_roles[column] != Role::Skip) {
                m_file.readColumn(
                    column, m_layout.rowsAbove, [&](std::string_view cell) { addField(column, cell); },
                    [&](const Array& numbers, std::int64_t divisor) { return addWhole(column, numbers, divisor); });
            }
            m_reading.listener.onProgress("Reading the graph",
                                          static_cast<double>(column + 1) / static_cast<double>(m_roles.size()));
        }
    }

    bool addWhole(std::size_t column, const Array& numbers, std::int64_t divisor)
    {
        const Role role = m_roles[column];
        requireRoomFor(m_reading.file, numbers.rows(), 0);
        if (numbers.columns() == 1 && familyOf(role) == Role::Time && (numbers.holdsIntegers() || divisor == 1)) {
            m_columns.times.resize(numbers.rows());
            for (std::int64_t row = 0; row < numbers.rows(); ++row) {
                const Time ticks = numbers.exactAt(row);
                m_columns.times[row] = {
                    ticks.whole / divisor,
                    ticks.fraction + (static_cast<double>(ticks.whole % divisor) / static_cast<double>(divisor))};
            }
            return true;
        }
        if (divisor != 1 || (numbers.columns() != 1 && role != Role::Feature)) {
            return false;
        }
        if (role == Role::Weight && !m_reading.choice.unweighted) {
            m_columns.weights = numbers.table().values;
            return true;
        }
        return role <= Role::Item ? addWholeIds(role, numbers) : m_values.addWhole(column, numbers);
    }

    bool addWholeIds(Role role, const Array& numbers)
    {
        if (!numbers.holdsIntegers() || (role == Role::Item ? m_itemIds : m_ids).isNamed()) {
            return false;
        }
        IdKeys keys(numbers.rows());
        for (std::int64_t row = 0; row < numbers.rows(); ++row) {
            const std::int64_t id = numbers.exactAt(row).whole;
            if (id < 0) {
                return false;
            }
            keys[row] = id;
        }
        (role == Role::Source ? m_columns.sources : m_columns.targets) = std::move(keys);
        return true;
    }

    void readRows()
    {
        for (std::size_t row = 0; row < m_layout.rowsAbove; ++row) {
            m_table.next();
        }
        // The first rows show how the file spells its numbers. After a line that the quick reader cannot take, more
        // like it are likely, so it waits twice as long each time before it tries again.
        constexpr int longestWait = 1 << 18;
        const bool mayBePlain = PlainRowReader::canRead(m_roles) && !m_layout.namedSources && !m_layout.namedTargets;
        PlainRowReader plain(m_roles, m_table.separator(), m_reading.threads);
        for (int wait = 64;; wait = std::min(2 * wait, longestWait)) {
            for (int row = 0; row < wait; ++row) {
                const Fields* fields = m_table.next();
                if (fields == nullptr) {
                    return;
                }
                add(*fields);
            }
            for (bool whole = mayBePlain && !m_table.usesDecimalCommas() && !m_times.holdsDates(); whole;) {
                const std::string_view block = m_table.lines().block();
                const EdgeIndex before = count();
                reserveForFile();
                const PlainRowReader::Progress progress = plain.read(block, m_columns);
                m_table.lines().skip(progress.bytes, progress.lines);
                requireRoom(before);
                whole = !block.empty() && progress.bytes == block.size();
            }
        }
    }

    /// From the rows so far and the file's real size. It saves copying, and pages that stay unused cost nothing.
    void reserveForFile()
    {
        constexpr EdgeIndex enoughToTell = 1 << 19;
        constexpr double mostGrowth = 64;
        if (count() < enoughToTell || 2 * count() < static_cast<EdgeIndex>(m_columns.sources.capacity()) ||
            m_reservedFor > count()) {
            return;
        }
        m_reservedFor =
            std::min(mostEdges, static_cast<EdgeIndex>(static_cast<double>(count()) *
                                                       std::min(1.1 / m_table.lines().shareRead(), mostGrowth)));
        m_columns.sources.reserve(m_reservedFor);
        m_columns.targets.reserve(m_reservedFor);
        m_columns.weights.reserve(m_columns.weights.empty() ? 0 : m_reservedFor);
        m_columns.times.reserve(m_columns.times.empty() ? 0 : m_reservedFor);
    }

    void requireRoom(EdgeIndex before) const
    {
        constexpr int reportEveryBits = 20;
        requireRoomFor(m_reading.file, count(), before, m_values.featureWidth() * static_cast<int>(sizeof(float)));
        if (count() >> reportEveryBits != before >> reportEveryBits) {
            m_reading.listener.onProgress("Reading the graph", m_table.lines().shareRead());
        }
    }

    void add(const Fields& row)
    {
        // Files that were joined repeat their header.
        if (std::ranges::equal(row, m_layout.header)) {
            return;
        }
        if (row.size() < m_leastFields || row.size() > m_roles.size()) {
            throw wrongFieldCount(row);
        }
        for (std::size_t column = 0; column < m_roles.size(); ++column) {
            addField(column, cellAt(row, column));
        }
        requireRoom(count() - 1);
    }

    InputError wrongFieldCount(const Fields& row) const
    {
        std::vector<std::string> names;
        std::ranges::transform(m_roles | std::views::take(6), std::back_inserter(names),
                               [](Role role) { return role == Role::WeightOrTime ? "weight or time" : nameOf(role); });
        std::string hint;
        if (row.size() < m_roles.size() && m_table.lines().endedMidLine()) {
            hint = ". The file may be cut short";
        } else if (row.size() < m_roles.size() && !m_layout.header.empty()) {
            hint = std::format(", so the {} is missing{}", nameOf(m_roles[row.size()]),
                               m_roles[row.size()] == Role::Weight ? ". --unweighted leaves the weights out" : "");
        } else if (m_layout.header.empty() && std::ranges::all_of(row, isDigits)) {
            hint = ". If each row lists a node and its neighbours, pass --format adjacency-list";
        }
        return m_table.error(std::format("expected {} fields ({}{}), but found {}{}", m_roles.size(),
                                         joined(names, ", "), names.size() < m_roles.size() ? ", ..." : "",
                                         formatCount(std::ssize(row), "field"), hint));
    }

    void addField(std::size_t column, std::string_view field)
    {
        const Role role = m_roles[column];
        if (role <= Role::Item) {
            (role == Role::Source ? m_columns.sources : m_columns.targets)
                .push_back((role == Role::Item ? m_itemIds : m_ids).keyOf(field, m_table));
        } else if (role == Role::Weight) {
            // As in NetworkX, an edge that states no weight weighs 1.
            const bool weighsOne = m_reading.choice.unweighted || (field.empty() && m_layout.ofAttributes);
            m_columns.weights.push_back(weighsOne ? 1 : m_table.finiteNumber(field, "weight"));
        } else if (familyOf(role) == Role::Time) {
            m_times.add(field, m_table, m_columns.times);
        } else if (role == Role::WeightOrTime) {
            const std::optional<Time> exact = parseExactly(m_table.plainNumber(field));
            m_columns.times.push_back(exact ? *exact : Time{0, m_table.finiteNumber(field, "weight or time")});
        } else if (RowValues::takes(role)) {
            m_values.add(column, field);
        } else if (role == Role::Graph) {
            m_rows.graphOf.push_back(field.empty() ? throw m_table.error("the graph is missing")
                                                   : m_graphs.findOrAdd(plainId(field)));
        } else if (role == Role::Relation) {
            addRelation(field);
        } else if (role == Role::Direction) {
            addDirection(field);
        } else if (role == Role::Attributes) {
            addAttributes(field);
        }
    }

    void addRelation(std::string_view field)
    {
        if (field.empty()) {
            throw m_table.error("the relation is missing");
        }
        m_rows.relationOf.push_back(m_relations.findOrAdd(plainId(field)));
        if (m_relations.count() > mostRelations) {
            throw m_table.error(
                std::format("there are more relations than the limit of {}", formatCount(mostRelations)));
        }
    }

    void addDirection(std::string_view field)
    {
        const std::string word = lowercase(field);
        const std::optional<bool> directed =
            isOneOf(word, "directed undirected mutual") ? word == "directed" : truthNamed(field);
        if (!directed) {
            throw m_table.error(std::format("the direction {} is neither directed nor undirected", inQuotes(field)));
        }
        m_rows.undirected.push_back(!*directed && !field.empty());
    }

    void addAttributes(std::string_view field)
    {
        constexpr std::size_t mostNamed = 5;
        const std::optional<AttributeList> attributes = parseAttributes(field.empty() ? "{}" : field);
        if (!attributes) {
            throw m_table.error(inQuotes(field) + " is not a dictionary of attributes");
        }
        const bool takesWeight = !findFamily(m_roles, Role::Weight);
        bool takesTime = !findFamily(m_roles, Role::Time) && !findFamily(m_roles, Role::WeightOrTime);
        for (const auto& [key, value] : *attributes) {
            if (takesWeight && lowercase(key) == "weight") {
                // As in NetworkX, an edge without a weight weighs 1.
                m_columns.weights.resize(m_attributeRows + 1, 1);
                m_columns.weights.back() = m_table.finiteNumber(value, "weight");
            } else if (takesTime && roleOfHeader(key) == Role::Time) {
                m_times.add(value, m_table, m_columns.times);
                takesTime = false;
            } else if (m_unusedKeys.size() < mostNamed) {
                m_unusedKeys.insert(inQuotes(key));
            }
        }
        ++m_attributeRows;
        if (!m_columns.times.empty() && m_columns.times.size() + 1 < m_attributeRows + (takesTime ? 2 : 0)) {
            throw m_table.error("some edges have a time, and others have none");
        }
    }

    void settleAttributes()
    {
        m_columns.weights.resize(m_columns.weights.empty() ? 0 : count(), 1);
        if (!m_columns.times.empty() && std::ssize(m_columns.times) != count()) {
            throw m_reading.file.error("some edges have a time, and others have none");
        }
        if (!m_unusedKeys.empty()) {
            m_layout.warnings.push_back(std::format("These attributes are not used: {}.",
                                                    joined({m_unusedKeys.begin(), m_unusedKeys.end()}, ", ")));
        }
    }

    void settleTimes()
    {
        std::ranges::copy(m_times.finish(m_table, m_columns.times), std::back_inserter(m_layout.assumptions));
        const std::optional<std::size_t> column = findFamily(m_roles, Role::WeightOrTime);
        if (!column) {
            return;
        }
        const std::string_view reason = whyTimes(m_columns.times);
        m_roles[*column] = reason.empty() ? Role::Weight : Role::Time;
        m_layout.assumptions.push_back(std::format("Column {} is taken for the {}{}{}.", *column + 1,
                                                   nameOf(m_roles[*column]), reason.empty() ? "" : ", since ", reason));
        if (reason.empty()) {
            m_columns.weights.clear();
            for (const Time& value : std::exchange(m_columns.times, {})) {
                const std::optional<float> weight = m_reading.choice.unweighted ? 1 : narrowed(value.value());
                if (!weight) {
                    throw m_reading.file.error(std::format(
                        "the weight {} is too large for 32 bits. --unweighted leaves the weights out", value.value()));
                }
                m_columns.weights.push_back(*weight);
            }
        }
    }

    void numberNodes()
    {
        EdgeList& edges = m_rows.edges;
        const std::array<IdSpace::Column, 2> ends{
            {{m_columns.sources, edges.sources}, {m_columns.targets, edges.targets}}};
        const bool bipartite = std::ranges::count(m_roles, Role::Item) > 0;
        m_rows.ids = m_ids.number(std::span(ends).first(bipartite ? 1 : 2), 0, m_reading.threads);
        if (bipartite) {
            m_rows.itemIds = m_itemIds.number(std::span(ends).last(1), countOf(m_rows.ids), m_reading.threads);
        }
        edges.nodes = countOf(m_rows.ids) + countOf(m_rows.itemIds);
        for (const IdSpace* ids : {&m_ids, &m_itemIds}) {
            if (const std::optional<std::string> warning = ids->texts().warningOfCase("nodes")) {
                m_layout.warnings.push_back(*warning);
            }
        }
    }

    TableFile& m_file;
    TextTable& m_table;
    EdgeLayout& m_layout;
    Roles& m_roles;
    const GraphReading& m_reading;
    std::size_t m_leastFields = 0;
    EdgeIndex m_reservedFor = 0;
    IdSpace m_ids;
    IdSpace m_itemIds;
    EdgeColumns m_columns;
    TimeColumn m_times;
    RowValues m_values;
    NameTable m_graphs;
    NameTable m_relations;
    std::size_t m_attributeRows = 0;
    std::set<std::string> m_unusedKeys;
    EdgeRows m_rows;
};

} // namespace

EdgeRows readEdgeRows(TableFile& table, EdgeLayout& layout, const GraphReading& reading)
{
    return EdgeRowReader(table, layout, reading).read();
}

} // namespace gnnscope
