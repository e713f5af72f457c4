// DGL's CSV folders have a table for each node type and for each edge type, which meta.yaml lists. Each is read by the
// rules of any table.
#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/edge_rows.h"
#include "engine/formats/tables/item_table.h"
#include "engine/formats/tables/node_rows.h"
#include "engine/formats/typed/typed_readers.h"
#include "engine/graph/typed_graph.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class TypedDglReader {
public:
    TypedDglReader(GraphReading& reading, const DglMeta& meta)
        : m_reading(reading), m_meta(meta), m_files(siblingsOf(meta.file))
    {
        reading.used.push_back(meta.file);
    }

    Dataset read()
    {
        if (!m_meta.graphs.empty()) {
            refuseHeterogeneous(m_meta.file, "it is a collection of several typed graphs");
        }
        std::ranges::for_each(m_meta.nodes, [this](const DglTable& table) { addNodes(table); });
        std::ranges::for_each(m_meta.edges, [this](const DglTable& table) { addEdges(table); });
        m_dataset.graph = m_reading.build(m_builder.edges());
        m_builder.moveTypesTo(m_dataset);
        return std::move(m_dataset);
    }

private:
    const Location& fileOf(const DglTable& table)
    {
        const Location* file = findFile(m_files, table.fileName());
        if (file == nullptr) {
            throw m_meta.file.error("it names a file that is not beside it: " + inQuotes(table.fileName()));
        }
        m_reading.used.push_back(*file);
        return *file;
    }

    /// The header's row among the table's first ones, and the column in it.
    static std::pair<std::size_t, std::size_t> findColumn(const TextTable& table, const std::string& name)
    {
        const std::vector<Cells>& rows = table.sample();
        for (std::size_t row = 0; row < rows.size(); ++row) {
            if (const auto cell = std::ranges::find(rows[row], columnKey(name), columnKey); cell != rows[row].end()) {
                return {row, cell - rows[row].begin()};
            }
        }
        throw table.lines().file().error("it has no column " + inQuotes(name));
    }

    /// In ascending order if they are numbers, and else in the table's.
    static NodeIds idsIn(const Location& file, const std::string& field)
    {
        TextTable table(file);
        const auto [headerRow, column] = findColumn(table, field);
        for (std::size_t row = 0; row <= headerRow; ++row) {
            table.next();
        }
        const bool areNumbers = columnKind(std::span(table.sample()).subspan(headerRow), column) == CellKind::Whole;
        NodeIds ids;
        NameTable seen;
        while (const Fields* row = table.next()) {
            const std::string_view id = cellAt(*row, column);
            if (const int before = seen.count(); seen.findOrAdd(id) < before) {
                throw table.error(std::format("the node {} is listed twice", inQuotes(id)));
            }
            if (areNumbers) {
                ids.numbers.push_back(table.wholeNumberIn(id, 0, INT64_MAX, "node id"));
            } else {
                ids.names.emplace_back(id);
            }
        }
        std::ranges::sort(ids.numbers);
        return ids;
    }

    void addNodes(const DglTable& table)
    {
        const Location& file = fileOf(table);
        Dataset& nodes = m_nodesOfType.emplace_back();
        nodes.ids = idsIn(file, table.value("node_id_field", "node_id"));
        const NodeId count =
            declaredNodes(file, std::ssize(nodes.ids.numbers) + std::ssize(nodes.ids.names), mostEdges);
        nodes.graph = buildGraph({.nodes = count});
        const bool holdsOnlyIds = TextTable(file).sample().back().size() == 1;
        if (count > 0 && !holdsOnlyIds) {
            addNodeTable(file, Purpose::Whatever, {}, nodes);
        }
        std::ranges::copy(nodes.warnings, std::back_inserter(m_dataset.warnings));
        std::ranges::copy(nodes.assumptions, std::back_inserter(m_dataset.assumptions));
        m_builder.addNodes({.name = table.value("ntype", "_V"),
                            .count = count,
                            .ids = nodes.ids,
                            .features = std::move(nodes.features),
                            .labels = std::move(nodes.nodeLabels)});
    }

    int nodeTypeNamed(const std::string& name) const
    {
        if (const std::optional<int> type = m_builder.findNodes(name)) {
            return *type;
        }
        throw m_meta.file.error(std::format("the node type {} has no table under node_data", inQuotes(name)));
    }

    /// The table of edges numbers the ids that it has itself, from `first` on. Here they become the type's nodes.
    void renumber(std::vector<NodeId>& ends, const NodeIds& ids, NodeId first, int type, const Location& file) const
    {
        const NodeFinder finder(m_nodesOfType[type]);
        std::vector<NodeId> nodeOf(ids.numbers.size() + ids.names.size());
        for (NodeId own = 0; own < std::ssize(nodeOf); ++own) {
            const std::optional<NodeId> node = finder.find(ids.text(own));
            if (!node) {
                throw file.error(std::format("the id {} is not in the table of the node type {}",
                                             inQuotes(ids.text(own)), inQuotes(m_builder.nodeType(type).name)));
            }
            nodeOf[own] = *node;
        }
        std::ranges::transform(ends, ends.begin(), [&](NodeId end) { return nodeOf[end - first]; });
    }

    void addEdges(const DglTable& entry)
    {
        const std::vector<std::string> names =
            entry.values.contains("etype") ? entry.values.at("etype") : std::vector<std::string>{"_V", "_E", "_V"};
        if (names.size() != 3) {
            throw m_meta.file.error("an etype needs three names: a source type, a relation and a target type");
        }
        EdgeType type{.source = nodeTypeNamed(names[0]), .relation = names[1], .target = nodeTypeNamed(names[2])};
        const Location& file = fileOf(entry);
        TableFile table(file);
        const auto [headerRow, sourceColumn] = findColumn(table.text(), entry.value("src_id_field", "src_id"));
        const std::size_t targetColumn = findColumn(table.text(), entry.value("dst_id_field", "dst_id")).second;
        if (headerRow + 1 == table.text().sample().size()) {
            m_builder.addEdges(std::move(type), {});
            return;
        }
        const GraphChoice choice{.unweighted = m_reading.choice.unweighted,
                                 .headerRows = static_cast<int>(headerRow) + 1};
        EdgeLayout layout = findLayout(table, choice, {}, false);
        std::ranges::replace_if(layout.roles, [](Role role) { return role <= Role::Item; }, Role::Skip);
        layout.roles.at(sourceColumn) = Role::Source;
        layout.roles.at(targetColumn) = Role::Item;
        layout.namedSources = !m_nodesOfType[type.source].ids.names.empty();
        layout.namedTargets = !m_nodesOfType[type.target].ids.names.empty();
        EdgeRows rows = readEdgeRows(
            table, layout,
            {.file = file, .choice = choice, .listener = m_reading.listener, .threads = m_reading.threads});
        if (rows.graphIds.size() > 1) {
            refuseHeterogeneous(file, "it is a collection of several typed graphs");
        }
        if (!rows.times.empty()) {
            layout.warnings.emplace_back("The times are not used.");
        }
        for (const std::string& warning : layout.warnings) {
            m_dataset.warnings.push_back(std::format("{}: {}", file.fileName(), warning));
        }
        renumber(rows.edges.sources, rows.ids, 0, type.source, file);
        renumber(rows.edges.targets, rows.itemIds, static_cast<NodeId>(rows.ids.numbers.size() + rows.ids.names.size()),
                 type.target, file);
        type.features = std::move(rows.features);
        type.labels = std::move(rows.labels);
        m_builder.addEdges(std::move(type), rows.edges);
    }

    GraphReading& m_reading;
    const DglMeta& m_meta;
    std::vector<Location> m_files;
    std::vector<Dataset> m_nodesOfType; ///< without edges, as a table of nodes is read into one
    TypedGraphBuilder m_builder;
    Dataset m_dataset{.format = "DGL"};
};

} // namespace

Dataset readTypedDgl(GraphReading& reading, const DglMeta& meta)
{
    return TypedDglReader(reading, meta).read();
}

} // namespace gnnscope
