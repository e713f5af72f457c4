#pragma once

#include "engine/ir/mapping.h"
#include "engine/ir/schema.h"
#include "engine/ir/temporal.h"

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gnnscope {

/// What an operator has a row for. Recipients are the distinct nodes that a batch of events writes to.
enum class Domain : std::uint8_t {
    Nodes,
    Edges,
    LoopedEdges,
    Graphs,
    Recipients,
    // Only in typed models. Pairs are in the order of their relations, and then of their nodes.
    SourcePairs,
    TargetPairs,
    RelationEdges,       ///< in the order of their target pairs
    LoopedRelationEdges, ///< likewise, with a pair's loop last
    EdgesFromPairs,      ///< in the order of Edges, but each comes from a source pair
};

inline constexpr std::size_t domainCount = static_cast<std::size_t>(Domain::EdgesFromPairs) + 1;

inline bool isTyped(Domain domain)
{
    return domain >= Domain::SourcePairs;
}

inline bool isEdges(Domain domain)
{
    return domain == Domain::Edges || domain == Domain::LoopedEdges || domain >= Domain::RelationEdges;
}

enum class Reduction : std::uint8_t { Sum, Mean, Max, Min };

inline bool isExtreme(Reduction reduction)
{
    return reduction == Reduction::Max || reduction == Reduction::Min;
}

/// What the data says of each edge. The first three can multiply a message on its way.
enum class EdgeFactor : std::uint8_t {
    One,
    Weight,
    Norm, ///< the weight over the root of the product of both ends' weighted in-degrees
    Features,
};

/// Which rows of the input go into each row of the result.
enum class Relation : std::uint8_t {
    Neighbours, ///< a node gets the rows of the sources of its edges
    SourceOf,   ///< an edge gets its source's row
    TargetOf,
    Incoming,  ///< a node gets the rows of the edges into it
    Members,   ///< a graph gets the rows of its nodes
    GraphOf,   ///< a node gets its graph's row
    Regrouped, ///< a row of a block gets rows of that block's parent
    // Only in typed models.
    PairsOf,      ///< a node gets the rows of its target pairs
    NodeOfSource, ///< a source pair gets its node's row
    NodeOfTarget,
    ToNodeOrder, ///< an edge gets its own row among the RelationEdges
    ToRelationOrder,
};

/// The rows at the two ends of the edges that an aggregation follows.
enum class Ends : std::uint8_t { Nodes, Pairs, NodesToPairs, PairsToNodes };

struct Aggregation {
    Reduction reduction = Reduction::Sum;
    EdgeFactor factor = EdgeFactor::One;
    bool selfLoops = false;
    Relation relation = Relation::Neighbours;
    Ends ends = Ends::Nodes;

    Domain sources() const
    {
        return ends == Ends::Pairs || ends == Ends::PairsToNodes ? Domain::SourcePairs : Domain::Nodes;
    }
    Domain targets() const
    {
        return ends == Ends::Pairs || ends == Ends::NodesToPairs ? Domain::TargetPairs : Domain::Nodes;
    }
    Domain edges() const;
    /// Whether it only moves rows between nodes and their pairs, or from one order of the edges to the other.
    bool regroupsByType() const { return relation >= Relation::PairsOf; }

    auto operator<=>(const Aggregation&) const = default;
};

/// A row of `heads` × C numbers has C neighbouring columns for each head. Where two terms differ in width, the second
/// has one number for each head of the first.
enum class OperatorKind : std::uint8_t {
    Input,
    EdgeInput, ///< the `aggregation`'s factor
    Transform,
    Bias,
    Aggregate,
    Add,
    Multiply,
    Relu,
    MaxK, ///< each row's `keep` largest numbers, the earlier of equals, and zeros; only `maxk` makes one
    Map,
    Dropout,
    Concatenate,
    HeadScore,  ///< each head's dot product with its part of a learned row
    HeadSum,    ///< within each head
    HeadMean,   ///< across the heads
    Softmax,    ///< over the edges into each node
    LayerNorm,  ///< with a learned gain; a Bias follows
    BatchNorm,  ///< likewise, and its running mean and variance are the two parameters after the gain
    Slice,      ///< the columns from `firstColumn` on
    LogSoftmax, ///< of each row
    Scalar,     ///< one learned number, with as many rows as the input
    Embedding,  ///< the row of a learned table that the input's one number names

    // Only in temporal models.
    Stored,       ///< a row of `store`
    Elapsed,      ///< `span`
    TimeEncoding, ///< cos(frequency × span + phase); the phases are the parameter after the frequencies
};

inline constexpr double normEpsilon = 1e-5;

/// Yields `width` numbers for each member of its domain.
struct Operator {
    OperatorKind kind = OperatorKind::Input;
    std::string name; ///< such as `layer 1 · aggregate`: unique, and the same on every back end
    Domain domain = Domain::Nodes;
    int width = 0;
    int input = none;     ///< an earlier operator
    int other = none;     ///< the second term
    int parameter = none; ///< the one that training changes
    int layer = none;     ///< the one whose body made it
    int line = 0;         ///< in the model's file; of the call, where a built-in layer made it
    Aggregation aggregation;
    Mapping mapping;
    double dropRate = 0;
    int keep = 0;
    int firstColumn = 0;
    int tableRows = 0;     ///< of an embedding
    double start = 0;      ///< of a scalar, before training
    bool fixed = false;    ///< a scalar that training leaves alone
    bool passedOn = false; ///< rows of edges that a layer returns beside another value
    bool isMatmul = false; ///< a transform whose matrix is saved as it is here, and not as a Linear's

    // Only in typed models.
    WeightsPer per = WeightsPer::Model; ///< as it is written, also an aggregation or a softmax can be per relation
    int heads = 1;                      ///< of a transform that has a matrix for each
    int call = none;                    ///< the model's call of a layer that made it, even if that is no Layer
    bool isFeatures = false;            ///< it is `x`

    // Only in temporal models.
    int block = none; ///< whose rows it has, unless they are those of nodes
    int store = none;
    TimeSpan span;
    int stage = 0;

    std::array<int, 2> inputs() const { return {input, other}; }
    bool is(Relation relation) const { return kind == OperatorKind::Aggregate && aggregation.relation == relation; }
};

/// A Transform's weights have a row for each input column, and a table one for each kind. Any other parameter is one
/// row.
struct ParameterShape {
    enum class Role : std::uint8_t {
        Weight,
        Matrix, ///< of a matmul
        Bias,
        Score,
        Gain,
        Frequency,
        Phase,
        Scalar,
        Table,
        RunningMean,
        RunningVariance,
        Fixed
    };

    std::string name;
    int rows = 0;
    int columns = 0;
    Role role = Role::Weight;
    std::string key;                      ///< in a PyTorch state_dict, such as `convs.0.lin.weight`
    std::vector<std::int64_t> savedShape; ///< there, where a matrix has a row for each output

    double start = 0; ///< of a scalar

    // With weights for each node type or relation, `rows` counts them all, one after another. A matmul's are saved as
    // one tensor. Any other has a tensor of the `savedShape` for each, whose key has the type's at `typeAt`.
    WeightsPer per = WeightsPer::Model;
    std::size_t typeAt = 0;
    std::vector<int> depths; ///< of each matrix, the rows that meet features and not padding; empty if all do

    bool trained() const { return role < Role::RunningMean; }
};

/// A call of a layer by the model itself, from rows of nodes or graphs to such rows, or with several results.
struct Layer {
    std::string definition;
    bool builtIn = false;                  ///< and used as it is, so that a framework's own layer can stand for it
    std::map<std::string, double> numbers; ///< its arguments
    int output = none;                     ///< its last operator
    std::string prefix;                    ///< of its parameters' keys, such as `convs.0`
};

/// What `classes` stands for where a model's rows go on to a readout, or to the scores of links.
inline constexpr int embeddingWidth = 64;

/// An attribute that all data has: each node's row number.
inline constexpr std::string_view nodeIdAttribute = "node_id";

// Attributes of a typed graph whose nodes without features get an embedding: each one's row in it, and 1 for them.
inline constexpr std::string_view learnedRowAttribute = "learned_row";
inline constexpr std::string_view isLearnedAttribute = "is_learned";

/// The widths that the data dictates.
struct ModelSizes {
    int features = 1;
    int outputs = 1;
    int edgeFeatures = 0;
    int nodes = 0;                         ///< 0 where no graph is known
    double meanLogDegree = 1;              ///< the mean of log(1 + in-degree)
    std::map<std::string, int> attributes; ///< the data's other arrays with a row for each node, and their widths
    /// Those that the model reads. They stand after the data's own features, as further columns that count in
    /// `features`.
    std::vector<std::string> appended;
    std::shared_ptr<const Schema> schema; ///< in a compiled model, null unless that is a typed one
    PairNeeds pairs;

    /// How many sets of such weights there are.
    int typeCount(WeightsPer per) const;

    int widthOfAttribute(const std::string& name) const { return name == nodeIdAttribute ? 1 : attributes.at(name); }

    /// Without the appended attributes.
    int ownFeatures() const
    {
        int width = features;
        for (const std::string& name : appended) {
            width -= widthOfAttribute(name);
        }
        return width;
    }
};

/// A checked model. The first operator is the input, the last gives the output, and each of the others is used. The
/// output of a temporal one is a score for each link.
struct Model {
    std::string name;
    std::map<std::string, double> settings; ///< every one that the model declares
    ModelSizes sizes;
    std::vector<Operator> operators;
    std::vector<ParameterShape> parameters;
    std::vector<Layer> layers;
    std::map<std::string, double> constants; ///< by key: numbers that a state_dict holds and nothing changes
    std::optional<Temporal> temporal;
    std::vector<std::string> warnings;
    /// Of a typed model: the same parameters, with operators that only say which of them go by type.
    std::shared_ptr<const Model> asWritten;
    bool layersAreCopied = false; ///< its text names no types, so it runs as under to_hetero

    bool isTyped() const { return sizes.schema != nullptr; }

    int output() const { return static_cast<int>(operators.size()) - 1; }
};

/// Workspaces store these, so they must not change.
std::string_view nameOf(OperatorKind kind);

/// "nodes × 64"
std::string shapeOf(const Operator& op);

/// For each operator, those that read it, once for each time they do. A write counts as none.
std::vector<std::vector<int>> consumersOf(const Model& model);

/// For each operator, whether a parameter lies behind it, so that training needs its gradient.
std::vector<bool> dependsOnParameters(const Model& model);

using Weights = std::vector<std::vector<float>>;

/// The tensors of a state_dict that hold the parameter: itself, or one for each type.
std::vector<ParameterShape> savedPartsOf(const ParameterShape& shape, const ModelSizes& sizes);

/// Glorot's uniform weights. Biases and gains lie near 0 and 1 but not on them, so that the check notices one that is
/// left out. Frequencies fall from 1 to 1e-9, and phases are zero.
Weights seededWeights(const Model& model, std::uint64_t seed);

/// The stage whose rows the operator takes from its inputs.
int stageRead(const Operator& op, const Temporal& temporal);

} // namespace gnnscope
