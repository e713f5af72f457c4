// What torch.save writes of PyG's objects. A Data keeps its attributes in `_store._mapping`, or before PyG 2 in itself.
// An InMemoryDataset saves a tuple of its graphs' attributes end to end and the slices that part them.
#include "engine/formats/arrays/torch_values.h"
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/typed/typed_readers.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

namespace gnnscope {
namespace {

using PickledKind = Pickled::Kind;
using Members = std::map<std::string, Array>;

/// Of one graph, whether or not it has features.
std::int64_t countNodes(const Members& graph)
{
    if (const auto stated = graph.find("num_nodes"); stated != graph.end() && stated->second.size() == 1) {
        return stated->second.indexAt(0, 0, mostNodes);
    }
    for (const char* name : {"x", "pos", "z"}) {
        if (graph.contains(name)) {
            return graph.at(name).rows();
        }
    }
    const Array& index = graph.at("edge_index");
    std::int64_t nodes = 0;
    for (std::int64_t place = 0; place < index.size(); ++place) {
        nodes = std::max(nodes, index.indexAt(place / index.columns(), place % index.columns(), mostNodes) + 1);
    }
    return nodes;
}

std::vector<std::int64_t> lengthsOf(const Array& slices)
{
    std::vector<std::int64_t> lengths;
    for (std::int64_t graph = 1; graph < slices.size(); ++graph) {
        lengths.push_back(slices.indexAt(graph, 0, mostEdges) - slices.indexAt(graph - 1, 0, mostEdges));
    }
    return lengths;
}

class PygReader {
public:
    explicit PygReader(const GraphReading& reading) : m_reading(reading) {}

    void add(const TorchFile& saved)
    {
        const Pickled& root = saved.pickle().root();
        if (const std::optional<Array> alone =
                root.kind == PickledKind::Object ? arrayOf(saved, root, saved.pickle().name()) : std::nullopt) {
            m_graphs.push_back({{"edge_index", *alone}});
        } else if (root.kind != PickledKind::List) {
            m_graphs.push_back(membersOf(saved, root));
        } else if (isCollated(saved, root)) {
            addCollated(saved, *root.items[0], *root.items[1]);
        } else {
            std::ranges::for_each(root.items,
                                  [&](const Pickled* item) { m_graphs.push_back(membersOf(saved, *item)); });
        }
    }

    NamedArrays arrays()
    {
        if (m_graphs.empty()) {
            throw m_reading.file.error("it holds an empty list");
        }
        NamedArrays arrays;
        for (const auto& [name, array] : m_graphs.size() == 1 ? std::move(m_graphs.front()) : collated()) {
            arrays.add(name, array);
        }
        m_graphs.clear();
        arrays.unread.insert(arrays.unread.end(), m_unread.begin(), m_unread.end());
        return arrays;
    }

private:
    const Pickled& attributesOf(const Pickled& value) const
    {
        if (stateEntry(&value, "_node_store_dict") != nullptr || value.find("_global_store") != nullptr) {
            refuseHeterogeneous(m_reading.file, "it is a collection of several typed graphs");
        }
        const Pickled* mapping = stateEntry(stateEntry(&value, "_store"), "_mapping");
        for (const Pickled* found :
             {mapping, &value, stateEntry(&value, "edge_index") != nullptr ? value.state : nullptr}) {
            if (found != nullptr && found->kind == PickledKind::Dictionary) {
                return *found;
            }
        }
        throw m_reading.file.error(std::format(
            "it holds {}, where a graph is needed. Save a Data, a list of them, or a dict of tensors with edge_index",
            value.isOfUnknownClass() ? "a " + inQuotes(value.text) : "something without names"));
    }

    Members membersOf(const TorchFile& saved, const Pickled& value)
    {
        const std::vector<const Pickled*>& items = attributesOf(value).items;
        Members members;
        for (std::size_t index = 0; index < items.size(); index += 2) {
            const std::string name = replaced(items[index]->text, "__num_nodes__", "num_nodes");
            if (items[index]->kind != PickledKind::Text || items[index + 1]->kind == PickledKind::None) {
                continue;
            }
            if (const std::optional<Array> array =
                    arrayOf(saved, *items[index + 1], std::format("{}: {}", saved.pickle().name(), inQuotes(name)))) {
                members.emplace(name, *array);
            } else {
                m_unread.insert(name);
            }
        }
        if (!members.contains("x") && m_unread.contains("x")) {
            throw m_reading.file.error("its x is no dense tensor. Save x.to_dense()");
        }
        return members;
    }

