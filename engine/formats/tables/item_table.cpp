#include "engine/formats/tables/item_table.h"

#include "engine/formats/tables/collection.h"
#include "engine/formats/tables/node_rows.h"
#include "engine/formats/tables/row_values.h"
#include "engine/formats/tables/time_column.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// A table of nodes or graphs, in the file's order. A vector is empty if no column has its role.
struct ItemRows {
    std::int64_t count = 0;
    std::vector<std::string> ids;
    std::vector<std::string> graphs;
    std::vector<Time> times;
    std::vector<std::string> texts; ///< of the one column that was asked for
    FloatTable features;
    Labels labels;
};

class ItemRowReader {
public:
    ItemRowReader(TableFile& table, TableLayout& layout, const ItemQuestion& question)
        : m_table(table),
          m_layout(layout),
          m_values(table.text(), layout, question.of,
                   question.purpose == Purpose::Whatever ? RowValues::Gaps::Zero : RowValues::Gaps::Refused),
          m_times(layout.roles[findFamily(layout.roles, Role::Time).value_or(0)], question.of)
    {
    }

    ItemRows read(std::optional<std::size_t> columnOfTexts = std::nullopt)
    {
        m_columnOfTexts = columnOfTexts;
        m_table.isStoredByColumn() ? readColumns() : readRows();
        keepTimesIfSound([&] { m_times.finish(m_table.text(), m_rows.times); });
        m_rows.features = m_values.features();
        m_rows.labels = m_values.labels();
        return std::move(m_rows);
    }

private:
    void readRows()
    {
        TextTable& text = m_table.text();
        const std::size_t width = m_layout.roles.size();
        for (std::size_t passed = 0; const Fields* row = text.next(); ++passed) {
            if (passed < m_layout.rowsAbove || std::ranges::equal(*row, m_layout.header)) {
                continue;
            }
            if (row->size() > width ||
                (row->size() < width && text.lines().endedMidLine() && m_layout.roles.back() == Role::Feature)) {
                text.requireFields(*row, width, formatCount(static_cast<std::int64_t>(width), "field"));
            }
            for (std::size_t column = 0; column < width; ++column) {
                add(column, cellAt(*row, column));
            }
            ++m_rows.count;
        }
    }

    void readColumns()
    {
        for (std::size_t column = 0; column < m_layout.roles.size(); ++column) {
            if (m_layout.roles[column] == Role::Skip && column != m_columnOfTexts) {
                continue;
            }
            m_rows.count = 0;
            m_table.readColumn(
                column, m_layout.rowsAbove,
                [&](std::string_view cell) {
                    add(column, cell);
                    ++m_rows.count;
                },
                [&](const Array& numbers, std::int64_t divisor) {
                    const bool taken = divisor == 1 && !m_columnOfTexts && m_values.addWhole(column, numbers);
                    m_rows.count = taken ? numbers.rows() : 0;
                    return taken;
                });
        }
    }

    void add(std::size_t column, std::string_view cell)
    {
        const Role role = m_layout.roles[column];
        if (column == m_columnOfTexts) {
            m_rows.texts.emplace_back(cell);
        }
        if (RowValues::takes(role)) {
            m_values.add(column, cell);
        } else if (role == Role::Id || role == Role::Graph) {
            if (cell.empty()) {
                throw m_table.text().error(std::format("the {} is missing", nameOf(role)));
            }
            (role == Role::Id ? m_rows.ids : m_rows.graphs).emplace_back(cell);
        } else if (familyOf(role) == Role::Time) {
            keepTimesIfSound([&] { m_times.add(cell, m_table.text(), m_rows.times); });
        }
    }

    /// No run reads a node's time, so a fault in one must not cost the user the table.
    template <class Step>
    void keepTimesIfSound(const Step& step)
    {
        try {
            if (!m_timesFailed) {
                step();
            }
        } catch (const InputError& error) {
            m_timesFailed = true;
            m_rows.times.clear();
            m_layout.warnings.push_back(std::format("Its times are not used. {}.", error.what()));
        }
    }

    TableFile& m_table;
    TableLayout& m_layout;
    RowValues m_values;
    TimeColumn m_times;
    bool m_timesFailed = false;
    std::optional<std::size_t> m_columnOfTexts;
    ItemRows m_rows;
};

