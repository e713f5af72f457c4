#include "engine/distributed/rank/overlapped_sum.h"

namespace gnnscope {
namespace {

/// The edges from the sources `first` up to `end`, which then count from 0.
Graph edgesFrom(const Graph& matrix, NodeId first, NodeId end)
{
    Graph some;
    for (NodeId target = 0; target < matrix.nodeCount(); ++target) {
        for (EdgeIndex edge = matrix.offsets[target]; edge < matrix.offsets[target + 1]; ++edge) {
            if (const NodeId source = matrix.sources[edge]; source >= first && source < end) {
                some.sources.push_back(source - first);
                some.weights.resize(matrix.weights.empty() ? 0 : some.sources.size(), matrix.weight(edge));
            }
        }
        some.offsets.push_back(std::ssize(some.sources));
    }
    return some;
}

} // namespace

OverlappedSum::OverlappedSum(const Step& step, Direction direction, const Graph& matrix, NodeId ownNodes, Halo& halo,
                             Kernels& kernels)
    : m_step(step), m_direction(direction), m_halo(halo), m_kernels(kernels)
{
    const auto stored = [&](const Graph& edges) {
        return StoredGraph(kernels,
                           direction == Direction::Forward ? edges : transposed(edges, kernels.cpu.context.threads));
    };
    m_inner = stored(edgesFrom(matrix, 0, ownNodes));
    m_cut = stored(edgesFrom(matrix, ownNodes, matrix.nodeCount()));
}

void OverlappedSum::sumInnerEdges(ConstMatrix input, const float* addend, Matrix output)
{
    // Often enough to keep a socket's buffer from running dry, and with enough work in a block to share among threads.
    constexpr std::int64_t numbersInBlock = 1 << 19;
    const Adjacency all = m_inner.view();
    const std::int64_t blocks =
        1 + (m_inner.edgeCount() * output.columns / numbersInBlock / m_kernels.cpu.context.threads);
    for (std::int64_t block = 0; block < blocks; ++block) {
        const std::int64_t first = output.rows * block / blocks;
        const std::int64_t count = (output.rows * (block + 1) / blocks) - first;
        m_kernels->aggregateSum({all.offsets + first, all.sources, all.weights}, input,
                                {.addend = addend != nullptr ? addend + (first * output.columns) : nullptr},
                                output.someRows(first, count));
        m_halo.advance();
    }
}

void OverlappedSum::run(ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    const Buffer ofHalo = m_kernels.device.allocate(m_halo.rows(), input.columns);
    if (m_direction == Direction::Backward) {
        m_kernels->aggregateSum(m_cut.view(), input, {}, out(ofHalo));
        m_halo.start(m_step, m_direction, in(ofHalo), output);
        sumInnerEdges(input, nullptr, output);
        m_halo.finish(output);
        return;
    }
    m_halo.start(m_step, m_direction, input, out(ofHalo));
    const Buffer inner = m_kernels.device.allocate(output.rows, output.columns);
    sumInnerEdges(input, epilogue.addend, out(inner));
    m_halo.finish(out(ofHalo));
    m_kernels->aggregateSum(m_cut.view(), in(ofHalo),
                            {.bias = epilogue.bias, .addend = inner.data(), .relu = epilogue.relu}, output);
}

} // namespace gnnscope