    static bool isCollated(const TorchFile& saved, const Pickled& list)
    {
        if (list.items.size() < 2 || list.items.size() > 3) {
            return false;
        }
        const Pickled* slices = list.items[1]->find("edge_index");
        return list.items[1]->kind == PickledKind::None ||
               (slices != nullptr && saved.tensor(*slices, saved.pickle().name()).shape().size() == 1);
    }

    void addCollated(const TorchFile& saved, const Pickled& data, const Pickled& slices)
    {
        Members& all = m_graphs.emplace_back(membersOf(saved, data));
        const Pickled* ofStore = stateEntry(stateEntry(&data, "_store"), "_num_nodes");
        std::optional<Array> nodeCounts =
            ofStore != nullptr ? arrayOf(saved, *ofStore, saved.pickle().name()) : std::nullopt;
        for (const char* name : {"num_nodes", "_num_nodes"}) {
            const auto entry = slices.kind != PickledKind::None ? all.extract(name) : Members::node_type();
            nodeCounts = entry && (!nodeCounts || entry.mapped().rows() > 1) ? entry.mapped() : nodeCounts;
        }
        if (slices.kind == PickledKind::None) {
            return;
        }
        const auto lengths = [&](const Pickled& tensor) {
            return Array::of(saved.pickle().name(), lengthsOf(saved.tensor(tensor, saved.pickle().name())));
        };
        for (const char* name : {"z", "pos", "x"}) {
            nodeCounts = slices.find(name) != nullptr ? lengths(*slices.find(name)) : nodeCounts;
        }
        if (!nodeCounts) {
            throw m_reading.file.error(
                "its graphs have neither x nor num_nodes, so nothing says how many nodes each has");
        }
        all.emplace("num_nodes_list", *nodeCounts);
        all.emplace("num_edges_list", lengths(*slices.find("edge_index")));
    }

    /// End to end, as PyG would put them.
    Members collated()
    {
        std::map<std::string, std::vector<Array>> parts;
        std::vector<std::int64_t> nodeCounts;
        std::vector<std::int64_t> edgeCounts;
        for (const Members& graph : m_graphs) {
            if (!graph.contains("edge_index") || graph.contains("batch") || graph.contains("num_nodes_list")) {
                throw m_reading.file.error(
                    std::format("graph {} has no edge_index, or is a collection itself", nodeCounts.size()));
            }
            nodeCounts.push_back(countNodes(graph));
            edgeCounts.push_back(graph.at("edge_index").size() / 2);
            for (const auto& [name, array] : graph) {
                parts[name].push_back(name.ends_with("_index") && array.shape().size() == 2 ? array.transposed()
                                                                                            : array);
            }
        }
        parts.erase("num_nodes");
        Members all{{"num_nodes_list", Array::of(m_reading.file.text(), nodeCounts)},
                    {"num_edges_list", Array::of(m_reading.file.text(), edgeCounts)}};
        for (const auto& [name, arrays] : parts) {
            if (arrays.size() != m_graphs.size()) {
                m_unread.insert(name + ", which only some graphs have");
                continue;
            }
            const Array whole = Array::stacked(std::format("{}: {}", m_reading.file.text(), inQuotes(name)), arrays);
            all.emplace(name, name.ends_with("_index") && whole.shape().size() == 2 ? whole.transposed() : whole);
        }
        return all;
    }

    const GraphReading& m_reading;
    std::vector<Members> m_graphs;
    std::set<std::string> m_unread;
};

} // namespace

Dataset readPyg(GraphReading& reading)
{
    PygReader reader(reading);
    std::map<std::string, Location> byName;
    std::ranges::for_each(reading.nearby, [&](const Location& file) { byName.emplace(file.plainName(), file); });
    const bool isSeries = reading.file.plainName() == "data_0.pt" && !reading.inFolder.empty();
    {
        const TorchFile saved(reading.file);
        if (const Pickled* typed = findHeteroData(saved);
            typed != nullptr && !(isSeries && byName.contains("data_1.pt"))) {
            return readHeteroData(reading, saved, *typed);
        }
        reader.add(saved);
    }
    for (int number = 1; isSeries && byName.contains(std::format("data_{}.pt", number)); ++number) {
        reader.add(TorchFile(reading.used.emplace_back(byName.at(std::format("data_{}.pt", number)))));
    }
    return graphFromArrays(reading, reader.arrays(), "PyG", ArrayTypes::Meant);
}

} // namespace gnnscope
