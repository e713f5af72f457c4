#pragma once

#include "engine/kernels/interface/operands.h"

#include <array>

// What the kernels of temporal models take.
namespace gnnscope {

/// cos(frequency × age + phase). The angle is worked out and reduced in 64 bits, since at an age of 1.6e7 a float's
/// would be a quarter of a radian off.
struct TimeEncoder {
    const float* frequencies = nullptr;
    const float* phases = nullptr;
    std::int64_t width = 0;
    ConstMatrix table; ///< row i is the encoding of the age i; it may have none

    /// Null unless the table has that age.
    constexpr const float* tabled(double age) const
    {
        const bool within = age >= 0 && age < static_cast<double>(table.rows);
        return within && static_cast<double>(static_cast<std::int64_t>(age)) == age
                   ? table.row(static_cast<std::int64_t>(age))
                   : nullptr;
    }
};

/// Attention of each target over its edges' rows z, with a query for each head that is as wide as z. A z is put
/// together from parts and an encoded age, and ends in a 1 that stands for the biases. It is never stored.
struct FoldedAttention {
    static constexpr std::size_t mostParts = 4;

    struct Part {
        const float* rows = nullptr;
        const NodeId* index = nullptr; ///< each edge's row; null if that is its own number
        std::int64_t width = 0;        ///< 0 if the part is not used
        std::int64_t column = 0;

        constexpr const float* of(EdgeIndex edge) const
        {
            return rows + ((index != nullptr ? index[edge] : edge) * width);
        }
    };

    const EdgeIndex* offsets = nullptr;
    std::int64_t targets = 0;
    std::int64_t mostEdges = 0; ///< into one
    std::array<Part, mostParts> parts;
    const double* ages = nullptr;
    TimeEncoder encoder;
    std::int64_t timeColumn = 0;
    std::int64_t depth = 0; ///< the column of the 1
    int heads = 1;
    float scale = 1;
    float slope = 1; ///< of the leaky ReLU on the scaled scores
    /// All targets' rows for the first head, then for the next. They are padded with zeros to whole cache lines, and
    /// the result is shaped alike.
    ConstMatrix queries;
};

struct FoldedGradients {
    Matrix queries;
    std::array<float*, FoldedAttention::mostParts> parts{}; ///< a row for each edge; null where none is needed
    Matrix encoder; ///< for each target, its terms of the frequencies' gradient and then of the phases'
};

} // namespace gnnscope
