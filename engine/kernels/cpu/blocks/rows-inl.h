// The instructions that work on each row of a block alone. Highway includes this once for each instruction set.

#if defined(GNNSCOPE_BLOCK_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_BLOCK_ROWS_INL_H
#undef GNNSCOPE_BLOCK_ROWS_INL_H
#else
#define GNNSCOPE_BLOCK_ROWS_INL_H
#endif

#include "engine/kernels/cpu/blocks/instructions.h"
#include "engine/kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE::blocks {

#include "engine/kernels/interface/mappings-inl.h"

/// Calls `visit(column, count)` for each vector of those columns. Only the last has fewer numbers than lanes.
template <bool unrolled = true, class Visit>
HWY_INLINE void forEachVector(std::int64_t begin, std::int64_t end, const Visit& visit)
{
    std::int64_t column = begin;
    if constexpr (unrolled && lanes > 1) {
        for (; column + (4 * lanes) <= end; column += 4 * lanes) {
            HWY_UNROLL(4)
            for (int index = 0; index < 4; ++index) {
                visit(column + (index * lanes), lanes);
            }
        }
        if (column == end) {
            return;
        }
    }
    for (; column + lanes <= end; column += lanes) {
        visit(column, lanes);
    }
    if (column < end) {
        visit(column, end - column);
    }
}

#define GNNSCOPE_INLINE_LAMBDA __attribute__((always_inline))

/// out = compute(a, b, c), where the first `operands` are read. With `ofHeads`, b has a number for each head.
template <int operands, bool ofHeads = false, bool unrolled = true, class Compute>
HWY_NOINLINE void eachNumber(const BlockCall& call, const Compute compute)
{
    const RowView a = call.in[0];
    const RowView b = call.in[1];
    const RowView c = call.in[2];
    const RowView out = call.out;
    // Rows without gaps are one long row, which spares narrow ones their part-filled vectors.
    const bool dense = !ofHeads && a.isDense() && b.isDense() && c.isDense() && out.isDense();
    const std::int64_t rows = dense ? 1 : call.rows;
    const std::int64_t heads = ofHeads ? b.width : 1;
    const std::int64_t headWidth = dense ? out.width * call.rows : out.width / heads;
    for (std::int64_t row = 0; row < rows; ++row) {
        const float* first = a.row(row);
        const float* second = operands > 1 ? b.row(row) : nullptr;
        const float* third = operands > 2 ? c.row(row) : nullptr;
        float* result = out.row(row);
        askAhead(a, row);
        askAhead(b, row);
        askAhead(c, row);
        const auto computeAt = [&](std::int64_t column, std::int64_t count, Vector ofHead) GNNSCOPE_INLINE_LAMBDA {
            storeUpTo(compute(loadUpTo(first + column, count),
                              operands > 1 && !ofHeads ? loadUpTo(second + column, count) : ofHead,
                              operands > 2 ? loadUpTo(third + column, count) : ofHead),
                      result + column, count);
        };
        if (ofHeads && headWidth == lanes) {
            for (std::int64_t head = 0; head < heads; ++head) {
                computeAt(head * lanes, lanes, hn::Set(floats, second[head]));
            }
            continue;
        }
        for (std::int64_t head = 0; head < heads; ++head) {
            const Vector ofHead = hn::Set(floats, ofHeads ? second[head] : 0);
            forEachVector<unrolled>(head * headWidth, (head + 1) * headWidth,
                                    [&](std::int64_t column, std::int64_t count)
                                        GNNSCOPE_INLINE_LAMBDA { computeAt(column, count, ofHead); });
        }
    }
}

template <bool multiplies, int operands>
void addOrMultiply(const BlockCall& call)
{
    const auto compute = [relu = call.formula->relu](Vector a, Vector b, Vector c) GNNSCOPE_INLINE_LAMBDA {
        Vector result = multiplies ? hn::Mul(a, b) : hn::Add(a, b);
        if constexpr (operands > 2) {
            result = multiplies ? hn::MulAdd(a, b, c) : hn::Add(result, c);
        }
        return relu ? hn::ZeroIfNegative(result) : result;
    };
    call.in[1].width < call.out.width ? eachNumber<operands, true>(call, compute) : eachNumber<operands>(call, compute);
}

template <bool multiplies>
void addOrMultiply(const BlockCall& call)
{
    call.in[2].base != nullptr ? addOrMultiply<multiplies, 3>(call) : addOrMultiply<multiplies, 2>(call);
}

