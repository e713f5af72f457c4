#pragma once

#include "engine/graph/graph.h"

#include <algorithm>
#include <array>
#include <compare>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

inline constexpr int widestRow = 1 << 20;
inline constexpr int noLabel = -1;

struct FloatTable {
    int width = 0;
    std::vector<float> values; ///< row by row
    int oneHotWidth = 0;       ///< the last columns, which encode a kind and do not count as the data's own features

    std::int64_t rowCount() const { return width == 0 ? 0 : std::ssize(values) / width; }
    std::span<const float> row(std::int64_t index) const { return std::span(values).subspan(index * width, width); }
};

enum class Part : std::uint8_t { None, Training, Validation, Test };

/// What is to be predicted of each node, graph or edge. Each vector has an entry for every one of those, or is empty.
struct Labels {
    int classes = 0;
    std::vector<int> values; ///< a class, or noLabel
    FloatTable targets;      ///< numbers in place of classes; NaN where one is unknown
    std::vector<Part> split;
    bool seeded = false; ///< invented, so accuracy on them means nothing

    bool empty() const { return classes == 0 && targets.width == 0; }
};

/// Exact for whole numbers of 64 bits, and finer than a nanosecond beside Unix seconds. The parts never differ in sign.
struct Time {
    std::int64_t whole = 0;
    double fraction = 0;

    double value() const { return static_cast<double>(whole) + fraction; }
    /// Subtracts first and rounds afterwards.
    double since(const Time& earlier) const;
    std::string text() const;

    auto operator<=>(const Time&) const = default;
};

/// Of a node or an edge that has no time, beside others that have.
inline constexpr Time beforeAllTimes{INT64_MIN};

/// In the order of time, and of the file where times are equal. Event i has row i of the edges' tables.
struct Events {
    std::vector<NodeId> sources;
    std::vector<NodeId> targets;
    std::vector<Time> times;
};

/// What the file calls each node: a name, or a number, or else `first` plus its row.
struct NodeIds {
    std::uint64_t first = 0;
    std::vector<std::uint64_t> numbers; ///< ascending
    std::vector<std::string> names;
    bool fromEdges = false; ///< the file has no node table, so a node without edges is not in it
    bool qualified = false; ///< the names are GRAPH:ID

    std::uint64_t number(NodeId node) const { return numbers.empty() ? first + node : numbers[node]; }
    std::string text(NodeId node) const { return names.empty() ? std::to_string(number(node)) : names[node]; }
};

/// An array of the user's file, in its own type. A model can read it, and `inspect --save` writes it again.
struct Attribute {
    std::string name;
    std::string type; ///< NumPy's code
    std::vector<std::int64_t> shape;
    std::shared_ptr<const std::string> bytes; ///< row by row, and perhaps more after them
    bool ofEdges = false;                     ///< its rows go by the graph's `rows`
};

/// The nodes of a typed graph from `first` on. The tables of a graph's only node type are the data set's own.
struct NodeType {
    std::string name;
    NodeId first = 0;
    NodeId count = 0;
    NodeIds ids;
    FloatTable features;
    Labels labels;
    std::vector<Time> times; ///< empty if its nodes have always been there
    bool learned = false;    ///< only in a flat data set: its columns are zeros that stand for an embedding
};

/// A relation between two node types. Its tables have a row for each of its edges, in the order of the graph's `rows`.
/// Where one table holds the edges of all relations, those are the data set's own instead.
struct EdgeType {
    int source = 0;
    std::string relation;
    int target = 0;
    FloatTable features;
    Labels labels;
    std::vector<Time> times;
};

/// Empty for a graph with one kind of node and one kind of edge.
struct Types {
    std::vector<NodeType> ofNodes;
    std::vector<EdgeType> ofEdges;
    std::vector<int> ofRows; ///< the edge type of each of the graph's `rows`

