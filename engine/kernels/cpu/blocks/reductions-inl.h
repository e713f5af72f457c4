// The instructions that reduce a block's rows into nodes, or into one row. A few vectors of the result stay in
// registers while a run of rows goes by. Highway includes this once for each instruction set.

#if defined(GNNSCOPE_BLOCK_REDUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_BLOCK_REDUCTIONS_INL_H
#undef GNNSCOPE_BLOCK_REDUCTIONS_INL_H
#else
#define GNNSCOPE_BLOCK_REDUCTIONS_INL_H
#endif

#include "engine/kernels/cpu/blocks/instructions.h"
#include "engine/kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE::blocks {

/// Shares are a factor with a number for each head, where no vector lies in two heads.
enum class Merge : std::uint8_t { Sum, SumOfProducts, SumOfShares, Largest, Smallest };

template <Merge how>
HWY_INLINE Vector merged(Vector held, Vector arriving)
{
    if constexpr (how == Merge::Largest) {
        return hn::Max(held, arriving);
    }
    return how == Merge::Smallest ? hn::Min(held, arriving) : hn::Add(held, arriving);
}

/// Counts the rows of the run that attain the extreme. The ties so far count only where it has not changed.
HWY_INLINE void countTies(const RowView& input, const NodeRun& run, std::int64_t column, std::int64_t count,
                          Vector extreme, Vector before, float* ties)
{
    Vector found =
        run.continues ? hn::IfThenElseZero(hn::Eq(before, extreme), loadUpTo(ties, count)) : hn::Zero(floats);
    for (std::int64_t row = run.begin; row < run.end; ++row) {
        found = hn::MaskedAddOr(found, hn::Eq(loadUpTo(input.row(row) + column, count), extreme), found,
                                hn::Set(floats, 1));
    }
    storeUpTo(found, ties, count);
}

/// Of `vectors` vectors from that column on, each with `count` numbers.
template <Merge how, int vectors>
HWY_INLINE void reduceColumns(const BlockCall& call, std::int64_t column, std::int64_t count)
{
    constexpr bool extreme = how == Merge::Largest || how == Merge::Smallest;
    constexpr float start = how == Merge::Largest ? -INFINITY : (how == Merge::Smallest ? INFINITY : 0);
    const RowView input = call.in[0];
    const RowView factor = call.in[1];
    const std::int64_t width = input.width;
    std::array<std::int64_t, vectors> heads{};
    for (int index = 0; how == Merge::SumOfShares && index < vectors; ++index) {
        heads[index] = (column + (index * lanes)) / (width / factor.width);
    }
    for (const NodeRun run : call.runs) {
        std::array<Vector, vectors> held;
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            held[index] = hn::Set(floats, start);
        }
        for (std::int64_t row = run.begin; row < run.end; ++row) {
            const float* numbers = input.row(row) + column;
            if (column == 0) {
                askAhead(input, row);
                askAhead(factor, row);
            }
            const float* factors = how == Merge::SumOfProducts || how == Merge::SumOfShares ? factor.row(row) : nullptr;
            HWY_UNROLL(4)
            for (int index = 0; index < vectors; ++index) {
                const Vector value = loadUpTo(numbers + (index * lanes), count);
                if constexpr (how == Merge::SumOfProducts) {
                    held[index] = hn::MulAdd(value, loadUpTo(factors + column + (index * lanes), count), held[index]);
                } else if constexpr (how == Merge::SumOfShares) {
                    held[index] = hn::MulAdd(value, hn::Set(floats, factors[heads[index]]), held[index]);
                } else {
                    held[index] = merged<how>(held[index], value);
                }
            }
        }
        float* result = run.borrowed ? call.borrowedRow : call.out.base + (run.node * width);
        HWY_UNROLL(4)
        for (int index = 0; index < vectors; ++index) {
            const std::int64_t at = column + (index * lanes);
            const Vector before = run.continues ? loadUpTo(result + at, count) : hn::Set(floats, start);
            const Vector total = merged<how>(before, held[index]);
            storeUpTo(total, result + at, count);
            if (extreme && call.ties != nullptr) {
                countTies(input, run, at, count, total, before,
                          (run.borrowed ? result + width : call.ties + (run.node * width)) + at);
            }
        }
    }
}

template <Merge how>
HWY_NOINLINE void reduceRuns(const BlockCall& call)
{
    constexpr int vectors = 4;
    const std::int64_t width = call.in[0].width;
    std::int64_t column = 0;
    for (; column + (vectors * lanes) <= width; column += vectors * lanes) {
        reduceColumns<how, vectors>(call, column, lanes);
    }
    for (; column < width; column += lanes) {
        reduceColumns<how, 1>(call, column, width - column);
    }
}

inline void sumRuns(const BlockCall& call)
{
    if (call.in[1].base == nullptr) {
        reduceRuns<Merge::Sum>(call);
    } else {
        call.in[1].width < call.in[0].width ? reduceRuns<Merge::SumOfShares>(call)
                                            : reduceRuns<Merge::SumOfProducts>(call);
    }
}

/// The whole block is one run, which continues the only row.
inline void sumColumns(const BlockCall& call)
{
    const NodeRun all{.end = static_cast<std::int32_t>(call.rows), .continues = true};
    BlockCall oneRun = call;
    oneRun.runs = {&all, 1};
    sumRuns(oneRun);
}

} // namespace gnnscope::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
