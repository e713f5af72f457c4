#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What was read from a graph.
namespace gnnscope {

/// What the rows of a table describe.
enum class TableOf : std::uint8_t { Edges, Nodes, Graphs };

/// The start of a table, and how it is understood.
struct TableSample {
    std::vector<std::vector<std::string>> rows; ///< without comments, and cut if wide
    int headerRows = 0;
    std::vector<std::string> roles; ///< as `--columns` takes them; empty until they are known
    bool namedIds = false;
    TableOf of = TableOf::Edges;
    std::vector<std::string> roleNames; ///< those that such a table's columns can have
};

/// The nodes whose in-degree is at least `lowest` and at most `highest`.
struct DegreeBand {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
};

struct NodeTypeSummary {
    std::string name;
    std::int64_t nodes = 0;
    int features = 0;
    int classes = 0;
    int targets = 0;
};

struct EdgeTypeSummary {
    int source = 0; ///< among the node types, like the target
    std::string relation;
    int target = 0;
    std::int64_t edges = 0;
    int features = 0;
};

struct GraphSummary {
    std::string title;
    std::string format;
    std::int64_t nodes = 0;
    std::int64_t edges = 0; ///< repeats included
    std::int64_t distinctEdges = 0;
    std::int64_t selfLoops = 0; ///< nodes with one
    std::int64_t isolatedNodes = 0;
    std::int64_t largestInDegree = 0;
    int graphs = 1;
    std::int64_t events = 0;
    std::string firstTime; ///< as exact as the file's
    std::string lastTime;
    // These are the data's own, or seeded on request.
    int nodeFeatures = 0;
    int edgeFeatures = 0;
    int classes = 0;                 ///< of the graphs, else of the nodes, else of the events
    int targets = 0;                 ///< numbers to predict, in place of classes
    std::vector<std::int64_t> split; ///< training, validation and test items; empty without a split of its own
    // What a model gets for each node and edge, seeded and one-hot columns included, and what it must return.
    int inputWidth = 0;
    int edgeInputWidth = 0;
    std::map<std::string, int> attributeWidths; ///< of the other arrays with a row for each node
    int outputWidth = 0;
    bool symmetric = false;
    bool weighted = false;
    double cohesion = 0; ///< as cohesionOf() estimates it
    std::vector<DegreeBand> degrees;
    std::vector<NodeTypeSummary> nodeTypes; ///< empty unless the graph is typed
    std::vector<EdgeTypeSummary> edgeTypes;
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;

    /// A stream's are those of its events.
    int features() const { return events > 0 && edgeFeatures > 0 ? edgeFeatures : nodeFeatures; }

    std::string nameOf(const EdgeTypeSummary& type) const
    {
        return nodeTypes.at(type.source).name + "/" + type.relation + "/" + nodeTypes.at(type.target).name;
    }
};

} // namespace gnnscope
