// The stages of attention, each over the edges of a few rows. Highway includes this once for each instruction set.
#if defined(GNNSCOPE_ATTENTION_STAGES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_ATTENTION_STAGES_INL_H
#undef GNNSCOPE_ATTENTION_STAGES_INL_H
#else
#define GNNSCOPE_ATTENTION_STAGES_INL_H
#endif

#include "engine/kernels/cpu/tasks.h"
#include "engine/kernels/cpu/vectors-inl.h"

#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <array>
#include <vector>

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
/// Sources that are only one head wide serve every head.
template <bool mixed, class Probe>
void dotScores(const Chunk chunk, ConstMatrix atSource, ConstMatrix own, const float* learned, float scale,
               float* scores, Probe probe)
{
    const RowPrefetcher prefetcher(chunk, atSource);
    const std::int64_t each = own.columns / chunk.heads;
    const std::int64_t toNextHead = atSource.columns < own.columns ? 0 : each;
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        const float* target = own.row(row);
        probe.touch(target, own.columns);
        const EdgeIndex end = chunk.graph.offsets[row + 1];
        for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge) {
            prefetcher.from(edge);
            const float* source = atSource.row(chunk.graph.sources[edge]);
            probe.touch(source, atSource.columns);
            for (std::int64_t start = 0; start < own.columns; start += each, source += toNextHead) {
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

/// In place.
inline void softmaxOfRows(const Chunk chunk, float* scores)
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
    // The powers run across rows, in whole vectors. Those below e^-50 count for nothing, and would become subnormal.
    const std::int64_t count = chunk.numbers();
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

/// One vector's worth of a row, which lies within one head.
struct Slot {
    int column;
    int head;
    int count;
    int from; ///< its column in the input
};

/// An input that is only one head wide serves every head.
inline std::vector<Slot> slotsOf(std::int64_t width, std::int64_t heads, bool oneHeadWide = false)
{
    std::vector<Slot> slots;
    const auto each = static_cast<int>(width / heads);
    for (int head = 0; head < heads; ++head) {
        for (int offset = 0; offset < each; offset += lanes) {
            const int column = (head * each) + offset;
            slots.push_back({column, head, std::min<int>(lanes, each - offset), oneHeadWide ? offset : column});
        }
    }
    return slots;
}

struct WeightedSum {
    const std::vector<Slot>& slots;
    ConstMatrix input;
    Epilogue epilogue;
    Matrix output;
};

/// These slots of one row stay in registers while its neighbours go by.
template <int count, bool whole, class Probe>
HWY_INLINE void weighSlots(const Chunk& chunk, const WeightedSum& sum, std::int64_t row, std::size_t firstSlot,
                           const float* weights, const RowPrefetcher& prefetcher, Probe probe)
{
    std::array<Slot, count> slots{};
    std::array<Vector, count> held;
    HWY_UNROLL(8)
    for (int index = 0; index < count; ++index) {
        slots[index] = sum.slots[firstSlot + index];
        held[index] = hn::Zero(floats);
    }
    const std::int64_t span = slots.back().column + slots.back().count - slots.front().column;
    const EdgeIndex end = chunk.graph.offsets[row + 1];
    weights += chunk.placeOf(chunk.graph.offsets[row]);
    for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge, weights += chunk.heads) {
        if (firstSlot == 0) {
            prefetcher.from(edge);
        }
        const float* source = sum.input.row(chunk.graph.sources[edge]);
        probe.follow(chunk.graph.sources[edge], row);
        probe.touch(source + slots.front().from, std::min(span, sum.input.columns - slots.front().from));
        // A part-filled slot reads on into the next head, and those lanes are dropped when it is stored. Only the last
        // rows of the input have nothing behind them to read.
        const bool mayReadOn = whole || source + sum.input.columns + lanes <= sum.input.row(sum.input.rows);
        HWY_UNROLL(8)
        for (int index = 0; index < count; ++index) {
            const float* from = source + slots[index].from;
            const Vector value =
                HWY_LIKELY(mayReadOn) ? hn::LoadU(floats, from) : hn::LoadN(floats, from, slots[index].count);
            held[index] = hn::MulAdd(hn::Set(floats, weights[slots[index].head]), value, held[index]);
        }
    }
    const std::int64_t rowStart = row * sum.output.columns;
    const bool streams = whole && isWorthStreaming(sum.output);
    HWY_UNROLL(8)
    for (int index = 0; index < count; ++index) {
        const std::int64_t stored = whole ? lanes : slots[index].count;
        storeOrStream(applyEpilogue(sum.epilogue, held[index], rowStart, slots[index].column, stored),
                      sum.output.data + rowStart + slots[index].column, stored, streams);
    }
    touchResult(probe, sum.epilogue, sum.output.data, rowStart, slots.front().column, span);
}

template <bool whole, class Probe>
HWY_NOINLINE void weighRowsWith(const Chunk chunk, const WeightedSum sum, const float* weights, Probe probe)
{
    const RowPrefetcher prefetcher(chunk, sum.input);
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        std::size_t slot = 0;
        for (; slot + 8 <= sum.slots.size(); slot += 8) {
            weighSlots<8, whole>(chunk, sum, row, slot, weights, prefetcher, probe);
        }
        if (slot + 4 <= sum.slots.size()) {
            weighSlots<4, whole>(chunk, sum, row, std::exchange(slot, slot + 4), weights, prefetcher, probe);
        }
        for (; slot < sum.slots.size(); ++slot) {
            weighSlots<1, whole>(chunk, sum, row, slot, weights, prefetcher, probe);
        }
    }
}

