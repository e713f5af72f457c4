#include "engine/runtime/region_site.h"

namespace gnnscope {
namespace {

/// Gradients for sources need a copy for each thread, or else a second walk, in the order of the sources. The copies
/// are quicker while they are few beside the edges.
bool walksBySource(const Kernels& kernels, const Graph& graph)
{
    const std::int64_t copiedRows = std::int64_t{kernels.cpu.context.threads - 1} * graph.nodeCount();
    return kernels.gpu != nullptr || copiedRows > std::max<std::int64_t>(graph.edgeCount() / 2, graph.nodeCount());
}

} // namespace

RegionEdges::RegionEdges(Kernels& kernels, const Graph& graph, bool trains, std::int64_t sources, std::int64_t targets)
{
    Device& device = kernels.device;
    EdgeList edges = edgesOf(graph);
    m_site = {.rows = targets,
              .sources = sources,
              .edges = graph.edgeCount(),
              .byTarget = {kept(device, graph.offsets), kept(device, edges.sources), kept(device, edges.targets)}};

    std::vector<float> inverseDegrees(graph.nodeCount());
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        inverseDegrees[node] = graph.inDegree(node) > 0 ? 1 / static_cast<float>(graph.inDegree(node)) : 0;
    }
    m_site.inverseDegrees = out(m_buffers.emplace_back(device.store<float>(inverseDegrees)));

    if (trains && walksBySource(kernels, graph)) {
        edges.numberRows();
        edges.sources.swap(edges.targets);
        const Graph outgoing = buildGraph(edges, kernels.cpu.context.threads);
        m_site.bySource = {kept(device, outgoing.offsets), kept(device, edgesOf(outgoing).targets),
                           kept(device, outgoing.sources), kept(device, outgoing.rows)};
    }
}

} // namespace gnnscope
