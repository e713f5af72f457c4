#include "engine/hosted/hosted_graph.h"

#include "support/errors.h"

#include <format>
#include <utility>

namespace gnnscope {
namespace {

std::vector<NodeId> idsBelow(std::span<const std::int64_t> ids, std::int64_t count, std::string_view array)
{
    std::vector<NodeId> narrowed;
    narrowed.reserve(ids.size());
    for (const std::int64_t id : ids) {
        if (id < 0 || id >= count) {
            throw InputError(std::format("{} holds {}, which is not from 0 to {}", array, id, count - 1));
        }
        narrowed.push_back(static_cast<NodeId>(id));
    }
    return narrowed;
}

EdgeList edgeListOf(const GraphArrays& arrays)
{
    if (arrays.nodes > mostNodes || std::ssize(arrays.sources) > mostEdges) {
        throw InputError("the graph is larger than gnnscope's limit");
    }
    EdgeList edges{.nodes = static_cast<NodeId>(arrays.nodes),
                   .sources = idsBelow(arrays.sources, arrays.nodes, "edge_index"),
                   .targets = idsBelow(arrays.targets, arrays.nodes, "edge_index"),
                   .weights = {arrays.weights.begin(), arrays.weights.end()}};
    edges.numberRows();
    return edges;
}

Types typesOf(const GraphArrays& arrays, const Schema& schema)
{
    Types types{.ofRows = idsBelow(arrays.edgeTypes, std::ssize(schema.relations), "edge_type")};
    for (const NodeId count : idsBelow(arrays.nodesOfTypes, arrays.nodes + 1, "the list of the types' sizes")) {
        types.ofEachNode.insert(types.ofEachNode.end(), count, static_cast<int>(types.ofNodes.size()));
        types.ofNodes.push_back({.count = count});
    }
    if (std::ssize(types.ofEachNode) != arrays.nodes || types.ofRows.size() != arrays.sources.size()) {
        throw InputError("every node and every edge needs a type");
    }
    for (std::size_t edge = 0; edge < types.ofRows.size(); ++edge) {
        const Schema::EdgeKind& relation = schema.relations[types.ofRows[edge]];
        if (types.ofEachNode[arrays.sources[edge]] != relation.source ||
            types.ofEachNode[arrays.targets[edge]] != relation.target) {
            throw InputError("an edge_index names a node that its node type lacks");
        }
    }
    return types;
}

std::vector<NodeId> unlessInOrder(std::vector<NodeId> rows)
{
    return std::ranges::is_sorted(rows) ? std::vector<NodeId>() : std::move(rows);
}

bool givesEdgeFeatures(const Step& step)
{
    return step.kind == OperatorKind::EdgeInput && step.aggregation.factor == EdgeFactor::Features;
}

} // namespace

HostedGraph::HostedGraph(const GraphArrays& arrays, const ModelSizes& sizes, const Plan& plan, const Tuning& tuning,
                         Device& device)
    : m_device(device), m_edges(edgeListOf(arrays))
{
    const auto dataset = std::make_shared<Dataset>();
    dataset->graph = buildGraph(m_edges, arrays.threads);
    dataset->graphs = static_cast<int>(arrays.graphs);
    dataset->graphOf = idsBelow(arrays.graphOf, arrays.graphs, "batch");
    if (sizes.schema) {
        dataset->types = typesOf(arrays, *sizes.schema);
    }
    const std::vector<NodeId> order =
        withinTypes(orderNodes(dataset->graph, tuning.order, 0), dataset->types.ofEachNode);
    m_nodeRows = unlessInOrder(order);
    if (!m_nodeRows.empty()) {
        dataset->graph = reordered(dataset->graph, order, arrays.threads);
    }
    m_edgeRows = unlessInOrder(sizes.schema ? dataset->graph.rows : std::exchange(dataset->graph.rows, {}));
    m_edges.rows = {};

    m_problem = {
        .dataset = dataset, .model = {.sizes = sizes}, .threads = arrays.threads, .everyPair = !tuning.compactPairs};
    m_problem.countRows();
    const bool readsOut = std::ranges::count(plan.steps, Domain::Graphs, &Step::domain) > 0;
    const Graph members = readsOut ? membersOf(*dataset, inverted(order)) : Graph();
    m_runner = makeKernelRunner({device, m_problem, plan, tuning, dataset->graph, members, {}, {}, order});
}

bool HostedGraph::wasMadeFrom(const GraphArrays& arrays) const
{
    const Dataset& dataset = *m_problem.dataset;
    return arrays.nodes == m_edges.nodes && arrays.graphs == dataset.graphs && arrays.threads == m_problem.threads &&
           std::ranges::equal(arrays.sources, m_edges.sources) && std::ranges::equal(arrays.targets, m_edges.targets) &&
           std::ranges::equal(arrays.weights, m_edges.weights) && std::ranges::equal(arrays.graphOf, dataset.graphOf) &&
           std::ranges::equal(arrays.edgeTypes, dataset.types.ofRows) &&
           std::ranges::equal(arrays.nodesOfTypes, dataset.types.ofNodes, {}, {}, &NodeType::count);
}

std::span<const NodeId> HostedGraph::callersRows(Domain domain) const
{
    if (domain == Domain::Graphs) {
        return {};
    }
    return domain == Domain::Nodes ? m_nodeRows : m_edgeRows;
}

Buffer HostedGraph::toOwnOrder(ConstMatrix rows, Domain domain)
{
    if (callersRows(domain).empty() || rows.columns == 0) {
        // The executor changes no buffer that its caller still holds.
        return m_device.borrow({const_cast<float*>(rows.data), rows.rows, rows.columns});
    }
    Buffer ordered = m_device.allocate(rows.rows, rows.columns);
    (*kernels())->copyRows(rows.data, callersRows(domain), out(ordered), {});
    return ordered;
}

void HostedGraph::toCallersOrder(const Buffer& rows, Domain domain, Matrix result)
{
    Kernels& calls = *kernels();
    if (!rows.defined()) {
        calls->fillWithZeros(result);
    } else if (callersRows(domain).empty()) {
        calls->pointwise(in(rows), {}, result);
    } else {
        calls->copyRows(rows.data(), inverted(callersRows(domain)), result, {});
    }
}

Buffer HostedGraph::takeInputGradient(Domain domain)
{
    return std::exchange(m_inputGradients[domain], {});
}

Buffer HostedGraph::run(const Step& step, const StepInputs& inputs)
{
    if (step.kind == OperatorKind::Input) {
        return inputs.input;
    }
    return givesEdgeFeatures(step) ? m_edgeFeatures : m_runner->run(step, inputs);
}

StepGradients HostedGraph::backward(const Step& step, const Buffer& gradient)
{
    if (step.kind != OperatorKind::Input && !givesEdgeFeatures(step)) {
        return m_runner->backward(step, gradient);
    }
    Buffer arriving = gradient;
    kernels()->accumulate(m_inputGradients[step.domain], arriving);
    return {};
}

Loss HostedGraph::loss(const Buffer& /*output*/)
{
    throw std::logic_error("the host program works out the loss");
}

void HostedGraph::update(const TrainingState& /*state*/, const Buffers& /*gradients*/)
{
    throw std::logic_error("the host program updates the weights");
}

} // namespace gnnscope
