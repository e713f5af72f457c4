// PyG's HeteroData keeps a store for each node type and for each edge type, whose key is a tuple of three names. Its
// to_dict(), which an InMemoryDataset saves, has the same keys in one dictionary.
#include "engine/formats/arrays/torch_values.h"
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/typed/typed_readers.h"
#include "engine/graph/typed_graph.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <format>

namespace gnnscope {
namespace {

bool isHeteroData(const Pickled& value)
{
    return stateEntry(&value, "_node_store_dict") != nullptr || value.find("_global_store") != nullptr;
}

class HeteroDataReader {
public:
    HeteroDataReader(const GraphReading& reading, const TorchFile& saved) : m_reading(reading), m_saved(saved) {}

    Dataset read(const Pickled& data)
    {
        for (const Pickled* stores :
             {stateEntry(&data, "_node_store_dict"), stateEntry(&data, "_edge_store_dict"), &data}) {
            if (stores != nullptr && stores->kind == Pickled::Kind::Dictionary) {
                for (std::size_t index = 0; index + 1 < stores->items.size(); index += 2) {
                    addStore(*stores->items[index], *stores->items[index + 1]);
                }
            }
        }
        std::ranges::for_each(m_nodeStores, [this](NodeStore& store) { addNodes(store); });
        std::ranges::for_each(m_edgeStores, [this](EdgeStore& store) { addEdges(store); });
        m_dataset.graph = m_reading.build(m_builder.edges());
        m_builder.moveTypesTo(m_dataset);
        if (!m_unused.empty()) {
            m_dataset.warnings.push_back(std::format("These attributes are not used: {}.", someOf(m_unused)));
        }
        return std::move(m_dataset);
    }

private:
    struct NodeStore {
        std::string name;
        NamedArrays arrays;
        std::int64_t nodesInEdges = 0; ///< the largest id plus one
    };
    struct EdgeStore {
        EdgeType type;
        std::string name;
        NamedArrays arrays;
        Array index;
    };

    NamedArrays arraysOf(const Pickled& store, const std::string& owner) const
    {
        const Pickled* mapping = stateEntry(&store, "_mapping");
        const std::vector<const Pickled*>& items =
            m_saved.pickle().require(mapping != nullptr ? mapping : &store, Pickled::Kind::Dictionary, "a store").items;
        NamedArrays arrays;
        for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
            const std::string& name = items[index]->text;
            const std::string place =
                std::format("{}: {}", m_saved.pickle().name(), inQuotes(joined({owner, name}, ".")));
            if (const std::optional<Array> array = arrayOf(m_saved, *items[index + 1], place)) {
                arrays.add(name, *array);
            } else if (items[index + 1]->kind != Pickled::Kind::None) {
                arrays.unread.push_back(name);
            }
        }
        if (std::ranges::count(arrays.unread, "x") > 0) {
            throw m_reading.file.error(
                std::format("the x of {} is no dense tensor. Save x.to_dense()", inQuotes(owner)));
        }
        return arrays;
    }

    int nodeStoreNamed(const std::string& name)
    {
        const auto [place, isNew] = m_nodeStoreOfName.try_emplace(name, static_cast<int>(m_nodeStores.size()));
        if (isNew) {
            m_nodeStores.push_back({.name = name});
        }
        return place->second;
    }

    void addStore(const Pickled& key, const Pickled& store)
    {
        if (key.kind == Pickled::Kind::Text && key.text == "_global_store") {
            noteUnused("", arraysOf(store, "data"));
            return;
        }
        if (key.kind == Pickled::Kind::Text) {
            m_nodeStores[nodeStoreNamed(key.text)].arrays = arraysOf(store, key.text);
            return;
        }
        const auto nameAt = [&](std::size_t index) {
            return m_saved.pickle().item(key, index, Pickled::Kind::Text, "an edge type's name").text;
        };
        const std::string name = std::format("{}/{}/{}", nameAt(0), nameAt(1), nameAt(2));
        NamedArrays arrays = arraysOf(store, name);
        const std::optional<Array> index = arrays.take("edge_index");
        if (!index || index->shape().size() != 2 || index->rows() != 2) {
            throw m_reading.file.error(
                std::format("the edge type {} needs an edge_index of the shape [2, E]", inQuotes(name)));
        }
        requireRoomFor(m_reading.file, m_edgeCount + index->columns(), m_edgeCount);
        m_edgeCount += index->columns();
        const std::array ends{nodeStoreNamed(nameAt(0)), nodeStoreNamed(nameAt(2))};
        for (int end = 0; end < 2; ++end) {
            std::int64_t& nodes = m_nodeStores[ends.at(end)].nodesInEdges;
            for (EdgeIndex edge = 0; edge < index->columns(); ++edge) {
                nodes = std::max(nodes, index->indexAt(end, edge, mostNodes) + 1);
            }
        }
        m_edgeStores.push_back({{.source = ends[0], .relation = nameAt(1), .target = ends[1]}, name, arrays, *index});
    }

