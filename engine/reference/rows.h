#pragma once

#include "engine/ir/model.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>
#include <vector>

namespace gnnscope {

using Row = std::vector<double>;

template <class Number>
void addScaled(Row& sum, double factor, const Number* row)
{
    for (std::size_t column = 0; factor != 0 && column < sum.size(); ++column) {
        sum[column] += factor * row[column];
    }
}

/// `make(column)` for each column.
template <class Make>
Row rowOf(std::size_t width, const Make& make)
{
    Row row(width);
    for (std::size_t column = 0; column < width; ++column) {
        row[column] = make(column);
    }
    return row;
}

/// The number of `narrow` that stands for this column of a row of that width.
inline double ofHead(const Row& narrow, std::size_t column, std::size_t width)
{
    return narrow.size() == width ? narrow[column] : narrow[column / (width / narrow.size())];
}

inline Row headSums(const Row& row, std::size_t heads)
{
    Row sums(heads);
    const std::size_t each = row.size() / heads;
    for (std::size_t head = 0; head < heads; ++head) {
        for (std::size_t column = head * each; column < (head + 1) * each; ++column) {
            sums[head] += row[column];
        }
    }
    return sums;
}

inline double sigmoid(double value)
{
    return 1 / (1 + std::exp(-value));
}

inline double logSumExp(const Row& scores)
{
    const double largest = std::ranges::max(scores);
    double sum = 0;
    for (const double score : scores) {
        sum += std::exp(score - largest);
    }
    return largest + std::log(sum);
}

inline double largestSizeIn(const Row& row)
{
    return std::abs(std::ranges::max(row, {}, [](double number) { return std::abs(number); }));
}

struct MappedNumber {
    double value;
    double slope;
    bool saturates = false; ///< float32 gets the slope as a difference from 1, so a small one has few digits
};

inline MappedNumber apply(const Mapping& mapping, double value)
{
    switch (mapping.kind) {
    case Mapping::Kind::LeakyRelu:
        return value > 0 ? MappedNumber{value, 1} : MappedNumber{mapping.scale * value, mapping.scale};
    case Mapping::Kind::Elu:
        return value > 0 ? MappedNumber{value, 1, true} : MappedNumber{std::expm1(value), std::exp(value), true};
    case Mapping::Kind::Sigmoid:
        return {sigmoid(value), sigmoid(value) * sigmoid(-value), true};
    case Mapping::Kind::Tanh:
        return {std::tanh(value), 1 - std::pow(std::tanh(value), 2), true};
    case Mapping::Kind::Exp:
        return {std::exp(value), std::exp(value)};
    case Mapping::Kind::Softplus:
        return {value > 40 ? value : std::log1p(std::exp(value)), sigmoid(value)};
    case Mapping::Kind::Gelu: {
        const double below = std::erfc(-value / std::numbers::sqrt2) / 2;
        return {value * below, below + (value * std::exp(-value * value / 2) / std::sqrt(2 * std::numbers::pi)), true};
    }
    case Mapping::Kind::Silu:
        return {value * sigmoid(value), sigmoid(value) * (1 + (value * sigmoid(-value))), true};
    case Mapping::Kind::Log:
        return {std::log(value), 1 / value};
    case Mapping::Kind::Abs:
        return {std::abs(value), value == 0 ? 0 : std::copysign(1.0, value)};
    case Mapping::Kind::Cos:
        return {std::cos(value), -std::sin(value)};
    case Mapping::Kind::Sqrt:
        return {std::sqrt(value), 0.5 / std::sqrt(value)};
    case Mapping::Kind::Clamp:
        return {std::clamp(value, mapping.scale, mapping.shift),
                value >= mapping.scale && value <= mapping.shift ? 1.0 : 0.0};
    case Mapping::Kind::Deviation:
        return value > leastVariance ? MappedNumber{std::sqrt(value), 0.5 / std::sqrt(value)} : MappedNumber{0, 0};
    case Mapping::Kind::Reciprocal:
        return {1 / value, -1 / (value * value)};
    case Mapping::Kind::InverseRoot: {
        const double result = 1 / std::sqrt((mapping.scale * value) + mapping.shift);
        return {result, -mapping.scale * std::pow(result, 3) / 2};
    }
    case Mapping::Kind::Affine:
        break;
    }
    return {(mapping.scale * value) + mapping.shift, mapping.scale};
}

/// Remembers a row for each node or graph. Threads that ask at once may each work it out.
class RowCache {
public:
    explicit RowCache(std::size_t count = 0) : m_rows(count), m_states(count) {}

    template <class Compute>
    Row get(std::int64_t index, const Compute& compute)
    {
        if (m_states[index].load(std::memory_order_acquire) == State::Known) {
            return m_rows[index];
        }
        Row row = compute();
        if (State expected = State::Unknown; m_states[index].compare_exchange_strong(expected, State::Claimed)) {
            m_rows[index] = row;
            m_states[index].store(State::Known, std::memory_order_release);
        }
        return row;
    }

private:
    enum class State : std::uint8_t { Unknown, Claimed, Known };

    std::vector<Row> m_rows;
    std::vector<std::atomic<State>> m_states;
};

} // namespace gnnscope
