#pragma once

#include "engine/kernels/cpu/tasks.h"

namespace gnnscope {

/// Each row of `output` becomes the weighted sum of its sources' rows of `input`. On the transposed graph this is its
/// own backward pass; a mean is a sum with weights.
void aggregateSum(const KernelContext& context, const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue,
                  Matrix output);

/// Those rows of it alone, on the calling thread. `output` and the addend start with the first of them.
void aggregateSomeRows(const KernelContext& context, const Adjacency& graph, ConstMatrix input,
                       const Epilogue& epilogue, const TaskRange& rows, Matrix output);

/// Some of a graph's edges, in rows.
struct EdgeTile {
    const EdgeIndex* offsets = nullptr;
    const void* sources = nullptr; ///< with two bytes to spare behind them, if they are that narrow
    int indexBytes = sizeof(NodeId);
    NodeId firstSource = 0; ///< what the sources count from
    const float* weights = nullptr;
    const NodeId* targets = nullptr; ///< the output's rows that it adds to; if null, its row i becomes row i
    std::int64_t rows = 0;
};

/// Some columns of a sum, and where their input lies.
struct ColumnBlock {
    const void* input = nullptr; ///< row 0 of these columns
    std::int64_t stride = 0;     ///< numbers from one row to the next
    bool bfloat16 = false;
    std::int64_t first = 0;
    std::int64_t count = 0;
};

/// One part of an aggregateSum(). A tile with targets takes no epilogue.
void aggregateTile(const KernelContext& context, const EdgeTile& tile, const ColumnBlock& block,
                   const Epilogue& epilogue, Matrix output);

/// The largest in each column, or zero for a row without sources. Weights play no part.
void aggregateMax(const KernelContext& context, const Adjacency& graph, ConstMatrix input, Matrix output);

Work aggregateWork(std::int64_t nodes, std::int64_t edges, std::int64_t width, bool weighted);

} // namespace gnnscope
