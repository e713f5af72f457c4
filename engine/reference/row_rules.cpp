#include "engine/reference/row_rules.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace gnnscope {

Normalized normalizedBy(const Row& input, const Row& moments)
{
    const std::size_t width = input.size();
    const Row factors =
        rowOf(width, [&](std::size_t column) { return 1 / std::sqrt(moments[width + column] + normEpsilon); });
    return {rowOf(width, [&](std::size_t column) { return (input[column] - moments[column]) * factors[column]; }),
            factors};
}

Row normTerms(const Normalized& row, const Row& arriving, const float* gain)
{
    const std::size_t width = row.plain.size();
    Row terms(2 * width);
    for (std::size_t column = 0; column < width; ++column) {
        terms[column] = arriving[column] * gain[column];
        terms[width + column] = terms[column] * row.plain[column];
    }
    return terms;
}

Row normInputGradient(const Normalized& row, const Row& terms, const Row& means)
{
    const std::size_t width = row.plain.size();
    return rowOf(width, [&](std::size_t column) {
        return row.factors[column] * (terms[column] - means[column] - (row.plain[column] * means[width + column]));
    });
}

Normalized RowRule::normalized(const Row& input) const
{
    const std::size_t width = op.width;
    const double mean = headSums(input, 1)[0] / op.width;
    const Row squares = rowOf(width, [&](std::size_t column) { return std::pow(input[column] - mean, 2); });
    Row moments(width, mean);
    moments.resize(2 * width, headSums(squares, 1)[0] / op.width);
    return normalizedBy(input, rounding.disturbed(std::move(moments), place));
}

