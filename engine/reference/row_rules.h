#pragma once

#include "engine/reference/rounding.h"

#include <functional>

// What each operator does to one row, in float64, forward and backward. The evaluators of static graphs and of streams
// differ only in how they find the rows.
namespace gnnscope {

/// A row of a norm before its gain.
struct Normalized {
    Row plain;
    Row factors; ///< that scaled each column
};

/// `moments` holds each column's mean, and then each one's variance.
Normalized normalizedBy(const Row& input, const Row& moments);
/// The gradient before the gain, and then its product with the normalized row.
Row normTerms(const Normalized& row, const Row& arriving, const float* gain);
/// `means` are those of the terms, over all the numbers that share their moments.
Row normInputGradient(const Normalized& row, const Row& terms, const Row& means);

/// An operator that reads only the same row of its inputs. The others throw std::logic_error.
struct RowRule {
    enum class Term : std::uint8_t { Input, Other, Result };
    /// Gives a row only when asked, since it may have to be worked out.
    using Terms = std::function<Row(Term)>;

    const Operator& op;
    const float* parameter;
    const Rounding& rounding;
    int place; ///< for the rounding

    Row value(Row input, const Row& other) const;
    /// Of the input or the other term, which is `width` numbers wide.
    Row gradient(Term term, std::size_t width, Row arriving, const Terms& terms) const;
    /// This row's part of the gradient of a bias, a gain or a head's scores.
    Row parameterTerm(const Row& arriving, const Terms& terms) const;
    /// Of a layer norm.
    Normalized normalized(const Row& input) const;
};

} // namespace gnnscope
