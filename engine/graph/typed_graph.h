#pragma once

#include "engine/graph/dataset.h"

#include <optional>

namespace gnnscope {

inline constexpr int mostRelations = 100'000;

/// Joins node types, and the edges between them, into one graph. Its faults are InputErrors.
class TypedGraphBuilder {
public:
    /// Its nodes follow those of the types before it.
    void addNodes(NodeType type);
    std::optional<int> findNodes(std::string_view name) const;
    const NodeType& nodeType(int index) const { return m_types.ofNodes.at(index); }

    /// The ends of `edges` count from 0 within their types, and must be in range.
    void addEdges(EdgeType type, const EdgeList& edges);

    const EdgeList& edges() const { return m_edges; }

    /// With one node type, its tables become the data set's own. With one edge type too, the graph is a plain one.
    void moveTypesTo(Dataset& dataset);

private:
    Types m_types;
    EdgeList m_edges;
    std::map<std::string, int, std::less<>> m_nodeTypeOfName;
};

struct TypedShape {
    NodeId nodes = 0;
    int nodeTypes = 1;
    int relations = 1;
    EdgeIndex edges = 0;
    double skew = 0; ///< relation r gets a share of the edges that falls as (r + 1) to this power
    int features = 0;
};

/// Directed, and without loops or repeats. Each node type is smaller than the one before, and has half its features.
Dataset generateTypedGraph(const TypedShape& shape, std::uint64_t seed);

} // namespace gnnscope
