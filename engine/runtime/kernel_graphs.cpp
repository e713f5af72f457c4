#include "engine/runtime/kernel_graphs.h"

#include "engine/runtime/cost.h"

namespace gnnscope {

namespace {

/// Those that a step of a region follows.
Domain edgesUnder(const Step& step)
{
    return isEdges(step.domain) ? step.domain : step.inputDomain;
}

Aggregation sumOver(Domain edges)
{
    const bool byRelation = edges == Domain::RelationEdges || edges == Domain::LoopedRelationEdges;
    return {.selfLoops = edges == Domain::LoopedEdges || edges == Domain::LoopedRelationEdges,
            .ends = byRelation ? Ends::Pairs : (edges == Domain::EdgesFromPairs ? Ends::PairsToNodes : Ends::Nodes)};
}

/// Without the rows after the last target.
Graph withSourcesAmong(const Graph& matrix, std::span<const NodeId> nodes, std::int64_t targets)
{
    Graph moved{.offsets = {matrix.offsets.begin(), matrix.offsets.begin() + targets + 1},
                .sources = matrix.sources,
                .weights = matrix.weights};
    std::ranges::transform(moved.sources, moved.sources.begin(), [&](NodeId source) { return nodes[source]; });
    return moved;
}

} // namespace

KernelGraphs::KernelGraphs(const PreparedInputs& inputs, Kernels& kernels)
    : m_kernels(kernels),
      m_walk(inputs.tuning.walk),
      m_problem(inputs.problem),
      m_groups(inputs.rowGroups()),
      m_groupsTogether(inputs.tuning.groupRelations)
{
    for (const auto& [aggregation, needsTranspose] : aggregationsOf(inputs.plan)) {
        store(inputs, aggregation, needsTranspose);
    }
    for (const Step& step : inputs.plan.steps) {
        if (step.inEdgeLoop && !m_regionEdges.contains(edgesUnder(step))) {
            const Aggregation sum = sumOver(edgesUnder(step));
            m_regionEdges.try_emplace(sum.edges(), kernels, inputs.matrixOf(sum), inputs.plan.task == Task::Train,
                                      m_problem.sourceRowsOf(sum), m_problem.rowsIn(sum.targets()));
        }
    }
    if (std::ranges::any_of(inputs.plan.steps, &Step::sparseInput)) {
        storeFeatures(inputs);
    }
}

void KernelGraphs::store(const PreparedInputs& inputs, const Aggregation& aggregation, bool needsTranspose)
{
    const int threads = inputs.problem.threads;
    const Graph matrix = inputs.matrixOf(aggregation);
    const Graph transpose = needsTranspose ? transposed(matrix, threads) : Graph();
    const bool symmetric = transpose == matrix;
    const auto storeBoth = [&](auto& forward, auto& backward, const auto& key, const auto& make) {
        if (!forward.contains(key)) {
            forward[key] = make(matrix);
            if (needsTranspose) {
                backward[key] = symmetric ? forward[key] : make(transpose);
            }
        }
    };
    const auto stored = [this](const Graph& graph) { return StoredGraph(m_kernels, graph); };
    for (const Step& step : inputs.plan.steps) {
        if (step.aggregation != aggregation || step.inEdgeLoop ||
            (step.kind != OperatorKind::Aggregate && step.kind != OperatorKind::Softmax)) {
            continue;
        }
        if (step.readsInPlace) {
            m_inPlace.try_emplace(aggregation, stored(withSourcesAmong(matrix, inputs.order, m_problem.rowsOf(step))));
        } else if (step.sumsNeighbours() && step.inputKeep == 0) {
            storeBoth(m_sums, m_transposedSums, keyOf(step),
                      [&](const Graph& graph) { return makeSummation(graph, inputs, keyOf(step).second, m_kernels); });
            m_firstSum = m_firstSum.value_or(step);
        } else {
            storeBoth(m_graphs, m_transposes, aggregation, stored);
        }
        if (step.attention && step.needsBackward && !m_outgoing.contains(aggregation)) {
            EdgeList edges = edgesOf(matrix);
            edges.numberRows();
            edges.sources.swap(edges.targets);
            m_outgoing.emplace(aggregation, stored(buildGraph(edges, threads)));
        }
    }
}

RegionSite KernelGraphs::siteOf(const Step& step) const
{
    if (step.inEdgeLoop) {
        return m_regionEdges.at(edgesUnder(step)).site();
    }
    RegionSite site{.rows = m_problem.rowsOf(step)};
    if (step.isGrouped()) {
        site.groups = m_groups.at(step.domain);
    }
    return site;
}

Block KernelGraphs::blockOf(const Step& step) const
{
    Block block{.targets = m_problem.rowsIn(step.aggregation.targets()), .groupsTogether = m_groupsTogether};
    if (step.isGrouped() || (step.kind == OperatorKind::Aggregate && step.domain == Domain::TargetPairs)) {
        block.groups = m_groups.at(step.domain);
    }
    if (step.sparseInput) {
        block.incoming = m_features.view();
        block.outgoing = m_featureColumns.view();
    } else if (step.readsInPlace) {
        block.incoming = m_inPlace.at(step.aggregation).view();
    } else if (step.sumsNeighbours() && step.inputKeep == 0) {
        block.sum = &sumOf(step);
        if (const auto found = m_transposedSums.find(keyOf(step)); found != m_transposedSums.end()) {
            block.transposedSum = found->second.get();
        }
    } else if (step.kind == OperatorKind::Aggregate || step.kind == OperatorKind::Softmax) {
        const StoredGraph& incoming = m_graphs.at(step.aggregation);
        block.edges = incoming.edgeCount();
        block.incoming = incoming.view();
        const auto& transposes = step.attention ? m_outgoing : m_transposes;
        if (const auto found = transposes.find(step.aggregation); found != transposes.end()) {
            block.outgoing = found->second.view();
            block.outgoingEdges = found->second.rows();
        }
    }
    return block;
}

void KernelGraphs::describe(Run& run) const
{
    if (m_firstSum) {
        sumOf(*m_firstSum).describe(run);
        if (run.tiles) {
            run.tiles->width = m_firstSum->width;
        }
    }
}

KernelGraphs::SumKey KernelGraphs::keyOf(const Step& step) const
{
    return {step.aggregation, tileRowsFor(m_walk, step.width)};
}

void KernelGraphs::storeFeatures(const PreparedInputs& inputs)
{
    const FloatTable& features = inputs.problem.dataset->features;
    Graph matrix;
    for (const NodeId node : inputs.order) {
        const std::span<const float> row = features.row(node);
        for (NodeId column = 0; column < features.width; ++column) {
            if (row[column] != 0) {
                matrix.sources.push_back(column);
                matrix.weights.push_back(row[column]);
            }
        }
        matrix.offsets.push_back(std::ssize(matrix.sources));
    }
    m_features = StoredGraph(m_kernels, matrix);
    if (inputs.plan.task == Task::Train) {
        // A Graph is square.
        matrix.offsets.resize(std::max(matrix.nodeCount(), features.width) + 1, matrix.edgeCount());
        m_featureColumns = StoredGraph(m_kernels, transposed(matrix, inputs.problem.threads));
    }
}

} // namespace gnnscope