ItemRows readItemRows(const Location& file, ItemQuestion question, const TableChoice& choice, Dataset& dataset)
{
    TableFile table(file);
    question.columns = choice.columns;
    choice.onSample(table.sample(question.of, {}));
    TableLayout layout = findItemLayout(table, question);
    choice.onSample(table.sample(question.of, layout));
    ItemRows rows = ItemRowReader(table, layout, question).read();
    for (const auto& [own, all] :
         {std::pair(&layout.assumptions, &dataset.assumptions), std::pair(&layout.warnings, &dataset.warnings)}) {
        for (const std::string& note : *own) {
            all->push_back(std::format("{}: {}", file.fileName(), note));
        }
    }
    dataset.files.push_back(file.path);
    return rows;
}

/// A node with several labels may stand on a row for each.
void mergeRepeatedIds(const Location& file, ItemRows& rows, Dataset& dataset)
{
    NameTable distinct;
    std::vector<int> nodeOf;
    std::ranges::transform(rows.ids, std::back_inserter(nodeOf),
                           [&](const std::string& id) { return distinct.findOrAdd(id); });
    const int classes = rows.labels.classes;
    if (distinct.count() == std::ssize(rows.ids) || classes < 2 || !rows.labels.split.empty() || !rows.graphs.empty()) {
        return;
    }
    requireMemory(file.text(), static_cast<double>(distinct.count()) * classes * sizeof(float));
    FloatTable flags{.width = classes,
                     .values = std::vector<float>(static_cast<std::size_t>(distinct.count()) * classes)};
    for (std::size_t row = 0; row < nodeOf.size(); ++row) {
        if (const int label = rows.labels.values[row]; label != noLabel) {
            flags.values[(static_cast<std::size_t>(nodeOf[row]) * classes) + label] = 1;
        }
    }
    if (std::ranges::count(flags.values, 1.0F) > distinct.count()) {
        rows = {.count = distinct.count(),
                .ids = {distinct.names().begin(), distinct.names().end()},
                .labels = {.targets = std::move(flags)}};
        dataset.warnings.push_back(
            std::format("{} gives some nodes several labels, so each of its {} classes is a yes-or-no target.",
                        file.fileName(), classes));
    }
}

std::vector<int> rowOfEachNode(const Location& file, ItemRows& rows, Purpose purpose, Dataset& dataset)
{
    if (rows.ids.empty()) {
        return rowsByPosition(file, rows.count, dataset);
    }
    if (!rows.graphs.empty() && !dataset.graphIds.empty()) {
        qualifyIds(dataset);
        dataset.ids.fromEdges = dataset.features.width == 0 && dataset.nodeLabels.empty() &&
                                dataset.nodeLabels.split.empty() && dataset.attributes.empty();
        std::ranges::transform(rows.graphs, rows.ids, rows.ids.begin(), qualifiedId);
    }
    const bool mayReorder = purpose == Purpose::Whatever && dataset.ids.fromEdges;
    std::vector<int> order = rowsById(file, rows.ids, dataset);
    if (mayReorder && !dataset.ids.names.empty()) {
        putNodesInOrderOfRows(order, dataset);
    }
    return order;
}

void takeFeatures(const Location& file, FloatTable features, const std::vector<int>& order, Purpose purpose,
                  Dataset& dataset)
{
    if (const auto lacking = std::ranges::find(order, -1); lacking != order.end()) {
        const std::string first = inQuotes(dataset.ids.text(static_cast<NodeId>(lacking - order.begin())));
        if (purpose != Purpose::Whatever) {
            throw file.error("it has no row for the node " + first);
        }
        dataset.warnings.push_back(std::format("{} has no row for {}, such as {}. Their features are 0.",
                                               file.fileName(), formatCount(std::ranges::count(order, -1), "node"),
                                               first));
    }
    const bool inOrder =
        std::ranges::is_sorted(order) && order.front() == 0 && std::ssize(order) == features.rowCount();
    replaceFeatures(inOrder ? std::move(features) : gathered(features, order), dataset);
}

} // namespace

