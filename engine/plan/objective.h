#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Pairs of nodes that are linked, or are not.
struct Pairs {
    std::vector<NodeId> firsts;
    std::vector<NodeId> seconds;
    std::vector<float> linked; ///< 1 or 0
};

/// What training minimizes and reports, on rows of nodes or graphs in the file's order.
struct Objective {
    enum class Kind : std::uint8_t {
        Classes, ///< softmax cross-entropy
        Flags,   ///< binary cross-entropy on each column
        Numbers, ///< mean squared error
        Links,   ///< binary cross-entropy on the dot product of two nodes' rows
    };

    Kind kind = Kind::Classes;
    bool ofGraphs = false;
    int width = 0;                    ///< of the model's output
    Labels labels;                    ///< with a split
    std::vector<int> trainingClasses; ///< noLabel outside the training part
    FloatTable trainingTargets;       ///< NaN there
    std::vector<float> rowWeights;    ///< in the loss; empty if each is 1
    Pairs trainingPairs;
    Pairs validationPairs;
    Pairs testPairs;
    std::vector<std::string> assumptions;

    /// The nodes or graphs of the training part of which something is known.
    std::vector<NodeId> trainingRows() const;
    /// The objective of a batch with `count` rows, of which only the first count in the loss and stand for `rows`.
    Objective ofRows(std::span<const NodeId> rows, NodeId count) const;
    /// How many terms the loss is the mean of.
    std::int64_t trainingCount() const;
};

enum class Level : std::uint8_t { Nodes, Graphs, Links };

/// `name` is nodes, graphs or links, or empty for graphs where they have labels and otherwise nodes. Throws InputError.
Level levelFor(const Dataset& dataset, std::string_view name);

/// How wide the output must be. Links allow any width, and get a usual one.
int outputWidthFor(const Dataset& dataset, Level level);

/// For nodes or graphs. Without a split of the data's own, the seed draws one.
Objective labelObjective(const Dataset& dataset, Level level, std::uint64_t seed);

/// Takes the validation and test links out of the data set's graph, in both directions.
Objective linkObjective(Dataset& dataset, std::uint64_t seed);

/// Replaces the unlinked pairs by as many new ones, none of which is an edge of the graph.
void redrawUnlinked(Pairs& pairs, const Graph& graph, std::uint64_t seed);

} // namespace gnnscope
