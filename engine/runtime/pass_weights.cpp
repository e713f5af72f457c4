#include "engine/runtime/pass_weights.h"

namespace gnnscope {
namespace {

void sumPieces(Kernels& kernels, const StoredGraph& matrix, std::int64_t width, const Buffer& from, const Buffer& to)
{
    kernels->aggregateSum(matrix.view(), {from.data(), from.count() / width, width}, {},
                          {to.data(), to.count() / width, width});
}

} // namespace

PassWeights::PassWeights(Buffers parameters, std::span<const DerivedWeights> derived, StoredMaps& maps)
    : m_all(std::move(parameters)), m_derived(derived), m_maps(&maps), m_firstDerived(static_cast<int>(m_all.size()))
{
    m_all.resize(m_all.size() + derived.size());
}

void PassWeights::prepare(StepRunner& runner, const Step& step)
{
    make(runner, step.weight);
    make(runner, step.bias);
}

void PassWeights::make(StepRunner& runner, int number)
{
    if (number < m_firstDerived || m_all[number].defined()) {
        return;
    }
    const DerivedWeights& derived = m_derived[number - m_firstDerived];
    make(runner, derived.left);
    make(runner, derived.right);
    const Buffer& left = m_all[derived.left];
    if (derived.map) {
        m_all[number] = runner.kernels() != nullptr ? mapped(*runner.kernels(), derived)
                                                    : runner.autograd()->mapped(left, *derived.map, derived.rows);
    } else if (derived.right == none) {
        m_all[number] = left.slice(derived.firstRow, derived.rows);
    } else if (Kernels* kernels = runner.kernels()) {
        m_all[number] = kernels->device.allocate(derived.rows, m_all[derived.right].columns());
        (*kernels)->transform(in(left), in(m_all[derived.right]), {}, out(m_all[number]));
    } else {
        m_all[number] = runner.autograd()->product(left, m_all[derived.right]);
    }
}

Buffer PassWeights::mapped(Kernels& kernels, const DerivedWeights& derived) const
{
    const WeightMap& map = *derived.map;
    const Buffer& stored = m_all[derived.left];
    Buffer result = kernels.device.allocate(derived.rows, map.columns);
    if (!m_maps->contains(&map)) {
        const auto pieces = static_cast<NodeId>(std::max(stored.count(), result.count()) / map.width);
        const Graph matrix = buildGraph({.nodes = pieces, .sources = map.from, .targets = map.to});
        (*m_maps)[&map] = {StoredGraph(kernels, matrix), StoredGraph(kernels, transposed(matrix))};
    }
    sumPieces(kernels, m_maps->at(&map).forward, map.width, stored, result);
    return result;
}

void PassWeights::passOnGradients(Kernels& kernels, Buffers& gradients) const
{
    for (int number = static_cast<int>(m_all.size()) - 1; number >= m_firstDerived; --number) {
        const DerivedWeights& derived = m_derived[number - m_firstDerived];
        const Buffer& arriving = gradients[number];
        if (!arriving.defined()) {
            continue;
        }
        const Buffer& left = m_all[derived.left];
        Buffer ofLeft = kernels.zeros(left.rows(), left.columns());
        if (derived.map) {
            sumPieces(kernels, m_maps->at(derived.map.get()).backward, derived.map->width, arriving, ofLeft);
        } else if (derived.right == none) {
            kernels->pointwise(in(arriving), {}, {out(ofLeft).row(derived.firstRow), derived.rows, left.columns()});
        } else {
            Buffer ofRight = kernels.device.allocateLike(m_all[derived.right]);
            kernels->transformBackward(in(arriving), in(m_all[derived.right]), out(ofLeft));
            kernels->weightGradient(in(left), in(arriving), out(ofRight));
            kernels.accumulate(gradients[derived.right], ofRight);
        }
        kernels.accumulate(gradients[derived.left], ofLeft);
    }
    gradients.resize(m_firstDerived);
}

} // namespace gnnscope
