#pragma once

#include "engine/reference/rows.h"
#include "support/random.h"

#include <bit>

namespace gnnscope {

/// How the reference rounds. The plain one does not. A trial disturbs every intermediate number by four times what
/// rounding to float32 can, in a way of its own, so the distance of its results from the plain ones shows how much
/// float32 can lose in each. That is Monte Carlo arithmetic (Parker, 1997).
class Rounding {
public:
    /// What a variant does that loses more than float32 must.
    struct Habits {
        bool sumsColumnsInSequence = false; ///< in a batch norm, as libtorch does
        double unitOfMessages = 0;          ///< the relative error of what a sum over neighbours reads, as in bfloat16
        double unitOfValues = 0;            ///< likewise of every value and gradient, where that is more than float32's
    };

    Rounding() = default;
    Rounding(int trial, const Habits& habits)
        : m_seed(Random(trial, "rounding").next() | 1), m_grid(1 + Random(trial, "grid").unit()), m_habits(habits)
    {
    }

    bool exact() const { return m_seed == 0; }
    const Habits& habits() const { return m_habits; }

    /// Equal numbers in one place move alike, as they do in float32. So ties stay ties, and the errors of equal rows
    /// add up instead of cancelling.
    double disturbed(double number, int place, double unit = unitOfTrial) const
    {
        return exact() ? number : number * (1 + (unit * ((2 * draw(std::bit_cast<std::uint64_t>(number), place)) - 1)));
    }

    Row disturbed(Row row, int place, double unit = unitOfTrial) const
    {
        for (std::size_t column = 0; !exact() && column < row.size(); ++column) {
            row[column] = disturbed(row[column], place, unit);
        }
        return row;
    }

    /// A value or a gradient on its way from one operator to the next.
    Row asStored(Row row, int place) const
    {
        return disturbed(std::move(row), place, std::max(unitOfTrial, m_habits.unitOfValues));
    }

    double slopeOf(const Mapping& mapping, double value, int place) const
    {
        const MappedNumber mapped = apply(mapping, value);
        return mapped.saturates && !exact() ? disturbed(1 + mapped.slope, place) - 1 : mapped.slope;
    }

    /// Adds one more term to a running sum, which a trial then rounds.
    template <class Number>
    void add(Row& sum, double factor, const Number* row) const
    {
        addScaled(sum, factor, row);
        if (exact() || factor == 0) {
            return;
        }
        constexpr std::uint64_t lastKeptBit = std::uint64_t{1} << 31;
        const double inverse = 1 / m_grid;
        for (double& number : sum) {
            const std::uint64_t bits = std::bit_cast<std::uint64_t>(number * m_grid) + (lastKeptBit / 2);
            number = std::bit_cast<double>(bits & ~(lastKeptBit - 1)) * inverse;
        }
    }

    /// Inputs that tie for a maximum share its gradient in proportion to this. Any division is right, so trials differ.
    double claimInTie(std::int64_t input) const { return exact() ? 1 : 1e-6 + std::pow(draw(input, none), 4); }

private:
    static constexpr double unitOfTrial = 0x1p-22;

    double draw(std::uint64_t key, int place) const { return Random(key ^ (m_seed * (place + 2)), "").unit(); }

    std::uint64_t m_seed = 0;
    double m_grid =
        1; ///< shifts the numbers that sums round to, or a sum of equal terms would drift alike in all trials
    Habits m_habits;
};

} // namespace gnnscope