    /// As PyG does, it believes num_nodes first, then the rows of an array, and the edges last.
    NodeId countNodes(NodeStore& store) const
    {
        std::int64_t described = 0;
        for (const char* name : {"train_mask", "y", "node_id", "pos", "x"}) {
            if (const std::optional<Array> array = store.arrays.take(name)) {
                described = array->rows();
                store.arrays.add(name, *array);
            }
        }
        std::int64_t count = described > 0 ? described : store.nodesInEdges;
        if (const std::optional<Array> stated = store.arrays.take("num_nodes")) {
            stated->requireRows(1, "node type");
            count = stated->indexAt(0, 0, INT64_MAX);
        }
        return declaredNodes(m_reading.file, count, m_edgeCount + described);
    }

    void addNodes(NodeStore& store)
    {
        NodeType type{.name = store.name, .count = countNodes(store)};
        if (const std::optional<Array> features = store.arrays.take("x")) {
            features->requireRows(type.count, "node");
            type.features = features->table();
        }
        if (const std::optional<Array> labels = store.arrays.take("y")) {
            labels->requireRows(type.count, "node");
            type.labels = labelsFrom(*labels);
        }
        type.times = takeTimes(store.arrays, type.count, "node");
        Dataset notes;
        type.labels.split = takeSplit(store.arrays, type.count, notes);
        std::ranges::copy(notes.assumptions, std::back_inserter(m_dataset.assumptions));
        noteUnused(store.name + ".", store.arrays);
        m_builder.addNodes(std::move(type));
    }

    void addEdges(EdgeStore& store)
    {
        const EdgeIndex count = store.index.columns();
        const NodeId sources = m_builder.nodeType(store.type.source).count;
        const NodeId targets = m_builder.nodeType(store.type.target).count;
        EdgeList edges;
        for (EdgeIndex edge = 0; edge < count; ++edge) {
            edges.add(static_cast<NodeId>(store.index.indexAt(0, edge, sources)),
                      static_cast<NodeId>(store.index.indexAt(1, edge, targets)));
        }
        if (const std::optional<Array> weights = store.arrays.take("edge_weight");
            weights && !m_reading.choice.unweighted) {
            weights->requireRows(count, "edge");
            if (weights->columns() != 1) {
                throw weights->error("it must have one number for each edge. Name it edge_attr to keep them all");
            }
            edges.weights = weights->table().values;
        }
        if (const std::optional<Array> features = store.arrays.take("edge_attr"); features && features->size() > 0) {
            features->requireRows(count, "edge");
            store.type.features = features->table();
        }
        store.type.times = takeTimes(store.arrays, count, "edge");
        noteUnused(store.name + ".", store.arrays);
        m_builder.addEdges(std::move(store.type), edges);
    }

    /// One node type with one relation becomes a plain graph, which has no place for them.
    std::vector<Time> takeTimes(NamedArrays& arrays, std::int64_t count, std::string_view item) const
    {
        std::vector<Time> times;
        for (const char* name : {"time", "edge_time", "t"}) {
            const bool wanted = times.empty() && (m_nodeStores.size() > 1 || m_edgeStores.size() > 1);
            if (const std::optional<Array> array = wanted ? arrays.take(name) : std::nullopt) {
                array->requireRows(count, item);
                if (array->columns() != 1) {
                    throw array->error(std::format("it must have one number for each {}", item));
                }
                for (std::int64_t row = 0; row < count; ++row) {
                    times.push_back(array->exactAt(row));
                }
            }
        }
        return times;
    }

    void noteUnused(const std::string& prefix, const NamedArrays& arrays)
    {
        for (const std::vector<std::string>& names : {arrays.names(), arrays.unread}) {
            std::ranges::transform(names, std::back_inserter(m_unused),
                                   [&](const std::string& name) { return prefix + name; });
        }
    }

    const GraphReading& m_reading;
    const TorchFile& m_saved;
    std::vector<NodeStore> m_nodeStores;
    std::map<std::string, int> m_nodeStoreOfName;
    std::vector<EdgeStore> m_edgeStores;
    EdgeIndex m_edgeCount = 0;
    std::vector<std::string> m_unused;
    TypedGraphBuilder m_builder;
    Dataset m_dataset{.format = "PyG"};
};

} // namespace

const Pickled* findHeteroData(const TorchFile& saved)
{
    const Pickled& root = saved.pickle().root();
    // An InMemoryDataset of one graph saves None in place of its slices.
    const bool wrapsOne = root.kind == Pickled::Kind::List && !root.items.empty() &&
                          (root.items.size() == 1 || root.items[1]->kind == Pickled::Kind::None);
    const Pickled* data = wrapsOne ? root.items.front() : &root;
    return isHeteroData(*data) ? data : nullptr;
}

Dataset readHeteroData(const GraphReading& reading, const TorchFile& saved, const Pickled& data)
{
    return HeteroDataReader(reading, saved).read(data);
}

} // namespace gnnscope