/// Each row of the output becomes the sum of its sources' rows, with each head weighted by its own number.
template <class Probe>
void weighRows(const Chunk& chunk, const WeightedSum& sum, const float* weights, Probe probe)
{
    if (sum.slots.back().count == lanes) {
        weighRowsWith<true>(chunk, sum, weights, probe);
    } else {
        weighRowsWith<false>(chunk, sum, weights, probe);
    }
}

/// As weighRows(), but the output is the mean of the heads. They are summed side by side, in one row that stays in L1.
template <class Probe>
void weighAndAverageRows(const Chunk& chunk, const WeightedSum& sum, const float* weights, Probe probe)
{
    thread_local Scratch scratch;
    float* heads = scratch.reserve(sum.input.columns);
    const WeightedSum everyRowInOnePlace{sum.slots, sum.input, {}, {.data = heads}};
    const std::int64_t each = sum.output.columns;
    const Vector share = hn::Set(floats, 1 / static_cast<float>(chunk.heads));
    for (Chunk one = chunk; one.begin < chunk.end; ++one.begin) {
        one.end = one.begin + 1;
        weighRows(one, everyRowInOnePlace, weights + chunk.placeOf(one.firstEdge()), probe);
        for (std::int64_t column = 0; column < each; column += lanes) {
            Vector total = hn::Zero(floats);
            for (std::int64_t head = 0; head < chunk.heads; ++head) {
                total = hn::Add(total, loadUpTo(heads + (head * each) + column, each - column));
            }
            storeUpTo(applyEpilogue(sum.epilogue, hn::Mul(total, share), one.begin * each, column, each - column),
                      sum.output.row(one.begin) + column, each - column);
        }
        touchResult(probe, sum.epilogue, sum.output.data, one.begin * each, 0, each);
    }
}

/// The gradient of mixed scores for one end of the edges: `sum.input` holds the other end's rows. Adds that of the
/// learned row to `ofLearned`, if that is given.
template <class Probe>
void mixedGradient(const Chunk chunk, const WeightedSum sum, ConstMatrix own, const float* learned, float slope,
                   const float* ofScores, float* ofLearned, Probe probe)
{
    const RowPrefetcher prefetcher(chunk, sum.input);
    for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
        probe.touch(own.row(row), own.columns);
        probe.touch(sum.output.row(row), own.columns);
        const EdgeIndex end = chunk.graph.offsets[row + 1];
        for (const Slot slot : sum.slots) {
            const Vector here = loadUpTo(own.row(row) + slot.column, slot.count);
            Vector total = hn::Zero(floats);
            Vector forLearned = hn::Zero(floats);
            const float* weight = ofScores + chunk.placeOf(chunk.graph.offsets[row]) + slot.head;
            for (EdgeIndex edge = chunk.graph.offsets[row]; edge < end; ++edge, weight += chunk.heads) {
                if (slot.column == 0) {
                    prefetcher.from(edge);
                }
                const float* there = sum.input.row(chunk.graph.sources[edge]) + slot.column;
                probe.touch(there, slot.count);
                const Vector both = hn::Add(here, loadUpTo(there, slot.count));
                const Vector passed = leaked(floats, hn::Set(floats, *weight), both, slope);
                total = hn::Add(total, passed);
                forLearned = hn::MulAdd(passed, both, forLearned);
            }
            storeUpTo(hn::Mul(total, loadUpTo(learned + slot.column, slot.count)), sum.output.row(row) + slot.column,
                      slot.count);
            if (ofLearned != nullptr) {
                storeUpTo(hn::Add(forLearned, loadUpTo(ofLearned + slot.column, slot.count)), ofLearned + slot.column,
                          slot.count);
            }
        }
    }
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
