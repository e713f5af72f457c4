// The stages of attention that make a number for each edge and head. Highway includes this for each instruction set.
#if defined(GNNSCOPE_ATTENTION_SCORES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_ATTENTION_SCORES_INL_H
#undef GNNSCOPE_ATTENTION_SCORES_INL_H
#else
#define GNNSCOPE_ATTENTION_SCORES_INL_H
#endif

#include "engine/kernels/cpu/tasks.h"
#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {

/// Some whole rows of a graph. Its numbers are one for each edge and head, and their buffers start at its first edge.
struct Chunk {
    Adjacency graph;
    std::int64_t heads;
    EdgeIndex lastEdge; ///< of the graph
    int prefetchLines;
    std::int64_t begin = 0;
    std::int64_t end = 0;

    EdgeIndex firstEdge() const { return graph.offsets[begin]; }
    std::int64_t numbers() const { return placeOf(graph.offsets[end]); }
    std::int64_t placeOf(EdgeIndex edge) const { return (edge - firstEdge()) * heads; }

    /// Moves on to the next rows before `limit`, if there are any.
    bool advance(std::int64_t limit)
    {
        constexpr EdgeIndex usualEdges = 384;
        begin = end;
        while (end < limit && (end == begin || graph.offsets[end + 1] - firstEdge() <= usualEdges)) {
            ++end;
        }
        return end > begin;
    }
};

/// Asks for the rows of later edges while the present one is worked on.
class RowPrefetcher {
public:
    RowPrefetcher(const Chunk& chunk, ConstMatrix rows)
        : m_sources(chunk.graph.sources),
          m_lastEdge(chunk.lastEdge),
          m_rows(rows),
          m_ahead((chunk.prefetchLines * floatsPerLine + paddedToLine(rows.columns) - 1) / paddedToLine(rows.columns))
    {
    }

    /// In edges.
    std::int64_t ahead() const { return m_ahead; }

    HWY_INLINE void from(EdgeIndex edge) const
    {
        if (m_ahead > 0) {
            const float* row = m_rows.row(m_sources[std::min(edge + m_ahead, m_lastEdge)]);
            for (std::int64_t column = 0; column < m_rows.columns; column += floatsPerLine) {
                hwy::Prefetch(row + column);
            }
        }
    }

private:
    const NodeId* m_sources;
    EdgeIndex m_lastEdge;
    ConstMatrix m_rows;
    std::int64_t m_ahead;
};

// Most models have a few heads, which a short vector fits.
using HeadFloats = hn::CappedTag<float, 4>;
using HeadVector = hn::Vec<HeadFloats>;
inline constexpr HeadFloats headFloats;
inline constexpr std::int64_t headLanes = hn::MaxLanes(headFloats);

HWY_INLINE HeadVector loadHeads(const float* from, std::int64_t count)
{
    return count >= headLanes ? hn::LoadU(headFloats, from) : hn::LoadN(headFloats, from, count);
}

HWY_INLINE void storeHeads(HeadVector value, float* to, std::int64_t count)
{
    if (count >= headLanes) {
        hn::StoreU(value, headFloats, to);
    } else {
        hn::StoreN(value, headFloats, to, count);
    }
}

/// `value` times the slope of a leaky ReLU at `at`.
template <class Tag>
HWY_INLINE hn::Vec<Tag> leaked(Tag tag, hn::Vec<Tag> value, hn::Vec<Tag> at, float slope)
{
    return hn::IfThenElse(hn::Gt(at, hn::Zero(tag)), value, hn::Mul(value, hn::Set(tag, slope)));
}

/// Forward it writes the scores. Backward it turns their gradient into that of the sum inside the leaky ReLU.
template <bool backward, class Probe>
void additiveScores(const Chunk chunk, ConstMatrix atSource, ConstMatrix atTarget, float slope, float* numbers,
                    Probe probe)
{
    const RowPrefetcher prefetcher(chunk, atSource);
    for (std::int64_t head = 0; head < chunk.heads; head += headLanes) {
        const std::int64_t left = chunk.heads - head;
        float* number = numbers + head;
        for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
            const HeadVector own = loadHeads(atTarget.row(row) + head, left);
            probe.touch(atTarget.row(row) + head, 1);
            const EdgeIndex end = chunk.graph.offsets[row + 1];
            for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge, number += chunk.heads) {
                prefetcher.from(edge);
                const float* source = atSource.row(chunk.graph.sources[edge]) + head;
                probe.touch(source, 1);
                const HeadVector sum = hn::Add(own, loadHeads(source, left));
                storeHeads(leaked(headFloats, backward ? loadHeads(number, left) : sum, sum, slope), number, left);
            }
        }
    }
}

