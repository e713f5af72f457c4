#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gnnscope {

/// What a model knows of a typed graph. A plain graph has one node type and one relation.
struct Schema {
    struct NodeKind {
        std::string name;
        std::string key; ///< how the keys of weights spell it
        int count = 0;
        int width = 0;        ///< the columns of `x` that are its own; the rest are zeros
        bool learned = false; ///< it has no features, so those columns are an embedding
    };

    struct EdgeKind {
        std::string name; ///< SOURCE/RELATION/TARGET
        std::string key;
        int source = 0;
        int target = 0;

        bool joinsTwoTypes() const { return source != target; }
    };

    std::vector<NodeKind> nodeTypes;
    std::vector<EdgeKind> relations;
    /// Whether a model that names no types gets a copy of its layers for each, as under PyG's to_hetero. A user's
    /// module does not, since it must compute what it does in PyTorch.
    bool copiesLayers = true;
};

/// Which rows share an operator's weights.
enum class WeightsPer : std::uint8_t {
    Model,
    NodeType,
    Relation,
    SummedRelations, ///< a node type takes the sum of the weights of the relations that end in it
};

/// A pair is a node and a relation. A model has rows for the pairs at which edges start or end, and for any more that
/// it needs. Other pairs may have rows too, which then change nothing.
struct PairNeeds {
    bool ofSources = false; ///< whether it has rows for pairs at the edges' sources at all
    bool ofTargets = false;
    bool loops = false;      ///< a relation within one type gives each of its nodes an edge
    bool normalizes = false; ///< it reads `edge_norm` within a relation
    bool everySource = false;
    bool everyTarget = false;
};

/// Neighbouring rows of one node type or relation. A type may have several such groups, or none.
struct RowGroup {
    std::int64_t first = 0;
    std::int64_t count = 0;
    int type = 0;
};

} // namespace gnnscope
