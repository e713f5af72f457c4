// The stages of attention that add up neighbours' whole rows. Highway includes this once for each instruction set.
//
// Each reads a neighbour's row once, from end to end, and keeps its sums in L1. Registers could hold only part of a
// wide row, and by the turn of the next part a hub's neighbours would have left the caches.
#if defined(GNNSCOPE_ATTENTION_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_ATTENTION_ROWS_INL_H
#undef GNNSCOPE_ATTENTION_ROWS_INL_H
#else
#define GNNSCOPE_ATTENTION_ROWS_INL_H
#endif

#include "engine/kernels/cpu/attention_scores-inl.h"

#include <array>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {

constexpr std::int64_t paddedToVector(std::int64_t count)
{
    return (count + lanes - 1) / lanes * lanes;
}

inline void clearVectors(float* numbers, std::int64_t count)
{
    for (std::int64_t at = 0; at < count; at += lanes) {
        hn::Store(hn::Zero(floats), floats, numbers + at);
    }
}

/// Each row of the output becomes the sum of its sources' rows, with each head weighted by its own number. An output
/// that is one head wide gets the mean of the heads.
class WeightedSum {
public:
    WeightedSum(ConstMatrix input, std::int64_t heads, const Epilogue& epilogue, Matrix output)
        : m_input(input),
          m_heads(heads),
          m_each(input.columns / heads),
          m_epilogue(epilogue),
          m_output(output),
          m_streams(isWorthStreaming(output)),
          m_laneOfHead(paddedToVector(input.columns))
    {
        for (std::int64_t column = 0; column < input.columns; ++column) {
            m_laneOfHead[column] = static_cast<std::int32_t>(column / m_each % lanes);
        }
    }

    template <class Probe>
    void run(const Chunk& chunk, const float* weights, Probe probe) const
    {
        m_each % lanes == 0 ? sumRows<true>(chunk, weights, probe) : sumRows<false>(chunk, weights, probe);
    }

private:
    template <bool wholeVectors, class Probe>
    HWY_NOINLINE void sumRows(const Chunk chunk, const float* weights, Probe probe) const
    {
        constexpr int edgesAtOnce = 4;
        thread_local Scratch scratch;
        float* sums = scratch.reserve(paddedToVector(m_input.columns));
        const RowPrefetcher prefetcher(chunk, m_input);
        for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
            clearVectors(sums, m_input.columns);
            const auto add = [&]<int count>(EdgeIndex first) HWY_ATTR {
                std::array<const float*, count> sources{};
                HWY_UNROLL(4)
                for (int index = 0; index < count; ++index) {
                    prefetcher.from(first + index);
                    sources[index] = m_input.row(chunk.graph.sources[first + index]);
                    probe.follow(chunk.graph.sources[first + index], row);
                    probe.touch(sources[index], m_input.columns);
                }
                addSources<wholeVectors>(sources, weights + chunk.placeOf(first), sums);
            };
            const EdgeIndex end = chunk.graph.offsets[row + 1];
            EdgeIndex edge = chunk.graph.offsets[row];
            for (; edge + edgesAtOnce <= end; edge += edgesAtOnce) {
                add.template operator()<edgesAtOnce>(edge);
            }
            for (; edge < end; ++edge) {
                add.template operator()<1>(edge);
            }
            store(sums, row);
            touchResult(probe, m_epilogue, m_output.data, row * m_output.columns, 0, m_output.columns);
        }
    }

    /// Where heads are not whole vectors, a vector holds the weights of as many heads as it has lanes, and each column
    /// picks its own. So rows are read in whole vectors whatever a head's width.
    template <bool wholeVectors, std::size_t count>
    HWY_INLINE void addSources(const std::array<const float*, count>& sources, const float* weights, float* sums) const
    {
        constexpr std::int64_t headsAtOnce = wholeVectors ? 1 : lanes;
        const std::int64_t heads = m_heads;
        const std::int64_t each = m_each;
        const std::int32_t* laneOfHead = m_laneOfHead.data();
        for (std::int64_t head = 0; head < heads; head += headsAtOnce) {
            std::array<Vector, count> factors;
            HWY_UNROLL(4)
            for (std::size_t index = 0; index < count; ++index) {
                const float* own = weights + (index * heads) + head;
                factors[index] = wholeVectors ? hn::Set(floats, *own) : loadUpTo(own, heads - head);
            }
            const std::int64_t end = std::min(head + headsAtOnce, heads) * each;
            for (std::int64_t column = head * each; column < end; column += lanes) {
                const auto picks = hn::SetTableIndices(floats, laneOfHead + column);
                Vector sum = hn::Load(floats, sums + column);
                HWY_UNROLL(4)
                for (std::size_t index = 0; index < count; ++index) {
                    sum = hn::MulAdd(wholeVectors ? factors[index] : hn::TableLookupLanes(factors[index], picks),
                                     loadUpTo(sources[index] + column, wholeVectors ? lanes : end - column), sum);
                }
                hn::Store(sum, floats, sums + column);
            }
        }
    }

    HWY_INLINE void store(const float* sums, std::int64_t row) const
    {
        const std::int64_t width = m_output.columns;
        const Vector share = hn::Set(floats, static_cast<float>(width) / static_cast<float>(m_input.columns));
        for (std::int64_t column = 0; column < width; column += lanes) {
            Vector total = hn::Load(floats, sums + column);
            for (std::int64_t start = width; start < m_input.columns; start += width) {
                total = hn::Add(total, loadUpTo(sums + start + column, width - column));
            }
            storeOrStream(applyEpilogue(m_epilogue, hn::Mul(total, share), row * width, column, width - column),
                          m_output.row(row) + column, width - column, m_streams);
        }
    }

    ConstMatrix m_input;
    std::int64_t m_heads;
    std::int64_t m_each;
    Epilogue m_epilogue;
    Matrix m_output;
    bool m_streams;
    std::vector<std::int32_t> m_laneOfHead; ///< by column
};

