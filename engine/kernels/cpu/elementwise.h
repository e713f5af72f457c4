#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/model/model.h"

namespace gnnscope {

// An operand may be smaller than the rows that it goes with. With one row it stands for every row, and with fewer
// columns it has one number for each head.

enum class Arithmetic : std::uint8_t { Add, Multiply };

/// At most one operand has fewer columns than the output.
void combine(const KernelContext& context, Arithmetic arithmetic, ConstMatrix left, ConstMatrix right,
             const Epilogue& epilogue, Matrix output);

/// With a `gradient`, the output is that times the mapping's slope at the input.
void mapNumbers(const KernelContext& context, const Mapping& mapping, ConstMatrix input, const float* gradient,
                Matrix output);

/// `scale` times the sum of input × factor within each head, of which the output has one column for each. A factor
/// without data is 1.
void headSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output);

/// The same down each column, into one row.
void columnSums(const KernelContext& context, ConstMatrix input, ConstMatrix factor, float scale, Matrix output);

/// Each column of the output is `scale` times the sum of the input's columns that lie whole output widths apart from
/// `from` on, `parts` of them. It fills `count` columns from `to`. So it slices, joins and averages heads.
struct ColumnMove {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t count = 0;
    std::int64_t parts = 1;
    float scale = 1;
};

void moveColumns(const KernelContext& context, ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue,
                 Matrix output);

} // namespace gnnscope
