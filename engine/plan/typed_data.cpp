#include "engine/plan/typed_data.h"

#include "engine/ir/model.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <format>
#include <numeric>
#include <set>
#include <span>

namespace gnnscope {
namespace {

const FloatTable& featuresOf(const Dataset& typed, const NodeType& type)
{
    return typed.types.ofNodes.size() == 1 ? typed.features : type.features;
}

void joinFeatures(const Dataset& typed, Featureless featureless, const Workload& workload, Dataset& flat,
                  std::vector<std::string>& notes)
{
    const int usualWidth = workload.graph.features > 0 ? workload.graph.features : embeddingWidth;
    std::vector<std::string> lacking;
    int width = 0;
    for (const NodeType& type : typed.types.ofNodes) {
        const int own = featuresOf(typed, type).width;
        flat.types.ofNodes.push_back({.name = type.name,
                                      .first = type.first,
                                      .count = type.count,
                                      .features = {.width = own > 0 ? own : usualWidth},
                                      .learned = own == 0 && featureless == Featureless::Learned});
        flat.types.ofEachNode.insert(flat.types.ofEachNode.end(), type.count,
                                     static_cast<int>(flat.types.ofNodes.size()) - 1);
        width = std::max(width, flat.types.ofNodes.back().features.width);
        if (own == 0) {
            lacking.push_back(inQuotes(type.name));
        }
    }
    if (!lacking.empty()) {
        notes.push_back(std::format("Nodes of type {} have no features, so each gets {}.", joined(lacking, " or "),
                                    featureless == Featureless::Learned
                                        ? std::format("a learned embedding of width {}", usualWidth)
                                        : std::format("{} seeded random ones", usualWidth)));
    }
    flat.features = {.width = std::ranges::all_of(flat.types.ofNodes, &NodeType::learned) ? 0 : width};
    if (flat.featuresOnDisk) {
        return;
    }
    const std::size_t numbers = flat.types.ofEachNode.size() * flat.features.width;
    requireMemory(typed.title + ": the features, padded to the widest node type's",
                  static_cast<double>(numbers * sizeof(float)));
    flat.features.values.resize(numbers);
    Random random(workload.seed, "features");
    for (const NodeType& type : typed.types.ofNodes) {
        const FloatTable& own = featuresOf(typed, type);
        for (std::int64_t node = 0; node < type.count; ++node) {
            float* row = flat.features.values.data() + ((type.first + node) * flat.features.width);
            if (own.width > 0) {
                std::ranges::copy(own.row(node), row);
            } else if (featureless == Featureless::Seeded) {
                std::generate_n(row, usualWidth, [&] { return random.within(1); });
            }
        }
    }
}

void joinEdgeTables(const Dataset& typed, Dataset& flat)
{
    const std::vector<EdgeType>& types = typed.types.ofEdges;
    int width = 0;
    bool hasTimes = false;
    for (const EdgeType& type : types) {
        flat.types.ofEdges.push_back({type.source, type.relation, type.target});
        width = std::max(width, type.features.width);
        hasTimes = hasTimes || !type.times.empty();
    }
    const std::vector<int>& ofRows = typed.types.ofRows;
    if (width > 0) {
        requireMemory(typed.title + ": the edges' features",
                      static_cast<double>(ofRows.size() * width * sizeof(float)));
        flat.edgeFeatures = {.width = width, .values = std::vector<float>(ofRows.size() * width)};
    }
    std::vector<std::int64_t> next(types.size());
    for (std::size_t row = 0; (width > 0 || hasTimes) && row < ofRows.size(); ++row) {
        const EdgeType& type = types[ofRows[row]];
        const std::int64_t own = next[ofRows[row]]++;
        std::ranges::copy(type.features.row(own), flat.edgeFeatures.values.data() + (row * width));
        if (hasTimes) {
            flat.types.rowTimes.push_back(type.times.empty() ? beforeAllTimes : type.times[own]);
        }
    }
}

void joinNodeTimes(const Dataset& typed, Dataset& flat)
{
    for (const NodeType& type : typed.types.ofNodes) {
        if (!type.times.empty()) {
            flat.types.nodeTimes.resize(typed.graph.nodeCount(), beforeAllTimes);
            std::ranges::copy(type.times, flat.types.nodeTimes.begin() + type.first);
        }
    }
}

template <class Item>
void repeatAll(std::vector<Item>& items)
{
    const std::size_t count = items.size();
    items.resize(2 * count);
    std::copy_n(items.data(), count, items.data() + count);
}

/// A name that PyTorch takes for a submodule, and that no other type has.
std::string claimKey(std::string name, std::set<std::string>& taken, std::string_view before = "",
                     std::string_view after = "")
{
    constexpr std::string_view membersOfModules =
        "add_module apply bfloat16 buffers children clear compile cpu cuda double eval float forward half items keys "
        "modules parameters pop state_dict to train training type update values";
    std::ranges::replace_if(name, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, '_');
    name += name.empty() || (before.empty() && isOneOf(name, membersOfModules)) ? "_" : "";
    std::string key = std::format("{}{}{}", before, name, after);
    for (std::size_t number = taken.size(); !taken.insert(key).second; ++number) {
        key = std::format("{}{}_{}{}", before, name, number, after);
    }
    return key;
}

} // namespace

Dataset flattened(const Dataset& typed, Featureless featureless, const Workload& workload,
                  std::vector<std::string>& notes)
{
    Dataset flat{.title = typed.title,
                 .format = typed.format,
                 .graph = typed.graph,
                 .types = {.ofRows = typed.types.ofRows},
                 .ids = typed.ids,
                 .nodeLabels = typed.nodeLabels,
                 .edgeFeatures = typed.edgeFeatures,
                 .edgeLabels = typed.edgeLabels,
                 .events = typed.events,
                 .attributes = typed.attributes,
                 .parts = typed.parts,
                 .featuresOnDisk = typed.featuresOnDisk,
                 .graphs = typed.graphs,
                 .graphOf = typed.graphOf,
                 .graphLabels = typed.graphLabels};
    joinFeatures(typed, featureless, workload, flat, notes);
    joinEdgeTables(typed, flat);
    joinNodeTimes(typed, flat);
    return flat;
}

void labelNodeType(const Dataset& typed, int type, const Workload& workload, Dataset& flat,
                   std::vector<std::string>& notes)
{
    constexpr int usualClasses = 16;
    const NodeType& labelled = typed.types.ofNodes[type];
    Labels own = typed.types.ofNodes.size() == 1 ? typed.nodeLabels : labelled.labels;
    if (own.empty()) {
        own.classes = workload.graph.classes > 0 ? workload.graph.classes : usualClasses;
        own.seeded = true;
        own.values.resize(labelled.count);
        Random random(workload.seed, "labels");
        std::ranges::generate(own.values, [&] { return random.below(own.classes); });
        notes.push_back(std::format("Nodes of type {} have no classes, so each gets one of {} seeded random ones.",
                                    inQuotes(labelled.name), own.classes));
    }
    const auto amongAll = [&]<class Item>(std::vector<Item>& items, Item absent, std::size_t width = 1) {
        if (!items.empty()) {
            items.insert(items.begin(), labelled.first * width, absent);
            items.resize(flat.graph.nodeCount() * width, absent);
        }
    };
    amongAll(own.values, noLabel);
    amongAll(own.targets.values, NAN, own.targets.width);
    amongAll(own.split, Part::None);
    flat.nodeLabels = std::move(own);
}

void addInverseRelations(Dataset& flat)
{
    Types& types = flat.types;
    const auto relations = static_cast<int>(types.ofEdges.size());
    const auto rows = static_cast<EdgeRow>(types.ofRows.size());
    if (rows > mostEdges / 2) {
        throw InputError(
            std::format("with inverse relations, the graph would have more than {} edges", formatCount(mostEdges)));
    }
    EdgeList edges = edgesOf(flat.graph);
    for (EdgeIndex edge = 0; edge < flat.graph.edgeCount(); ++edge) {
        edges.add(edges.targets[edge], edges.sources[edge]);
        edges.rows.push_back(rows + edges.rows[edge]);
    }
    repeatAll(edges.weights);
    flat.graph = buildGraph(edges);
    repeatAll(types.ofRows);
    std::ranges::for_each(std::span(types.ofRows).subspan(rows), [&](int& relation) { relation += relations; });
    for (int relation = 0; relation < relations; ++relation) {
        const EdgeType forward = types.ofEdges[relation];
        types.ofEdges.push_back({forward.target, "rev_" + forward.relation, forward.source});
    }
    types.rowTimes = flat.edgeTimes();
    repeatAll(types.rowTimes);
    repeatAll(flat.edgeFeatures.values);
    // These have no rows for the new edges, and nothing reads them from here on.
    flat.events = {};
    flat.edgeLabels = {};
    std::erase_if(flat.attributes, [](const Attribute& attribute) { return attribute.ofEdges; });
}

void addOnlyType(Dataset& plain)
{
    Graph& graph = plain.graph;
    if (graph.rows.empty()) {
        graph.rows.resize(graph.edgeCount());
        std::iota(graph.rows.begin(), graph.rows.end(), 0);
    }
    plain.types = {.ofNodes = {{.name = "node", .count = graph.nodeCount()}},
                   .ofEdges = {{.relation = "to"}},
                   .ofRows = std::vector<int>(graph.rows.empty() ? 0 : std::ranges::max(graph.rows) + 1),
                   .ofEachNode = std::vector<int>(graph.nodeCount())};
}

Schema schemaOf(const Dataset& flat)
{
    Schema schema;
    std::set<std::string> taken;
    for (const NodeType& type : flat.types.ofNodes) {
        schema.nodeTypes.push_back(
            {type.name, claimKey(type.name, taken), type.count, type.features.width, type.learned});
    }
    for (const EdgeType& type : flat.types.ofEdges) {
        const std::string key = claimKey(type.relation, taken, schema.nodeTypes[type.source].key + "__",
                                         "__" + schema.nodeTypes[type.target].key);
        schema.relations.push_back({nameOf(type, flat.types), key, type.source, type.target});
    }
    return schema;
}

std::string nameOf(const EdgeType& type, const Types& types)
{
    return std::format("{}/{}/{}", types.ofNodes[type.source].name, type.relation, types.ofNodes[type.target].name);
}

std::vector<int> edgeTypesNamed(const Types& types, std::string_view name)
{
    std::vector<int> found;
    for (int index = 0; index < std::ssize(types.ofEdges); ++index) {
        if (types.ofEdges[index].relation == name || nameOf(types.ofEdges[index], types) == name) {
            found.push_back(index);
        }
    }
    return found;
}

std::vector<std::string> edgeTypeNames(const Types& types)
{
    std::vector<std::string> names;
    std::ranges::transform(types.ofEdges, std::back_inserter(names),
                           [&](const EdgeType& type) { return nameOf(type, types); });
    return names;
}

} // namespace gnnscope