HWY_INLINE HeadVector laneSums(const std::array<Vector, 1>& vectors)
{
    return hn::Set(headFloats, hn::ReduceSum(floats, vectors[0]));
}

#if HWY_TARGET != HWY_SCALAR
/// Adds a vector's halves together, down to one that fits the heads.
template <class Tag>
HWY_INLINE HeadVector foldedToHeads(Tag tag, hn::Vec<Tag> value)
{
    if constexpr (hn::MaxLanes(tag) <= headLanes) {
        return value;
    } else {
        const hn::Half<Tag> half;
        return foldedToHeads(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)));
    }
}

HWY_INLINE Vector woven(Vector first, Vector second)
{
    return hn::Add(hn::InterleaveLower(floats, first, second), hn::InterleaveUpper(floats, first, second));
}

/// Lane i is the sum of all lanes of vector i. Four together take half the shuffles of four apart.
HWY_INLINE HeadVector laneSums(const std::array<Vector, 4>& vectors)
{
    return foldedToHeads(floats, woven(woven(vectors[0], vectors[2]), woven(vectors[1], vectors[3])));
}
#endif

/// The backward pass of a WeightedSum for one of its input rows, an edge out of it at a time. The gradients of the row
/// and of the edges' weights both need the gradient of each edge's target, which is thus read once.
class SourceGradients {
public:
    /// A gradient that is one head wide is that of the mean of the heads.
    SourceGradients(std::int64_t width, std::int64_t gradientWidth, std::int64_t heads, Scratch& scratch)
        : m_heads(heads),
          m_each(width / heads),
          m_padded(paddedToVector(m_each)),
          m_toNextHead(gradientWidth < width ? 0 : m_each),
          m_perHead(static_cast<float>(gradientWidth) / static_cast<float>(width)),
          m_own(scratch.reserve(2 * heads * m_padded)),
          m_sums(m_own + (heads * m_padded))
    {
    }

    /// The weights' gradients will be multiplied by `scale`.
    HWY_INLINE void begin(const float* own, float scale) const
    {
        forEachVector([&](std::int64_t column, std::int64_t place, std::int64_t count) HWY_ATTR {
            hn::Store(hn::Mul(loadUpTo(own + column, count), hn::Set(floats, scale * m_perHead)), floats,
                      m_own + place);
            hn::Store(hn::Zero(floats), floats, m_sums + place);
        });
    }

    HWY_INLINE void addEdge(const float* gradient, const float* weights, float* ofWeights) const
    {
        std::int64_t head = 0;
        for (; head + headLanes <= m_heads; head += headLanes) {
            addHeads<headLanes>(head, gradient, weights, ofWeights);
        }
        for (; head < m_heads; ++head) {
            addHeads<1>(head, gradient, weights, ofWeights);
        }
    }