/// With two operands, a Map takes their sum. `Kind` is a constant for the mappings that are worth a loop of their own.
template <bool ofSlope, int operands, class Kind>
void mapRows(const BlockCall& call, Kind kind)
{
    const auto scale = static_cast<float>(call.formula->mapping.scale);
    const auto shift = static_cast<float>(call.formula->mapping.shift);
    eachNumber<operands, false, std::is_class_v<Kind>>(
        call, [=](Vector a, Vector b, Vector /*c*/) GNNSCOPE_INLINE_LAMBDA {
            Vector slope;
            const Vector value =
                mapNumber(kind, constant(scale), constant(shift), operands > 1 && !ofSlope ? hn::Add(a, b) : a, slope);
            return ofSlope ? hn::Mul(slope, b) : value;
        });
}

inline void mapRows(const BlockCall& call)
{
    using Kind = Mapping::Kind;
    constexpr std::integral_constant<Kind, Kind::Sigmoid> sigmoid;
    const Kind kind = call.formula->mapping.kind;
    if (call.in[1].base != nullptr) {
        kind == Kind::Sigmoid ? mapRows<false, 2>(call, sigmoid) : mapRows<false, 2>(call, kind);
    } else if (kind == Kind::Affine) {
        mapRows<false, 1>(call, std::integral_constant<Kind, Kind::Affine>());
    } else {
        kind == Kind::Sigmoid ? mapRows<false, 1>(call, sigmoid) : mapRows<false, 1>(call, kind);
    }
}

inline void slopeRows(const BlockCall& call)
{
    if (call.formula->mapping.kind != Mapping::Kind::Sigmoid) {
        mapRows<true, 2>(call, call.formula->mapping.kind);
        return;
    }
    eachNumber<2>(call, [](Vector a, Vector b, Vector /*c*/)
                            GNNSCOPE_INLINE_LAMBDA { return hn::Mul(hn::NegMulAdd(a, a, a), b); });
}

/// The result's rows are also the last term.
inline void addIntoRows(const BlockCall& call)
{
    BlockCall sum = call;
    if (call.in[1].base != nullptr && call.formula->kind == Primitive::SumAtSource) {
        sum.in[2] = call.out;
        addOrMultiply<true, 3>(sum);
    } else {
        sum.in[1] = call.out;
        addOrMultiply<false, 2>(sum);
    }
}

template <int width>
void copyNarrowRows(const BlockCall& call)
{
    const RowView input = call.in[0];
    float* result = call.out.base;
    for (std::int64_t row = 0; row < call.rows; ++row) {
        hwy::CopyBytes<width * sizeof(float)>(input.row(row), result + (row * width));
    }
}

/// Dropout::factorAt(), on a vector of places.
inline void dropRows(const BlockCall& call)
{
    const hn::RebindToUnsigned<Floats> words;
    const Dropout dropout = call.dropout;
    for (std::int64_t row = 0; row < call.rows; ++row) {
        const std::int64_t number = call.numbers != nullptr ? call.numbers[row] : call.firstRow + row;
        const std::int64_t start = (call.keys != nullptr ? call.keys[number] : number) * call.out.width;
        const float* from = call.in[0].row(row);
        float* to = call.out.row(row);
        for (std::int64_t column = 0; column < call.out.width; column += lanes) {
            auto bits = hn::Xor(
                hn::Mul(hn::Iota(words, static_cast<std::uint32_t>(start + column)), hn::Set(words, 0x9e3779b9U)),
                hn::Set(words, dropout.seed));
            bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(words, 0x85ebca6bU));
            bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(words, 0xc2b2ae35U));
            const auto dropped = hn::RebindMask(floats, hn::Lt(bits, hn::Set(words, dropout.threshold)));
            const std::int64_t count = call.out.width - column;
            storeUpTo(hn::IfThenZeroElse(dropped, hn::Mul(loadUpTo(from + column, count), constant(dropout.scale))),
                      to + column, count);
        }
    }
}