Row RowRule::value(Row input, const Row& other) const
{
    const std::size_t width = op.width;
    switch (op.kind) {
    case OperatorKind::Transform: {
        Row product(width);
        for (std::size_t column = 0; column < input.size(); ++column) {
            rounding.add(product, input[column], parameter + (column * width));
        }
        return product;
    }
    case OperatorKind::Bias:
        addScaled(input, 1, parameter);
        return input;
    case OperatorKind::Add:
        return rowOf(width, [&](std::size_t column) { return input[column] + ofHead(other, column, width); });
    case OperatorKind::Multiply:
        return rowOf(width, [&](std::size_t column) { return input[column] * ofHead(other, column, width); });
    case OperatorKind::Relu:
        return rowOf(width, [&](std::size_t column) { return input[column] < 0 ? 0 : input[column]; });
    case OperatorKind::MaxK:
        return rowOf(width, [&](std::size_t column) {
            const auto own = input.begin() + static_cast<std::ptrdiff_t>(column);
            const auto ahead = std::count_if(input.begin(), own, [&](double each) { return each >= *own; }) +
                               std::count_if(own, input.end(), [&](double each) { return each > *own; });
            return ahead < op.keep ? *own : 0;
        });
    case OperatorKind::Map:
        return rowOf(width, [&](std::size_t column) { return apply(op.mapping, input[column]).value; });
    case OperatorKind::Concatenate:
        input.insert(input.end(), other.begin(), other.end());
        return input;
    case OperatorKind::HeadScore:
        return headSums(rowOf(input.size(), [&](std::size_t column) { return input[column] * parameter[column]; }),
                        width);
    case OperatorKind::HeadSum:
        return headSums(input, width);
    case OperatorKind::HeadMean: {
        Row mean(width);
        for (std::size_t start = 0; start < input.size(); start += width) {
            addScaled(mean, static_cast<double>(width) / static_cast<double>(input.size()), &input[start]);
        }
        return mean;
    }
    case OperatorKind::LayerNorm:
        return rowOf(width, [&, plain = normalized(input).plain](std::size_t column) {
            return plain[column] * parameter[column];
        });
    case OperatorKind::Slice:
        return rowOf(width, [&](std::size_t column) { return input[op.firstColumn + column]; });
    case OperatorKind::LogSoftmax:
        return rowOf(width, [&, total = logSumExp(input)](std::size_t column) {
            return input[column] - rounding.disturbed(total, place);
        });
    case OperatorKind::Scalar:
        return {parameter, parameter + width};
    case OperatorKind::Embedding:
        return rowOf(width, [&, kind = std::lround(input[0])](std::size_t column) {
            return parameter[(kind * width) + column];
        });
    case OperatorKind::Dropout: // a check leaves it out
        return input;
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Aggregate:
    case OperatorKind::Softmax:
    case OperatorKind::BatchNorm:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    throw std::logic_error("this operator does not work on one row alone");
}

Row RowRule::gradient(Term term, std::size_t width, Row arriving, const Terms& terms) const
{
    const bool asOther = term == Term::Other;
    const std::size_t whole = op.width;
    switch (op.kind) {
    case OperatorKind::Transform:
        return rowOf(width, [&](std::size_t column) {
            return std::transform_reduce(arriving.begin(), arriving.end(), parameter + (column * whole), 0.0);
        });
    case OperatorKind::Add:
        return headSums(arriving, width);
    case OperatorKind::Multiply:
        return headSums(rowOf(whole,
                              [&, factor = terms(asOther ? Term::Input : Term::Other)](std::size_t column) {
                                  return arriving[column] * ofHead(factor, column, whole);
                              }),
                        width);
    case OperatorKind::Relu:
    case OperatorKind::MaxK:
        return rowOf(width, [&, output = terms(Term::Result)](std::size_t column) {
            return output[column] != 0 ? arriving[column] : 0;
        });
    case OperatorKind::Map:
        return rowOf(width, [&, input = terms(Term::Input)](std::size_t column) {
            return arriving[column] * rounding.slopeOf(op.mapping, input[column], place);
        });
    case OperatorKind::Concatenate:
        return rowOf(width, [&](std::size_t column) { return arriving[(asOther ? whole - width : 0) + column]; });
    case OperatorKind::HeadScore:
        return rowOf(width, [&](std::size_t column) { return ofHead(arriving, column, width) * parameter[column]; });
    case OperatorKind::HeadSum:
        return rowOf(width, [&](std::size_t column) { return ofHead(arriving, column, width); });
    case OperatorKind::HeadMean:
        return rowOf(width, [&](std::size_t column) {
            return arriving[column % whole] * static_cast<double>(whole) / static_cast<double>(width);
        });
    case OperatorKind::LayerNorm: {
        const Normalized row = normalized(terms(Term::Input));
        const Row own = normTerms(row, arriving, parameter);
        const Row means = rowOf(
            2 * width, [&, sums = headSums(own, 2)](std::size_t index) { return sums[index / width] / op.width; });
        return normInputGradient(row, own, rounding.disturbed(means, place));
    }
    case OperatorKind::Slice: {
        Row padded(width);
        std::ranges::copy(arriving, padded.begin() + op.firstColumn);
        return padded;
    }
    case OperatorKind::LogSoftmax:
        return rowOf(width, [&, result = terms(Term::Result), total = headSums(arriving, 1)[0]](std::size_t column) {
            return arriving[column] - (rounding.disturbed(std::exp(result[column]), place) * total);
        });
    case OperatorKind::Scalar:
    case OperatorKind::Embedding:
        return Row(width);
    case OperatorKind::Bias:
    case OperatorKind::Dropout:
        return arriving;
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Aggregate:
    case OperatorKind::Softmax:
    case OperatorKind::BatchNorm:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    throw std::logic_error("this operator does not work on one row alone");
}

Row RowRule::parameterTerm(const Row& arriving, const Terms& terms) const
{
    if (op.kind == OperatorKind::Bias || op.kind == OperatorKind::Scalar) {
        return arriving;
    }
    const Row scaled = op.kind == OperatorKind::LayerNorm ? normalized(terms(Term::Input)).plain : terms(Term::Input);
    return rowOf(scaled.size(),
                 [&](std::size_t column) { return scaled[column] * ofHead(arriving, column, scaled.size()); });
}

} // namespace gnnscope