    // Only in a flat data set, as a model runs on it. There the types' tables are joined into the data set's own, and
    // keep only their widths. A batch has nothing but `ofRows` and `ofEachNode`.
    std::vector<int> ofEachNode;
    std::vector<Time> nodeTimes; ///< empty if no type has any
    std::vector<Time> rowTimes;

    bool empty() const { return ofNodes.empty(); }
};

class RelationDegrees;

/// What a sampled batch or a part knows of the graph that it came from. For a whole graph it stays as it is here.
struct Sampling {
    NodeId targets = mostNodes; ///< only the nodes before this one have edges into them
    bool hasHalo =
        false; ///< it is a rank's part: the nodes after the targets are other ranks', and only edges read them
    std::vector<float> multiplicities; ///< by the graph's `rows`: how many edges each stands for in a sum
    /// The whole graph's weighted in-degrees, without and with loops. The batch's own would change `edge_norm`.
    std::array<std::vector<double>, 2> degrees;
    std::shared_ptr<const RelationDegrees> relationDegrees; ///< likewise within relations, by `wholeNodes`
    std::vector<NodeId> wholeNodes;
};

/// Unlinked pairs that the data gives for one part of its split.
struct GivenNegatives {
    EdgeList pairs;
    int forEachLink = 0; ///< that follow each other for each held-out link; 0 if all links share all of them
};

/// Which part each node lies in. Its place counts through the parts, one after another.
struct Ownership {
    std::vector<NodeId> starts{0}; ///< the first place of each part, and the end of the last
    std::vector<NodeId> placeOf;   ///< by node

    int parts() const { return static_cast<int>(starts.size()) - 1; }
    NodeId sizeOf(int part) const { return starts[part + 1] - starts[part]; }
    int partAt(NodeId place) const
    {
        return static_cast<int>(std::ranges::upper_bound(starts, place) - starts.begin()) - 1;
    }
    int partOf(NodeId node) const { return partAt(placeOf[node]); }
};

/// Of a data set that was read from a folder of parts.
struct StoredParts {
    std::filesystem::path folder;
    std::string method;
    Ownership ownership;
    int width = 0; ///< of the features in the parts' files
    double featureDensity = 1;
};

/// A graph, a collection of graphs or a stream of events, with what a model needs beside it.
struct Dataset {
    std::string title;
    std::string format;
    Graph graph; ///< of a stream, an edge for each event
    Types types;
    NodeIds ids;
    FloatTable features;
    Labels nodeLabels;
    FloatTable edgeFeatures; ///< by the graph's `rows`
    Labels edgeLabels;       ///< likewise
    Events events;
    std::array<EdgeList, 2> heldOutLinks; ///< for validation and the test, where the graph itself lacks them
    std::array<GivenNegatives, 2> heldOutNegatives;
    std::vector<Attribute> attributes;
    Sampling sampling;

    std::shared_ptr<const StoredParts> parts;
    /// The tables of the nodes' features then have their widths and no values. featureRowsOf() reads some of them.
    bool featuresOnDisk = false;
    FloatTable appendedColumns; ///< the last columns of such features, which the parts' files lack

    int graphs = 1;
    std::vector<int> graphOf;          ///< for each node of a collection
    std::vector<std::string> graphIds; ///< what a table calls each graph; empty if they count from 0
    Labels graphLabels;

    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;
    std::vector<std::filesystem::path> files; ///< those that it was read from

    /// By the graph's `rows`; empty if the edges have none.
    const std::vector<Time>& edgeTimes() const { return types.rowTimes.empty() ? events.times : types.rowTimes; }
};

/// A square matrix whose first rows are the graphs, each with its nodes as sources. `positionOf` renumbers the nodes.
Graph membersOf(const Dataset& dataset, std::span<const NodeId> positionOf = {});

/// Of the attributes that have a row for each node, by name.
std::map<std::string, int> nodeAttributeWidths(const Dataset& dataset);

/// Throws TooLarge, naming `what` and the remedy, if that much memory is not free.
void requireMemory(std::string_view what, double bytes, std::string_view remedy = "");

} // namespace gnnscope
