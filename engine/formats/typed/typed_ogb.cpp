// OGB's typed layout has a folder for each type: raw/relations/SOURCE___RELATION___TARGET, raw/node-feat/TYPE,
// raw/node-label/TYPE and split/NAME/TYPE. Ids count from 0 within each node type.
#include "engine/formats/tables/labels.h"
#include "engine/formats/text/columns.h"
#include "engine/formats/typed/typed_readers.h"
#include "engine/graph/typed_graph.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>
#include <set>

namespace gnnscope {
namespace {

class TypedOgbReader {
public:
    TypedOgbReader(GraphReading& reading, const Location& typeList)
        : m_reading(reading),
          m_typeList(typeList),
          m_folder(std::filesystem::path(typeList.text()).parent_path().filename())
    {
        // Of several splits, the first is found first.
        for (const std::string& folder : {m_folder, std::string("split")}) {
            for (const Location& file : filesInUncle(typeList, folder)) {
                m_files.try_emplace({std::filesystem::path(file.text()).parent_path().filename(), file.plainName()},
                                    file);
            }
        }
        reading.used.push_back(typeList);
        // An archive may have no folder around its files.
        for (const Location& file : siblingsOf(typeList)) {
            m_files.try_emplace({m_folder, file.plainName()}, file);
        }
    }

    Dataset read()
    {
        for (const auto& [name, count] : nodeCounts()) {
            addNodes(name, count);
        }
        // OGB's loader numbers the types in the order of their names.
        const std::set<std::array<std::string, 3>> triplets = edgeTypes();
        double done = 0;
        for (const auto& [source, relation, target] : triplets) {
            m_reading.listener.onProgress("Reading the graph", done++ / static_cast<double>(triplets.size()));
            addEdges(source, relation, target);
        }
        declaredNodes(m_typeList, m_builder.edges().nodes, m_builder.edges().count());
        Dataset dataset{.format = "OGB",
                        .graph = m_reading.build(m_builder.edges()),
                        .assumptions = {"Edges are directed, as they are stored."}};
        m_builder.moveTypesTo(dataset);
        return dataset;
    }

private:
    const Location* optionalFile(const std::string& folder, const std::string& name)
    {
        const auto found = m_files.find({folder, name});
        if (found == m_files.end()) {
            return nullptr;
        }
        m_reading.used.push_back(found->second);
        return &found->second;
    }

    const Location& file(const std::string& folder, const std::string& name)
    {
        if (const Location* found = optionalFile(folder, name)) {
            return *found;
        }
        throw m_typeList.error(std::format("typed OGB data needs a file named {} in the folder {}", name, folder));
    }

    std::map<std::string, NodeId> nodeCounts()
    {
        TextTable table(file(m_folder, "num-node-dict.csv"));
        const Fields* header = table.next();
        const Cells names = header != nullptr ? Cells(header->begin(), header->end()) : Cells();
        const Fields* row = table.next();
        if (row == nullptr) {
            throw table.error("it needs a row with the names of the node types, and one with their sizes");
        }
        table.requireFields(*row, names.size(), "a size for each node type");
        std::map<std::string, NodeId> counts;
        for (std::size_t column = 0; column < names.size(); ++column) {
            counts[names[column]] =
                static_cast<NodeId>(table.wholeNumberIn((*row)[column], 0, mostNodes, "number of nodes"));
        }
        if (table.next() != nullptr) {
            refuseHeterogeneous(table.lines().file(), "it is a collection of several typed graphs");
        }
        return counts;
    }

    std::set<std::array<std::string, 3>> edgeTypes() const
    {
        std::set<std::array<std::string, 3>> triplets;
        TextTable table(m_typeList);
        while (const Fields* row = table.next()) {
            table.requireFields(*row, 3, "a source type, a relation and a target type");
            triplets.insert({std::string((*row)[0]), std::string((*row)[1]), std::string((*row)[2])});
        }
        return triplets;
    }

    void addNodes(const std::string& name, NodeId count)
    {
        NodeType type{.name = name, .count = count};
        if (const Location* features = optionalFile(name, "node-feat.csv")) {
            type.features = readNumbers(*features, count, "node");
        }
        if (const Location* labels = optionalFile(name, "node-label.csv")) {
            type.labels = labelsFrom(readNumbers(*labels, count, "node", Missing::Allowed));
        }
        for (const auto& [part, partFile] :
             {std::pair(Part::Training, "train.csv"), std::pair(Part::Validation, "valid.csv"),
              std::pair(Part::Test, "test.csv")}) {
            if (const Location* list = optionalFile(name, partFile)) {
                type.labels.split.resize(count);
                for (const std::int64_t node : readWholeNumbers(*list, 1, 0, count - 1, "index")) {
                    type.labels.split[node] = part;
                }
            }
        }
        m_builder.addNodes(std::move(type));
    }

    int nodeTypeNamed(const std::string& name) const
    {
        if (const std::optional<int> type = m_builder.findNodes(name)) {
            return *type;
        }
        throw m_typeList.error(std::format("the node type {} is not in num-node-dict.csv", inQuotes(name)));
    }

    void addEdges(const std::string& source, const std::string& relation, const std::string& target)
    {
        EdgeType type{.source = nodeTypeNamed(source), .relation = relation, .target = nodeTypeNamed(target)};
        const NodeId sources = m_builder.nodeType(type.source).count;
        const NodeId targets = m_builder.nodeType(type.target).count;
        const std::string folder = std::format("{}___{}___{}", source, relation, target);
        const std::vector<std::int64_t> declared =
            readWholeNumbers(file(folder, "num-edge-list.csv"), 1, 0, mostEdges, "number of edges");
        TextTable table(file(folder, "edge.csv"));
        EdgeList edges;
        while (const Fields* row = table.next()) {
            table.requireFields(*row, 2, "two nodes");
            edges.add(static_cast<NodeId>(table.wholeNumberIn(row->front(), 0, sources - 1, "node")),
                      static_cast<NodeId>(table.wholeNumberIn(row->back(), 0, targets - 1, "node")));
            const EdgeIndex all = m_builder.edges().count() + edges.count();
            requireRoomFor(m_reading.file, all, all - 1);
        }
        if (declared != std::vector{edges.count()}) {
            throw table.error(std::format("it has {}, which is not what num-edge-list.csv declares",
                                          formatCount(edges.count(), "edge")));
        }
        if (const Location* features = optionalFile(folder, "edge-feat.csv")) {
            type.features = readNumbers(*features, edges.count(), "edge");
        }
        m_builder.addEdges(std::move(type), edges);
    }

    GraphReading& m_reading;
    const Location& m_typeList;
    std::string m_folder;                                            ///< usually "raw"
    std::map<std::pair<std::string, std::string>, Location> m_files; ///< by the name of their folder, and their own
    TypedGraphBuilder m_builder;
};

} // namespace

Dataset readTypedOgb(GraphReading& reading, const Location& typeList)
{
    return TypedOgbReader(reading, typeList).read();
}

} // namespace gnnscope