/// Within each head, `scale` × (source · own); or if mixed, learned · leaky(source + own) with `scale` as the slope.
template <bool mixed, class Probe>
void dotScores(const Chunk chunk, ConstMatrix atSource, ConstMatrix own, const float* learned, float scale,
               float* scores, Probe probe)
{
    const RowPrefetcher prefetcher(chunk, atSource);
    const std::int64_t each = own.columns / chunk.heads;
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const float* target = own.row(row);
        probe.touch(target, own.columns);
        const EdgeIndex end = chunk.graph.offsets[row + 1];
        for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge) {
            prefetcher.from(edge);
            const float* source = atSource.row(chunk.graph.sources[edge]);
            probe.touch(source, atSource.columns);
            for (std::int64_t start = 0; start < own.columns; start += each, source += each) {
                Vector sum = hn::Zero(floats);
                for (std::int64_t column = 0; column < each; column += lanes) {
                    const Vector first = loadUpTo(source + column, each - column);
                    const Vector second = loadUpTo(target + start + column, each - column);
                    const Vector both = hn::Add(first, second);
                    sum = mixed ? hn::MulAdd(leaked(floats, both, both, scale),
                                             loadUpTo(learned + start + column, each - column), sum)
                                : hn::MulAdd(first, second, sum);
                }
                *scores++ = hn::ReduceSum(floats, sum) * (mixed ? 1 : scale);
            }
        }
    }
}

/// Whether the powers of these scores, and their sums, are far from either end of a float's range.
inline bool areModerate(const float* scores, std::int64_t count)
{
    constexpr float moderate = 20;
    Vector largest = hn::Zero(floats);
    for (std::int64_t at = 0; at < count; at += lanes) {
        largest = hn::Max(largest, hn::Abs(loadUpTo(scores + at, count - at)));
    }
    return hn::ReduceMax(floats, largest) <= moderate;
}

inline void subtractLargestOfRows(const Chunk chunk, float* scores)
{
    const std::int64_t heads = chunk.heads;
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const std::int64_t end = chunk.placeOf(chunk.graph.offsets[row + 1]);
        for (std::int64_t head = 0; head < heads; head += headLanes) {
            const std::int64_t first = chunk.placeOf(chunk.graph.offsets[row]) + head;
            HeadVector largest = hn::Set(headFloats, -INFINITY);
            for (std::int64_t at = first; at < end; at += heads) {
                largest = hn::Max(largest, loadHeads(scores + at, heads - head));
            }
            for (std::int64_t at = first; at < end; at += heads) {
                storeHeads(hn::Sub(loadHeads(scores + at, heads - head), largest), scores + at, heads - head);
            }
        }
    }
}

/// In place.
inline void softmaxOfRows(const Chunk chunk, float* scores)
{
    const std::int64_t heads = chunk.heads;
    const std::int64_t count = chunk.numbers();
    if (!areModerate(scores, count)) {
        subtractLargestOfRows(chunk, scores);
    }
    // The powers run across rows, in whole vectors. Those below e^-50 count for nothing, and would become subnormal.
    for (std::int64_t at = 0; at < count; at += lanes) {
        storeUpTo(hn::Exp(floats, hn::Max(loadUpTo(scores + at, count - at), hn::Set(floats, -50.0F))), scores + at,
                  count - at);
    }
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const std::int64_t end = chunk.placeOf(chunk.graph.offsets[row + 1]);
        for (std::int64_t head = 0; head < heads; head += headLanes) {
            const std::int64_t first = chunk.placeOf(chunk.graph.offsets[row]) + head;
            HeadVector sum = hn::Zero(headFloats);
            for (std::int64_t at = first; at < end; at += heads) {
                sum = hn::Add(sum, loadHeads(scores + at, heads - head));
            }
            const HeadVector inverse = hn::Div(hn::Set(headFloats, 1.0F), sum);
            for (std::int64_t at = first; at < end; at += heads) {
                storeHeads(hn::Mul(loadHeads(scores + at, heads - head), inverse), scores + at, heads - head);
            }
        }
    }
}

/// Turns the gradient of the shares into that of the scores.
inline void softmaxGradientOfRows(const Chunk chunk, const float* shares, float* gradient)
{
    const std::int64_t heads = chunk.heads;
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const std::int64_t end = chunk.placeOf(chunk.graph.offsets[row + 1]);
        for (std::int64_t head = 0; head < heads; head += headLanes) {
            const std::int64_t first = chunk.placeOf(chunk.graph.offsets[row]) + head;
            const std::int64_t left = heads - head;
            HeadVector expected = hn::Zero(headFloats);
            for (std::int64_t at = first; at < end; at += heads) {
                expected = hn::MulAdd(loadHeads(shares + at, left), loadHeads(gradient + at, left), expected);
            }
            for (std::int64_t at = first; at < end; at += heads) {
                storeHeads(hn::Mul(loadHeads(shares + at, left), hn::Sub(loadHeads(gradient + at, left), expected)),
                           gradient + at, left);
            }
        }
    }
}

inline void sumsOfRows(const Chunk chunk, const float* numbers, Matrix sums)
{
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const std::int64_t end = chunk.placeOf(chunk.graph.offsets[row + 1]);
        for (std::int64_t head = 0; head < chunk.heads; head += headLanes) {
            HeadVector sum = hn::Zero(headFloats);
            for (std::int64_t at = chunk.placeOf(chunk.graph.offsets[row]) + head; at < end; at += chunk.heads) {
                sum = hn::Add(sum, loadHeads(numbers + at, chunk.heads - head));
            }
            storeHeads(sum, sums.row(row) + head, chunk.heads - head);
        }
    }
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
