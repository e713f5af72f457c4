#pragma once

#include "engine/ir/model.h"

#include <array>
#include <vector>

// Fused operators are broken down into a few primitives. Those are what is differentiated, and what a block of rows
// goes through in cache, so a new operator needs no kernel and no backward pass of its own.

namespace gnnscope {

/// What a formula has a row for.
enum class Space : std::uint8_t {
    One,  ///< a single row, or a matrix of weights
    Rows, ///< the nodes, or whatever else a chain of operators runs on
    Edges,
};

/// a, b, c and d are what a formula reads. Where b is narrower than a, it has a number for each head.
enum class Primitive : std::uint8_t {
    Array, ///< numbers that lie in memory

    // Views, which copy nothing. All but the last read a from memory.
    AtSource,
    AtTarget,
    Everywhere,
    LookUp,  ///< row b of the table a
    Columns, ///< from `first` on

    // Each number from the same place of its operands.
    Add,      ///< a + b + c
    Multiply, ///< a × b + c
    Relu,
    Map,
    Slope,   ///< b × the mapping's slope at a
    Gate,    ///< a where b is positive, and otherwise 0
    Match,   ///< c where a equals b, and otherwise 0
    Dropout, ///< `first` tells one mask from another
    Copy,

    // Each row from the same row of its operands.
    Product, ///< a × the weights b, + c + d
    Join,
    Place,   ///< a from the column `first` on, among zeros
    HeadSum, ///< of a × b within each head
    Spread,  ///< each head's number in all its columns
    Fold,    ///< the sum of the equal parts of a row
    Repeat,
    Largest,  ///< of a row
    Equality, ///< a bit for each column in which a equals b

    // Reductions over many rows.
    SumAtTarget,     ///< of a × b
    LargestAtTarget, ///< or 0 for a node without edges
    SmallestAtTarget,
    Ties, ///< how many edges attain the extreme a
    SumAtSource,
    SumAtIndex, ///< into the rows that the LookUp b reads
    ColumnSum,  ///< of a × b
    OuterSum,   ///< aᵀ × b, the gradient of weights
};

constexpr bool isView(Primitive kind)
{
    return kind >= Primitive::AtSource && kind <= Primitive::Columns;
}

constexpr bool isElementwise(Primitive kind)
{
    return kind >= Primitive::Add && kind <= Primitive::Copy;
}

constexpr bool isReduction(Primitive kind)
{
    return kind >= Primitive::SumAtTarget;
}

inline constexpr int bitsInWord = 32;

struct Formula {
    Primitive kind = Primitive::Array;
    std::array<int, 4> reads{none, none, none, none}; ///< earlier formulas; b, c and d may be missing
    Space space = Space::Rows;
    int width = 0;
    int height = 1; ///< in Space::One
    int first = 0;
    Mapping mapping;
    double dropRate = 0;
    bool transposed = false; ///< the weights of a Product
    bool relu = false;       ///< after a Product, an Add or a Multiply
    bool varies = false;     ///< a parameter lies behind it, so it gets a gradient

    /// Which of `reads` it takes whole from memory, and not row by row; none if it has no such operand.
    constexpr int readFromMemory() const
    {
        if (kind == Primitive::Product) {
            return 1;
        }
        return isView(kind) && kind != Primitive::Columns ? 0 : none;
    }

    bool operator==(const Formula&) const = default;
};

/// Formulas, each after those that it reads. Equal ones are listed once.
class Flow {
public:
    const Formula& operator[](int index) const { return formulas[index]; }
    int size() const { return static_cast<int>(formulas.size()); }

    int array(Space space, int width, bool varies, int height = 1);

    /// The space and the width are those of a, where the kind or `formula` gives no other.
    int add(Formula formula);
    int add(Primitive kind, int a, int b = none, int c = none) { return add({.kind = kind, .reads = {a, b, c, none}}); }
    int resized(Primitive kind, int a, int width, int first = 0);
    int mapped(const Mapping& mapping, int a);
    int scaled(double scale, int a) { return mapped({.scale = scale}, a); }
    int product(int a, int weights, bool transposed = false);
    int everywhere(int row, Space space);

    /// For a number that only keeps a power from overflowing: nothing depends on it, so it needs no gradient.
    int withoutGradient(int index);

    std::vector<Formula> formulas;
};

} // namespace gnnscope