void addNodeTable(const Location& file, Purpose purpose, const TableChoice& choice, Dataset& dataset)
{
    ItemRows rows = [&] {
        const NodeFinder nodes(dataset);
        const auto isKnown = [&](std::string_view id) { return nodes.find(id).has_value(); };
        return readItemRows(file, {.purpose = purpose, .count = dataset.graph.nodeCount(), .isKnownId = isKnown},
                            choice, dataset);
    }();
    const bool lacksFeatures = rows.features.width == 0 && purpose != Purpose::Labels;
    if (purpose != Purpose::Whatever && (lacksFeatures || (rows.labels.empty() && purpose != Purpose::Features))) {
        throw file.error(lacksFeatures ? "it holds no features" : "it holds no labels");
    }
    if (purpose == Purpose::Labels) {
        mergeRepeatedIds(file, rows, dataset);
    }
    const std::vector<int> order = rowOfEachNode(file, rows, purpose, dataset);
    if (!rows.graphs.empty()) {
        assignGraphs(file, rows.graphs, order, dataset);
    }
    if (rows.features.width > 0) {
        takeFeatures(file, std::move(rows.features), order, purpose, dataset);
    }
    replaceLabels(gathered(rows.labels, order), dataset.nodeLabels);
    if (!rows.times.empty()) {
        std::vector<double> times;
        std::ranges::transform(order, std::back_inserter(times),
                               [&](int row) { return row < 0 ? NAN : rows.times[row].value(); });
        dataset.attributes.push_back(Array::of("node_time", times).packed("node_time"));
        dataset.assumptions.push_back(
            std::format("{}: The nodes' times are kept for --save, and are no feature.", file.fileName()));
    }
}

std::optional<std::vector<std::string>> readNodeColumn(const Location& file, std::string_view name,
                                                       const TableChoice& choice, const Dataset& dataset)
{
    const NodeFinder nodes(dataset);
    const ItemQuestion question{.columns = choice.columns,
                                .count = dataset.graph.nodeCount(),
                                .isKnownId = [&](std::string_view id) { return nodes.find(id).has_value(); }};
    TableFile table(file);
    TableLayout layout = findItemLayout(table, question);
    const auto column = std::ranges::find_if(
        layout.header, [&](std::string_view title) { return lowercase(trimmed(title)) == lowercase(name); });
    if (column == layout.header.end()) {
        return std::nullopt;
    }
    std::ranges::replace_if(
        layout.roles, [](Role role) { return role != Role::Id && role != Role::Graph; }, Role::Skip);
    ItemRows rows = ItemRowReader(table, layout, question).read(column - layout.header.begin());

    // Matching rows to nodes may add to a data set, so it gets one that has only the nodes.
    Dataset bare{.graph = {.offsets = std::vector<EdgeIndex>(dataset.graph.offsets.size())},
                 .ids = dataset.ids,
                 .graphOf = dataset.graphOf,
                 .graphIds = dataset.graphIds};
    bare.ids.fromEdges = false;
    std::vector<std::string> texts;
    for (const int row : rowOfEachNode(file, rows, Purpose::Labels, bare)) {
        texts.push_back(row < 0 ? "" : rows.texts[row]);
    }
    return texts.size() == static_cast<std::size_t>(dataset.graph.nodeCount()) ? std::optional(texts) : std::nullopt;
}

void addGraphTable(const Location& file, const TableChoice& choice, Dataset& dataset)
{
    NameTable graphs;
    for (int graph = 0; graph < dataset.graphs; ++graph) {
        graphs.findOrAdd(dataset.graphIds.empty() ? std::to_string(dataset.ids.first + graph)
                                                  : dataset.graphIds[graph]);
    }
    const auto isKnown = [&](std::string_view id) { return graphs.find(plainId(id)).has_value(); };
    const ItemRows rows =
        readItemRows(file, {.of = TableOf::Graphs, .count = dataset.graphs, .isKnownId = isKnown}, choice, dataset);
    if (rows.ids.empty() && rows.count != dataset.graphs) {
        throw file.error(std::format("it has {}, but there are {}. A column named graph_id can say which is which",
                                     formatCount(rows.count, "row"), formatCount(dataset.graphs, "graph")));
    }
    std::vector<int> order(dataset.graphs, -1);
    std::int64_t unknown = 0;
    for (int row = 0; row < rows.count; ++row) {
        const std::optional<int> graph = rows.ids.empty() ? row : graphs.find(plainId(rows.ids[row]));
        unknown += graph ? 0 : 1;
        if (graph && std::exchange(order[*graph], row) >= 0) {
            throw file.error(std::format("the graph {} is listed twice", inQuotes(rows.ids[row])));
        }
    }
    if (unknown == rows.count) {
        throw file.error(std::format("none of its ids is a graph of the collection, whose first is {}",
                                     inQuotes(graphs.names().front())));
    }
    if (unknown > 0) {
        dataset.warnings.push_back(std::format("{} has {} that no node belongs to. Such a row is not used.",
                                               file.fileName(), formatCount(unknown, "graph")));
    }
    replaceLabels(gathered(rows.labels, order), dataset.graphLabels);
}

} // namespace gnnscope
