// What an instruction of a loop over blocks does to one row, or to one node's edges. A call has its formula, its
// operands a to d and its result, which may lie in global or in shared memory. A missing operand has no base.
#pragma once

#include "engine/kernels/cuda/launch.cuh"

#include <numbers>

namespace gnnscope::cuda {

#include "engine/kernels/interface/mappings-inl.h"

/// Whether each number of the result comes from the same place of the operands. Of a product, a is what cuBLAS gave.
constexpr bool goesByPlace(Primitive kind)
{
    return isElementwise(kind) || kind == Primitive::Product || kind == Primitive::Spread;
}

/// The others only say where rows lie.
constexpr bool doesWork(Primitive kind)
{
    return kind == Primitive::LookUp || (kind != Primitive::Array && !isView(kind));
}

constexpr bool reducesByNode(Primitive kind)
{
    return isReduction(kind) && kind <= Primitive::SumAtSource;
}

/// Whether a lane can take four columns at once.
inline bool fitsInFours(const RowView& result, std::span<const RowView> operands)
{
    const auto fits = [&](const RowView& rows) {
        if (rows.base != nullptr && rows.width != result.width) {
            return result.width / rows.width % 4 == 0;
        }
        return rows.width % 4 == 0 && rows.stride % 4 == 0 && reinterpret_cast<std::uintptr_t>(rows.base) % 16 == 0;
    };
    return fits(result) && std::ranges::all_of(operands, fits);
}

/// One row of an operand. A narrow one has a number for each head, and a missing one is zero.
struct OperandRow {
    const float* numbers;
    int columnsInHead;

    template <class View>
    __device__ OperandRow(const View& rows, std::int64_t row, int width)
        : numbers(rows.base != nullptr ? rows.row(row) : nullptr),
          columnsInHead(rows.base != nullptr && rows.width != width ? width / static_cast<int>(rows.width) : 1)
    {
    }

    template <int count>
    __device__ Pack<count> at(int column) const
    {
        if (numbers != nullptr && columnsInHead == 1) {
            return Pack<count>::at(numbers + column);
        }
        Pack<count> same;
        for (int index = 0; index < count; ++index) {
            same[index] = numbers != nullptr ? numbers[column / columnsInHead] : 0;
        }
        return same;
    }
};

/// `place` is that of the first number among all rows' numbers.
template <int count, class Call>
__device__ Pack<count> combine(const Call& call, Pack<count> a, Pack<count> b, Pack<count> c, Pack<count> d,
                               std::int64_t place)
{
    const Formula& formula = call.formula;
    const auto each = [&](const auto& resultAt) {
        Pack<count> result;
#pragma unroll
        for (int index = 0; index < count; ++index) {
            const float number = resultAt(index);
            result[index] = formula.relu && number < 0 ? 0 : number;
        }
        return result;
    };
    switch (formula.kind) {
    case Primitive::Add:
    case Primitive::Product:
        return each([&](int at) { return a[at] + b[at] + c[at] + d[at]; });
    case Primitive::Multiply:
        return each([&](int at) { return fmaf(a[at], b[at], c[at]); });
    case Primitive::Relu:
        return each([&](int at) { return a[at] < 0 ? 0 : a[at]; });
    case Primitive::Map:
    case Primitive::Slope: {
        const bool maps = formula.kind == Primitive::Map;
        if (!maps && formula.mapping.kind == Mapping::Kind::Sigmoid) {
            return each([&](int at) { return a[at] * (1 - a[at]) * b[at]; });
        }
        const auto scale = static_cast<float>(formula.mapping.scale);
        const auto shift = static_cast<float>(formula.mapping.shift);
        return each([&](int at) {
            float slope = 0;
            const float value = mapNumber(formula.mapping.kind, scale, shift, a[at] + (maps ? b[at] : 0), slope);
            return maps ? value : slope * b[at];
        });
    }
    case Primitive::Gate:
        return each([&](int at) { return b[at] > 0 ? a[at] : 0; });
    case Primitive::Match:
        return each([&](int at) { return a[at] == b[at] ? c[at] : 0; });
    case Primitive::Dropout:
        return each([&](int at) { return a[at] * call.dropout.factorAt(place + at); });
    default:
        return each([&](int at) { return a[at]; });
    }
}

template <int count, class Call>
__device__ void computeByPlace(const Call& call, std::int64_t row, int lane, int lanes)
{
    const auto width = static_cast<int>(call.out.width);
    const OperandRow a(call.a, row, width);
    const OperandRow b(call.b, row, width);
    const OperandRow c(call.c, row, width);
    const OperandRow d(call.d, row, width);
    float* result = call.out.row(row);
    const bool isRenumbered = call.numbers != nullptr && call.formula.kind == Primitive::Dropout;
    const std::int64_t number = isRenumbered ? call.numbers[call.first + row] : call.first + row;
    for (int column = lane * count; column < width; column += lanes * count) {
        *reinterpret_cast<Pack<count>*>(result + column) =
            combine(call, a.at<count>(column), b.at<count>(column), c.at<count>(column), d.at<count>(column),
                    (number * width) + column);
    }
}

/// a × b, or a alone.
template <class Call>
__device__ float termAt(const Call& call, std::int64_t row, int column)
{
    const float a = call.a.row(row)[column];
    return call.b.base != nullptr ? a * OperandRow(call.b, row, static_cast<int>(call.a.width)).at<1>(column)[0] : a;
}

template <class Call>
__device__ float sumOfTerms(const Call& call, std::int64_t row, int first, int step, int count)
{
    float sum = 0;
    for (int term = 0; term < count; ++term) {
        sum += termAt(call, row, first + (term * step));
    }
    return sum;
}

/// For an instruction whose result has another shape than a.
template <class Call>
__device__ float reshapedAt(const Call& call, std::int64_t row, int column)
{
    const auto width = static_cast<int>(call.out.width);
    const auto widthOfA = static_cast<int>(call.a.width);
    const int first = call.formula.first;
    const float* a = call.a.row(row);
    switch (call.formula.kind) {
    case Primitive::Join:
        return column < widthOfA ? a[column] : call.b.row(row)[column - widthOfA];
    case Primitive::Place:
        return column >= first && column < first + widthOfA ? a[column - first] : 0;
    case Primitive::HeadSum:
        return sumOfTerms(call, row, column * (widthOfA / width), 1, widthOfA / width);
    case Primitive::Fold:
        return sumOfTerms(call, row, column, width, widthOfA / width);
    case Primitive::Repeat:
        return a[column % widthOfA];
    default:
        float largest = a[0];
        for (int other = 1; other < widthOfA; ++other) {
            largest = fmaxf(largest, a[other]);
        }
        return largest;
    }
}

template <class Call>
__device__ std::uint32_t equalitiesAt(const Call& call, std::int64_t row, int word)
{
    std::uint32_t bits = 0;
    for (int bit = 0, column = word * bitsInWord; bit < bitsInWord && column < call.a.width; ++bit, ++column) {
        bits |= (call.a.row(row)[column] == call.b.row(row)[column] ? 1U : 0U) << bit;
    }
    return bits;
}

/// One lane's share, of any instruction that takes its rows one by one.
template <class Call>
__device__ void computeRow(const Call& call, std::int64_t row, int lane, int lanes)
{
    const Primitive kind = call.formula.kind;
    if (goesByPlace(kind)) {
        call.inFours ? computeByPlace<4>(call, row, lane, lanes) : computeByPlace<1>(call, row, lane, lanes);
        return;
    }
    if (kind == Primitive::LookUp) {
        if (lane == 0) {
            const_cast<std::int32_t*>(call.out.index)[row] = static_cast<std::int32_t>(*call.b.row(row));
        }
        return;
    }
    for (int column = lane; column < call.out.width; column += lanes) {
        if (kind == Primitive::SumAtIndex) {
            // Rows of a table are shared in no order, so this alone uses atomics, and its last bits may differ between
            // runs.
            atomicAdd(call.out.row(row) + column, call.a.row(row)[column]);
        } else if (kind == Primitive::Equality) {
            reinterpret_cast<std::uint32_t*>(call.out.row(row))[column] = equalitiesAt(call, row, column);
        } else {
            call.out.row(row)[column] = reshapedAt(call, row, column);
        }
    }
}

/// What a reduction holds of one column: a sum, or an extreme and how many rows attain it.
struct Reduced {
    Primitive kind;
    float value;
    float ties;

