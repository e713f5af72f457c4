#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

// After MaxK-GNN (Peng and others, 2024), whose kernels are for GPUs.

/// Keeps each row's `keep` largest numbers, the earlier of equals, and zeroes the rest.
void keepLargest(const KernelContext& context, ConstMatrix input, int keep, Matrix output);

/// Rows of at most 256 columns, as the numbers that are not zero. Unused places hold a zero.
struct KeptRows {
    Matrix values;
    std::uint8_t* columns; ///< shaped like the values
};

/// No row may have more numbers than `kept` has room for.
void compressRows(const KernelContext& context, ConstMatrix input, const KeptRows& kept);

/// As aggregateSum(), without an epilogue.
void aggregateKept(const KernelContext& context, const Adjacency& graph, const KeptRows& input, Matrix output);

/// Its backward pass, on the transposed graph, at the kept places only. The rest of the result is zero.
void aggregateKeptBackward(const KernelContext& context, const Adjacency& transposed, const KeptRows& input,
                           ConstMatrix gradient, Matrix result);

} // namespace gnnscope
