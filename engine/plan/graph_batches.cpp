#include "engine/plan/graph_batches.h"

#include "engine/plan/batch_problem.h"
#include "support/random.h"

#include <algorithm>

namespace gnnscope {

GraphBatches::GraphBatches(const Problem& whole)
    : m_whole(whole),
      m_members(membersOf(*whole.dataset)),
      m_placeInGraph(whole.dataset->graph.nodeCount()),
      m_trainingGraphs(whole.objective.trainingRows()),
      m_readsEdgeFeatures(std::ranges::any_of(
          whole.model.operators, [](const Operator& op) { return op.aggregation.factor == EdgeFactor::Features; }))
{
    for (NodeId graph = 0; graph < whole.dataset->graphs; ++graph) {
        NodeId place = 0;
        for (const NodeId node : m_members.sourcesOf(graph)) {
            m_placeInGraph[node] = place++;
        }
    }
}

std::vector<std::vector<NodeId>> GraphBatches::epoch(std::uint64_t seed) const
{
    const int size = m_whole.batching.value_or(Batching()).size;
    const auto count = static_cast<int>(m_trainingGraphs.size());
    const std::vector<int> order = Random(seed, "graphs").permutation(count);
    std::vector<std::vector<NodeId>> batches;
    for (int place = 0; place < count; ++place) {
        const bool wouldBeAlone = size > 1 && place > 0 && place == count - 1;
        if (place % size == 0 && !wouldBeAlone) {
            batches.emplace_back();
        }
        batches.back().push_back(m_trainingGraphs[order[place]]);
    }
    return batches;
}

GraphBatch GraphBatches::batchOf(std::span<const NodeId> graphs) const
{
    const Dataset& all = *m_whole.dataset;
    Dataset part{.edgeFeatures = {.width = all.edgeFeatures.width}, .graphs = static_cast<int>(graphs.size())};
    std::vector<NodeId> nodes;
    const bool typed = m_whole.model.isTyped();
    const auto addEdge = [&](EdgeIndex edge, NodeId firstNode) {
        part.graph.sources.push_back(firstNode + m_placeInGraph[all.graph.sources[edge]]);
        if (!all.graph.weights.empty()) {
            part.graph.weights.push_back(all.graph.weights[edge]);
        }
        if (m_readsEdgeFeatures || typed) {
            part.graph.rows.push_back(static_cast<EdgeRow>(part.graph.rows.size()));
        }
        if (typed) {
            part.types.ofRows.push_back(all.types.ofRows[all.graph.row(edge)]);
        }
        if (m_readsEdgeFeatures) {
            const std::span<const float> features = all.edgeFeatures.row(all.graph.row(edge));
            part.edgeFeatures.values.insert(part.edgeFeatures.values.end(), features.begin(), features.end());
        }
    };
    for (int place = 0; place < part.graphs; ++place) {
        const auto firstNode = static_cast<NodeId>(nodes.size());
        for (const NodeId node : m_members.sourcesOf(graphs[place])) {
            nodes.push_back(node);
            part.graphOf.push_back(place);
            for (EdgeIndex edge = all.graph.offsets[node]; edge < all.graph.offsets[node + 1]; ++edge) {
                addEdge(edge, firstNode);
            }
            part.graph.offsets.push_back(std::ssize(part.graph.sources));
        }
    }
    // A collection has one node type.
    part.types.ofEachNode.resize(typed ? nodes.size() : 0);
    Graph members = membersOf(part);
    GraphBatch batch{problemOfPart(m_whole, std::move(part)), std::move(members), std::move(nodes)};
    batch.problem.objective = m_whole.objective.ofRows(graphs, static_cast<NodeId>(graphs.size()));
    return batch;
}

Problem GraphBatches::completed(const GraphBatch& batch) const
{
    Dataset dataset = *batch.problem.dataset;
    dataset.features.width = m_whole.dataset->features.width;
    for (const NodeId node : batch.nodes) {
        std::ranges::copy(m_whole.dataset->features.row(node), std::back_inserter(dataset.features.values));
    }
    Problem problem = batch.problem;
    problem.dataset = std::make_shared<const Dataset>(std::move(dataset));
    problem.model = m_whole.model;
    problem.weights = m_whole.weights;
    return problem;
}

} // namespace gnnscope
