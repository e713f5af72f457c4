#pragma once

#include "engine/reference/row_rules.h"

#include <deque>
#include <functional>

namespace gnnscope {

/// Single rows in float64, each with the way back to those that it came from.
class RowTape {
public:
    struct Cell {
        Row value;
        Row gradient; ///< empty until one arrives
        std::function<void(const Row&)> backward;

        void give(const Row& more);
    };

    RowTape(const Weights& weights, const Rounding& rounding);

    Cell* constant(Row value) { return add(std::move(value), {}); }
    /// An operator that reads the same row of its inputs.
    Cell* combine(const Operator& op, Cell* input, Cell* other);
    Cell* encode(const Operator& op, double span);
    Cell* reduce(Reduction reduction, const std::vector<Cell*>& rows, std::size_t width);
    /// The share of `rows[own]`.
    Cell* softmax(const std::vector<Cell*>& rows, std::size_t own);

    /// Adds to `gradients`.
    void runBackward();
    void clear();

    std::vector<Row> gradients; ///< by parameter
    /// How near to a ReLU's kink, or to a tie for a maximum, any row has come since clear().
    double nearestKink = HUGE_VAL;

private:
    Cell* add(Row value, std::function<void(const Row&)> backward);
    void noteKinks(const Operator& op, const Row& input);
    Cell* parameter(int index);

    const Weights& m_weights;
    Rounding m_rounding;
    std::deque<Cell> m_cells;
};

} // namespace gnnscope
