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

Cell* RowTape::transform(const Operator& op, Cell* input)
{
    const std::size_t width = op.width;
    const float* weights = m_weights[op.parameter].data();
    Row product(width);
    for (std::size_t row = 0; row < input->value.size(); ++row) {
        m_rounding.add(product, input->value[row], weights + (row * width));
    }
    return add(product, [=, ofWeights = gradients[op.parameter].data()](const Row& gradient) {
        input->give(rowOf(input->value.size(), [&](std::size_t row) {
            for (std::size_t column = 0; column < width; ++column) {
                ofWeights[(row * width) + column] += input->value[row] * gradient[column];
            }
            return std::transform_reduce(gradient.begin(), gradient.end(), weights + (row * width), 0.0);
        }));
    });
}

Cell* RowTape::normalize(const Operator& op, Cell* input)
{
    const std::size_t width = op.width;
    const auto meanOf = [width](const auto& term) {
        return headSums(rowOf(width, term), 1)[0] / static_cast<double>(width);
    };
    const double mean = m_rounding.disturbed(meanOf([&](std::size_t column) { return input->value[column]; }), 2);
    const double spread =
        std::sqrt(meanOf([&](std::size_t column) { return std::pow(input->value[column] - mean, 2); }) + normEpsilon);
    const Row plain = rowOf(width, [&](std::size_t column) { return (input->value[column] - mean) / spread; });
    Cell* normalized = add(plain, [=](const Row& gradient) {
        const double level = meanOf([&](std::size_t column) { return gradient[column]; });
        const double tilt = meanOf([&](std::size_t column) { return gradient[column] * plain[column]; });
        input->give(rowOf(
            width, [&](std::size_t column) { return (gradient[column] - level - (plain[column] * tilt)) / spread; }));
    });
    return multiply(normalized, parameter(op.parameter));
}

Cell* RowTape::map(const Mapping& mapping, Cell* input)
{
    const Row& own = input->value;
    for (const double number : own) {
        // An exact zero, as from empty memory, is one in every precision.
        if (mapping.kind == Mapping::Kind::LeakyRelu && number != 0) {
            nearestKink = std::min(nearestKink, std::abs(number));
        }
    }
    return add(rowOf(own.size(), [&](std::size_t column) { return apply(mapping, own[column]).first; }),
               [=, this](const Row& gradient) {
                   input->give(rowOf(gradient.size(), [&](std::size_t column) {
                       return gradient[column] * m_rounding.slopeOf(mapping, input->value[column], 2);
                   }));
               });
}

Cell* RowTape::multiply(Cell* wide, Cell* narrow)
{
    const std::size_t width = wide->value.size();
    const auto times = [=](const Row& row, const Row& factor) {
        return rowOf(width, [&](std::size_t column) { return row[column] * ofHead(factor, column, width); });
    };
    return add(times(wide->value, narrow->value), [=](const Row& gradient) {
        wide->give(times(gradient, narrow->value));
        narrow->give(headSums(times(gradient, wide->value), narrow->value.size()));
    });
}

Cell* RowTape::combine(const Operator& op, Cell* input, Cell* other)
{
    const std::size_t width = op.width;
    const std::size_t before = input->value.size();
    switch (op.kind) {
    case OperatorKind::Transform:
        return transform(op, input);
    case OperatorKind::LayerNorm:
        return normalize(op, input);
    case OperatorKind::Relu:
        return map({Mapping::Kind::LeakyRelu, 0}, input);
    case OperatorKind::Map:
        return map(op.mapping, input);
    case OperatorKind::Multiply:
        return multiply(input, other);
    case OperatorKind::Bias:
    case OperatorKind::Add:
        other = op.kind == OperatorKind::Bias ? parameter(op.parameter) : other;
        return add(
            rowOf(width,
                  [&](std::size_t column) { return input->value[column] + ofHead(other->value, column, width); }),
            [=](const Row& gradient) {
                input->give(gradient);
                other->give(headSums(gradient, other->value.size()));
            });
    case OperatorKind::Concatenate:
        return add(rowOf(width,
                         [&](std::size_t column) {
                             return column < before ? input->value[column] : other->value[column - before];
                         }),
                   [=](const Row& gradient) {
                       input->give(gradient);
                       other->give({gradient.begin() + static_cast<std::ptrdiff_t>(before), gradient.end()});
                   });
    case OperatorKind::HeadScore:
    case OperatorKind::HeadSum:
        input = op.kind == OperatorKind::HeadScore ? multiply(input, parameter(op.parameter)) : input;
        return add(headSums(input->value, width), [=](const Row& gradient) {
            input->give(rowOf(before, [&](std::size_t column) { return ofHead(gradient, column, before); }));
        });
    case OperatorKind::HeadMean: {
        const double share = static_cast<double>(width) / static_cast<double>(before);
        Row mean(width);
        for (std::size_t start = 0; start < before; start += width) {
            addScaled(mean, share, &input->value[start]);
        }
        return add(mean, [=](const Row& gradient) {
            input->give(rowOf(before, [&](std::size_t column) { return share * gradient[column % width]; }));
        });
    }
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Aggregate:
    case OperatorKind::MaxK:
    case OperatorKind::Dropout:
    case OperatorKind::Softmax:
    case OperatorKind::BatchNorm:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    return input;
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
    for (std::size_t column = 0; reduction == Reduction::Max && !rows.empty() && column < width; ++column) {
        const auto numberOf = [column](const Cell* row) { return row->value[column]; };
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