/// Copies `count` columns from the column `start` on, or with `adds` adds them, to the result from the column `first`
/// on.
template <bool adds = false>
void copyColumns(const BlockCall& call, const RowView input, std::int64_t first, std::int64_t start, std::int64_t count)
{
    const RowView out = call.out;
    for (std::int64_t row = 0; row < call.rows; ++row) {
        const float* from = input.row(row) + start;
        askAhead(input, row);
        float* to = out.row(row) + first;
        forEachVector(0, count, [&](std::int64_t column, std::int64_t left) GNNSCOPE_INLINE_LAMBDA {
            const Vector value = loadUpTo(from + column, left);
            storeUpTo(adds ? hn::Add(loadUpTo(to + column, left), value) : value, to + column, left);
        });
    }
}

/// Lane i of the result is the sum of the lanes of `vectors[i]`. Neighbours are added level by level, which takes far
/// fewer shuffles than reducing each vector alone.
HWY_INLINE Vector sumOfEach(const std::array<Vector, lanes>& vectors)
{
    std::array<Vector, lanes> level = vectors;
#if HWY_TARGET != HWY_SCALAR
    HWY_UNROLL(4)
    for (std::int64_t count = lanes / 2; count > 0; count /= 2) {
        HWY_UNROLL(8)
        for (std::int64_t pair = 0; pair < count; ++pair) {
            const Vector low = level[2 * pair];
            const Vector high = level[(2 * pair) + 1];
            level[pair] = hn::Add(hn::ConcatEven(floats, high, low), hn::ConcatOdd(floats, high, low));
        }
    }
#endif
    return level[0];
}

template <bool hasFactor>
void sumHeads(const BlockCall& call)
{
    const RowView a = call.in[0];
    const RowView b = call.in[1];
    const std::int64_t heads = call.out.width;
    const std::int64_t headWidth = a.width / heads;
    const std::int64_t rows = call.rows;
    float* result = call.out.base;
    std::array<Vector, lanes> waiting;
    waiting.fill(hn::Zero(floats));
    std::int64_t count = 0;
    for (std::int64_t row = 0; row < rows; ++row) {
        const float* first = a.row(row);
        const float* second = hasFactor ? b.row(row) : nullptr;
        askAhead(a, row);
        askAhead(b, row);
        for (std::int64_t head = 0; head < heads; ++head) {
            Vector sum = hn::Zero(floats);
            const auto addAt = [&](std::int64_t column, std::int64_t left) GNNSCOPE_INLINE_LAMBDA {
                const Vector value = loadUpTo(first + column, left);
                sum = hasFactor ? hn::MulAdd(value, loadUpTo(second + column, left), sum) : hn::Add(sum, value);
            };
            headWidth == lanes ? addAt(head * lanes, lanes)
                               : forEachVector(head * headWidth, (head + 1) * headWidth, addAt);
            waiting[count++] = sum;
            if (count == lanes) {
                hn::StoreU(sumOfEach(waiting), floats, std::exchange(result, result + lanes));
                count = 0;
            }
        }
    }
    if (count > 0) {
        storeUpTo(sumOfEach(waiting), result, count);
    }
}

inline void spreadHeads(const BlockCall& call)
{
    BlockCall spread = call;
    spread.in = {call.out, call.in[0]};
    eachNumber<2, true>(spread, [](Vector /*a*/, Vector b, Vector /*c*/) GNNSCOPE_INLINE_LAMBDA { return b; });
}

inline void findLargest(const BlockCall& call)
{
    for (std::int64_t row = 0; row < call.rows; ++row) {
        const float* numbers = call.in[0].row(row);
        Vector largest = constant(numbers[0]);
        for (std::int64_t column = 0; column < call.in[0].width; column += lanes) {
            largest = hn::Max(largest, hn::LoadNOr(largest, floats, numbers + column, call.in[0].width - column));
        }
        *call.out.row(row) = hn::ReduceMax(floats, largest);
    }
}

/// Only the check asks for this, so it is not tuned.
inline void markEqualities(const BlockCall& call)
{
    for (std::int64_t row = 0; row < call.rows; ++row) {
        const float* left = call.in[0].row(row);
        const float* right = call.in[1].row(row);
        for (std::int64_t first = 0; first < call.in[0].width; first += bitsInWord) {
            std::uint32_t word = 0;
            for (std::int64_t column = first; column < std::min(first + bitsInWord, call.in[0].width); ++column) {
                word |= (left[column] == right[column] ? 1U : 0U) << (column - first);
            }
            hwy::CopyBytes<sizeof word>(&word, call.out.row(row) + (first / bitsInWord));
        }
    }
}

} // namespace gnnscope::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
