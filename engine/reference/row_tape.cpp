#include "engine/reference/row_tape.h"

#include <numbers>
#include <numeric>
#include <ranges>

namespace gnnscope {

using Cell = RowTape::Cell;

void Cell::give(const Row& more)
{
    gradient.resize(value.size());
    addScaled(gradient, 1, more.data());
}

RowTape::RowTape(const Weights& weights, const Rounding& rounding) : m_weights(weights), m_rounding(rounding)
{
    for (const std::vector<float>& each : weights) {
        gradients.emplace_back(each.size());
    }
}

Cell* RowTape::add(Row value, std::function<void(const Row&)> backward)
{
    return &m_cells.emplace_back(
        Cell{.value = m_rounding.disturbed(std::move(value), 0), .backward = std::move(backward)});
}

void RowTape::runBackward()
{
    for (const Cell& cell : m_cells | std::views::reverse) {
        if (cell.backward && !cell.gradient.empty()) {
            cell.backward(m_rounding.disturbed(cell.gradient, 1));
        }
    }
}

void RowTape::clear()
{
    m_cells.clear();
    nearestKink = HUGE_VAL;
}

Cell* RowTape::parameter(int index)
{
    return add({m_weights[index].begin(), m_weights[index].end()},
               [this, index](const Row& gradient) { addScaled(gradients[index], 1, gradient.data()); });
}

void RowTape::noteKinks(const Operator& op, const Row& input)
{
    const bool bends = op.kind == OperatorKind::Relu || op.mapping.hasKink();
    for (const double number : input) {
        // An exact zero, as from empty memory, is one in every precision.
        if (op.mapping.kind == Mapping::Kind::Clamp) {
            nearestKink =
                std::min({nearestKink, std::abs(number - op.mapping.scale), std::abs(number - op.mapping.shift)});
        } else if (bends && number != 0) {
            nearestKink = std::min(nearestKink, std::abs(number));
        }
    }
}

Cell* RowTape::combine(const Operator& op, Cell* input, Cell* other)
{
    using Term = RowRule::Term;
    noteKinks(op, input->value);
    const RowRule rule{op, op.parameter != none ? m_weights[op.parameter].data() : nullptr, m_rounding, 2};
    Cell* result = add(rule.value(input->value, other != nullptr ? other->value : Row()), {});
    result->backward = [=, this](const Row& gradient) {
        const auto terms = [&](Term term) {
            const Cell* read = term == Term::Input ? input : other;
            return term == Term::Result ? result->value : read->value;
        };
        input->give(rule.gradient(Term::Input, input->value.size(), gradient, terms));
        if (other != nullptr) {
            other->give(rule.gradient(Term::Other, other->value.size(), gradient, terms));
        }
        if (rule.op.kind == OperatorKind::Transform) {
            Row& ofWeights = gradients[rule.op.parameter];
            for (std::size_t row = 0; row < input->value.size(); ++row) {
                for (std::size_t column = 0; column < gradient.size(); ++column) {
                    ofWeights[(row * gradient.size()) + column] += input->value[row] * gradient[column];
                }
            }
        } else if (rule.parameter != nullptr) {
            addScaled(gradients[rule.op.parameter], 1,
                      m_rounding.disturbed(rule.parameterTerm(gradient, terms), 1).data());
        }
    };
    return result;
}

Cell* RowTape::encode(const Operator& op, double span)
{
    Cell* frequencies = parameter(op.parameter);
    Cell* phases = parameter(op.parameter + 1);
    // Every back end works out an angle in float64, and rounds it only once it lies within one turn.
    const Row angles = rowOf(op.width, [&](std::size_t column) {
        const double angle = (m_weights[op.parameter][column] * span) + m_weights[op.parameter + 1][column];
        return m_rounding.exact() ? angle : m_rounding.disturbed(std::fmod(angle, 2 * std::numbers::pi), 2);
    });
    return add(rowOf(op.width, [&](std::size_t column) { return std::cos(angles[column]); }), [=](const Row& gradient) {
        const Row ofAngles =
            rowOf(gradient.size(), [&](std::size_t column) { return -gradient[column] * std::sin(angles[column]); });
        phases->give(ofAngles);
        frequencies->give(rowOf(gradient.size(), [&](std::size_t column) { return ofAngles[column] * span; }));
    });
}

Cell* RowTape::reduce(Reduction reduction, const std::vector<Cell*>& rows, std::size_t width)
{
    // How much of each row goes into each column.
    std::vector<Row> shares(rows.size(),
                            Row(width, reduction == Reduction::Mean ? 1 / static_cast<double>(rows.size()) : 1));
    for (std::size_t column = 0; isExtreme(reduction) && !rows.empty() && column < width; ++column) {
        const auto numberOf = [=](const Cell* row) {
            return (reduction == Reduction::Min ? -1 : 1) * row->value[column];
        };
        const double largest = numberOf(std::ranges::max(rows, {}, numberOf));
        const auto ties = static_cast<double>(std::ranges::count(rows, largest, numberOf));
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const double behind = largest - numberOf(rows[row]);
            shares[row][column] = behind == 0 ? 1 / ties : 0;
            nearestKink = behind == 0 ? nearestKink : std::min(nearestKink, behind);
        }
    }
    Row result(width);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        addScaled(result, 1, rowOf(width, [&](std::size_t column) {
                                 return shares[row][column] * rows[row]->value[column];
                             }).data());
    }
    return add(result, [=](const Row& gradient) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            rows[row]->give(rowOf(width, [&](std::size_t column) { return shares[row][column] * gradient[column]; }));
        }
    });
}

Cell* RowTape::softmax(const std::vector<Cell*>& rows, std::size_t own)
{
    const std::size_t width = rows[own]->value.size();
    const auto shareOf = [rows](std::size_t row, std::size_t column) {
        double sum = 0;
        for (const Cell* other : rows) {
            sum += std::exp(other->value[column] - rows[row]->value[column]);
        }
        return 1 / sum;
    };
    const Row shares = rowOf(width, [&](std::size_t column) { return shareOf(own, column); });
    return add(shares, [=, this](const Row& gradient) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            rows[row]->give(rowOf(width, [&](std::size_t column) {
                return gradient[column] * shares[column] *
                       ((row == own ? 1 : 0) - m_rounding.disturbed(shareOf(row, column), 2));
            }));
        }
    });
}

} // namespace gnnscope