    /// Unless it is `fresh`, earlier rows have left a result there.
    __device__ Reduced(Primitive of, bool fresh, const float* result, const float* tiesOfResult)
        : kind(of), value(fresh ? nothing() : *result), ties(fresh || tiesOfResult == nullptr ? 0 : *tiesOfResult)
    {
    }

    __device__ bool sums() const { return kind != Primitive::LargestAtTarget && kind != Primitive::SmallestAtTarget; }
    __device__ float sign() const { return kind == Primitive::SmallestAtTarget ? -1 : 1; }
    __device__ float nothing() const { return sums() ? 0 : sign() * -INFINITY; }

    __device__ void take(float term, float tiesOfTerm)
    {
        if (sums()) {
            value += term;
        } else if (sign() * term > sign() * value) {
            value = term;
            ties = tiesOfTerm;
        } else if (term == value) {
            ties += tiesOfTerm;
        }
    }

    __device__ void store(float* result, float* tiesOfResult) const
    {
        *result = value;
        if (tiesOfResult != nullptr) {
            *tiesOfResult = ties;
        }
    }
};

/// One column of the rows from `first` up to `end`, into a row of results and perhaps one of ties.
template <class Call>
__device__ void reduceColumn(const Call& call, std::int64_t first, std::int64_t end, int column, bool fresh,
                             float* results, float* ties)
{
    float* const ownTies = ties != nullptr ? ties + column : nullptr;
    // These rows by themselves first, since one long sum would round more.
    Reduced own(call.formula.kind, true, nullptr, nullptr);
    for (std::int64_t row = first; row < end; ++row) {
        own.take(own.sums() ? termAt(call, row, column) : call.a.row(row)[column], 1);
    }
    Reduced total(call.formula.kind, fresh, results + column, ownTies);
    total.take(own.value, own.ties);
    total.store(results + column, ownTies);
}

} // namespace gnnscope::cuda
