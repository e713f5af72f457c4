#include "engine/formats/edges/edge_rows.h"

#include "engine/formats/edges/attributes.h"
#include "engine/formats/edges/time_column.h"
#include "engine/formats/labels.h"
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
    EdgeRowReader(TextTable& table, EdgeLayout& layout, const GraphReading& reading)
        : m_table(table),
          m_layout(layout),
          m_roles(layout.roles),
          m_reading(reading),
          m_ids(layout.namedSources),
          m_itemIds(layout.namedTargets),
          m_times(m_roles[findFamily(m_roles, Role::Time).value_or(0)])
    {
        m_rows.features.width = static_cast<int>(std::ranges::count(m_roles, Role::Feature));
        // Spreadsheets leave out the empty cells at a row's end.
        m_leastFields = m_roles.size();
        while (m_roles[m_leastFields - 1] >= Role::Split && m_roles[m_leastFields - 1] != Role::WeightOrTime) {
            --m_leastFields;
        }
        m_leastFields -= m_roles[m_leastFields - 1] == Role::Label ? 1 : 0;
    }

    EdgeRows read()
    {
        for (std::size_t row = 0; row < m_layout.rowsAbove; ++row) {
            m_table.next();
        }
        readAll();
        if (count() == 0) {
            throw m_reading.file.error("the file holds no edges");
        }
        settleTimes();
        settleAttributes();
        numberNodes();
        m_rows.edges.weights = std::move(m_columns.weights);
        m_rows.times = std::move(m_columns.times);
        m_rows.labels = m_labels.labels();
        m_rows.labels.split = std::move(m_split);
        return std::move(m_rows);
    }

private:
    EdgeIndex count() const { return std::ssize(m_columns.sources); }

    void readAll()
    {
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
        requireRoomFor(m_reading.file, count(), before, m_rows.features.width * static_cast<int>(sizeof(float)));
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
            std::vector<std::string> names;
            std::ranges::transform(m_roles | std::views::take(6), std::back_inserter(names), [](Role role) {
                return role == Role::WeightOrTime ? "weight or time" : nameOf(role);
            });
            m_table.requireFields(row, m_roles.size(),
                                  std::format("{} fields ({}{})", m_roles.size(), joined(names, ", "),
                                              names.size() < m_roles.size() ? ", ..." : ""));
        }
        for (std::size_t column = 0; column < m_roles.size(); ++column) {
            addField(m_roles[column], column < row.size() ? row[column] : "");
        }
        requireRoom(count() - 1);
    }

    void addField(Role role, std::string_view field)
    {
        if (role <= Role::Item) {
            (role == Role::Source ? m_columns.sources : m_columns.targets)
                .push_back((role == Role::Item ? m_itemIds : m_ids).keyOf(field, m_table));
        } else if (role == Role::Weight) {
            m_columns.weights.push_back(m_table.finiteNumber(field, "weight"));
        } else if (familyOf(role) == Role::Time) {
            m_times.add(field, m_table, m_columns.times);
        } else if (role == Role::WeightOrTime) {
            const std::optional<Time> exact = parseExactly(m_table.plainNumber(field));
            m_columns.times.push_back(exact ? *exact : Time{0, m_table.finiteNumber(field, "weight or time")});
        } else if (role == Role::Feature) {
            m_rows.features.values.push_back(m_table.finiteNumber(field, "feature"));
        } else if (role == Role::Label) {
            m_labels.add(field);
        } else if (role == Role::Split) {
            const std::optional<Part> part = partNamed(field);
            if (!part) {
                throw m_table.error(std::format("the split {} is not train, val or test", inQuotes(field)));
            }
            m_split.push_back(*part);
        } else if (role == Role::Attributes) {
            addAttributes(field);
        }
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
                const std::optional<float> weight = narrowed(value.value());
                if (!weight) {
                    throw m_reading.file.error(std::format("the weight {} is too large for 32 bits", value.value()));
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
    }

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
    LabelColumn m_labels;
    std::vector<Part> m_split;
    std::size_t m_attributeRows = 0;
    std::set<std::string> m_unusedKeys;
    EdgeRows m_rows;
};

} // namespace

EdgeRows readEdgeRows(TextTable& table, EdgeLayout& layout, const GraphReading& reading)
{
    return EdgeRowReader(table, layout, reading).read();
}

} // namespace gnnscope