    HWY_INLINE void finish(float* ofOwn, bool streams) const
    {
        forEachVector([&](std::int64_t column, std::int64_t place, std::int64_t count) HWY_ATTR {
            storeOrStream(hn::Mul(hn::Load(floats, m_sums + place), hn::Set(floats, m_perHead)), ofOwn + column, count,
                          streams && m_each == m_padded);
        });
    }

private:
    /// With its column in a row, its place in our padded rows, and what is left of its head.
    template <class Visit>
    HWY_INLINE void forEachVector(const Visit& visit) const
    {
        for (std::int64_t head = 0; head < m_heads; ++head) {
            for (std::int64_t offset = 0; offset < m_each; offset += lanes) {
                visit((head * m_each) + offset, (head * m_padded) + offset, m_each - offset);
            }
        }
    }

    template <std::size_t count>
    HWY_INLINE void addHeads(std::int64_t first, const float* gradient, const float* weights, float* ofWeights) const
    {
        std::array<Vector, count> factors;
        std::array<Vector, count> dots;
        HWY_UNROLL(4)
        for (std::size_t index = 0; index < count; ++index) {
            factors[index] = hn::Set(floats, weights[first + index]);
            dots[index] = hn::Zero(floats);
        }
        for (std::int64_t offset = 0; offset < m_each; offset += lanes) {
            HWY_UNROLL(4)
            for (std::size_t index = 0; index < count; ++index) {
                const std::int64_t head = first + static_cast<std::int64_t>(index);
                const std::int64_t place = (head * m_padded) + offset;
                const Vector arriving = loadUpTo(gradient + (head * m_toNextHead) + offset, m_each - offset);
                dots[index] = hn::MulAdd(arriving, hn::Load(floats, m_own + place), dots[index]);
                hn::Store(hn::MulAdd(arriving, factors[index], hn::Load(floats, m_sums + place)), floats,
                          m_sums + place);
            }
        }
        storeHeads(laneSums(dots), ofWeights + first, count);
    }

    std::int64_t m_heads;
    std::int64_t m_each;
    std::int64_t m_padded; ///< a head's width in our own rows
    std::int64_t m_toNextHead;
    float m_perHead;
    float* m_own;
    float* m_sums;
};

/// The gradient of mixed scores for the `own` end of the edges. Adds that of the learned row to `ofLearned`, if that is
/// given.
template <class Probe>
void mixedGradient(const Chunk chunk, ConstMatrix own, ConstMatrix other, const float* learned, float slope,
                   const float* ofScores, Matrix ofOwn, float* ofLearned, Probe probe)
{
    thread_local Scratch scratch;
    const std::int64_t width = own.columns;
    const std::int64_t each = width / chunk.heads;
    const std::int64_t padded = chunk.heads * paddedToVector(each);
    float* sums = scratch.reserve(2 * padded);
    // Summed for the chunk first, since one long sum would round more.
    float* forLearned = sums + padded;
    clearVectors(forLearned, padded);
    const auto forEachVector = [&](const auto& visit) HWY_ATTR {
        for (std::int64_t head = 0, place = 0; head < chunk.heads; ++head) {
            for (std::int64_t offset = 0; offset < each; offset += lanes, place += lanes) {
                visit(head, (head * each) + offset, place, each - offset);
            }
        }
    };
    const RowPrefetcher prefetcher(chunk, other);
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const float* here = own.row(row);
        probe.touch(here, width);
        probe.touch(ofOwn.row(row), width);
        clearVectors(sums, padded);
        const EdgeIndex end = chunk.graph.offsets[row + 1];
        for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge, ofScores += chunk.heads) {
            prefetcher.from(edge);
            const float* there = other.row(chunk.graph.sources[edge]);
            probe.touch(there, width);
            forEachVector([&](std::int64_t head, std::int64_t column, std::int64_t place, std::int64_t count) HWY_ATTR {
                const Vector both = hn::Add(loadUpTo(here + column, count), loadUpTo(there + column, count));
                const Vector passed = leaked(floats, hn::Set(floats, ofScores[head]), both, slope);
                hn::Store(hn::Add(passed, hn::Load(floats, sums + place)), floats, sums + place);
                hn::Store(hn::MulAdd(passed, both, hn::Load(floats, forLearned + place)), floats, forLearned + place);
            });
        }
        forEachVector([&](std::int64_t, std::int64_t column, std::int64_t place, std::int64_t count) HWY_ATTR {
            storeUpTo(hn::Mul(hn::Load(floats, sums + place), loadUpTo(learned + column, count)),
                      ofOwn.row(row) + column, count);
        });
    }
    if (ofLearned != nullptr) {
        forEachVector([&](std::int64_t, std::int64_t column, std::int64_t place, std::int64_t count) HWY_ATTR {
            storeUpTo(hn::Add(hn::Load(floats, forLearned + place), loadUpTo(ofLearned + column, count)),
                      ofLearned + column, count);
        });
    }
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
