#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/model.h"
#include "profiling/records.h"

#include <memory>
#include <span>

namespace gnnscope {

/// Numbers the pairs and the edges of a typed graph relation by relation, so that each relation's rows lie together.
class RelationRows {
public:
    struct Edges {
        std::vector<EdgeIndex> offsets{0}; ///< by target pair
        std::vector<NodeId> sourceNodes;
        std::vector<NodeId> sourcePairs; ///< empty unless the model has rows for those
        std::vector<EdgeRow> places;     ///< in the graph; noRow for a loop that it lacks
        std::vector<RowGroup> groups;
    };

    /// `graph` is the data set's, or that with its nodes reordered within their types. With `everyPair`, each node has
    /// a pair for each relation that it could take part in. Throws TooLarge.
    RelationRows(const Graph& graph, const Dataset& dataset, const ModelSizes& sizes, bool everyPair);

    /// Of pairs, or of edges in the order of the relations. It is what `everyPair` gives, however this was made.
    std::int64_t countIn(Domain domain, bool everyPair) const;
    /// One for each relation, or for each run of nodes of one type.
    std::span<const RowGroup> groupsOf(Domain domain) const;
    /// The node of each source pair or target pair.
    const std::vector<NodeId>& nodesOf(Domain pairs) const
    {
        return pairs == Domain::SourcePairs ? m_sourceNodes : m_targetNodes;
    }
    const Edges& edges(bool selfLoops) const { return selfLoops ? m_looped : m_plain; }
    /// A row for each node, whose sources are its target pairs.
    const Graph& pairsOfNodes() const { return m_pairsOfNodes; }
    /// Adds its counts to those of the batches before.
    void addFigures(std::vector<RelationFigures>& figures) const;

private:
    void groupNodes(const Dataset& dataset);
    void orderEdges(const Graph& graph, const Dataset& dataset, bool everyPair);
    void addLoops();
    void numberSources(NodeId nodes, bool everyPair);

    std::shared_ptr<const Schema> m_schema;
    PairNeeds m_needs;
    std::vector<RowGroup> m_nodeGroups;
    std::vector<RowGroup> m_sourceGroups;
    std::vector<RowGroup> m_targetGroups;
    std::vector<NodeId> m_sourceNodes;
    std::vector<NodeId> m_targetNodes;
    Edges m_plain;
    Edges m_looped;
    Graph m_pairsOfNodes;
    // With every pair.
    std::int64_t m_allSources = 0;
    std::int64_t m_allTargets = 0;
};

} // namespace gnnscope
