#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

// Nothing here stores more than one number for each edge and head. Rows are taken a few hundred edges at a time, so
// that scores go from one stage to the next in cache. An output or a gradient that is only one head wide is that
// of the mean of the heads.

/// `shares` gets each edge's and head's weight before dropout, for the backward pass. It may be null.
void attend(const KernelContext& context, const AttentionInputs& inputs, const Epilogue& epilogue, float* shares,
            Matrix output);

/// `outgoing` is the transposed graph, and `edgeNumbers` gives the place of each of its edges in the graph itself.
void attendBackward(const KernelContext& context, const AttentionInputs& inputs, const float* shares,
                    ConstMatrix gradient, const Adjacency& outgoing, const EdgeRow* edgeNumbers,
                    const AttentionGradients& result);

/// Over the edges into each node, for each column.
void edgeSoftmax(const KernelContext& context, const Adjacency& graph, std::int64_t nodes, ConstMatrix scores,
                 Matrix shares);
void edgeSoftmaxBackward(const KernelContext& context, const Adjacency& graph, std::int64_t nodes, ConstMatrix shares,
                         ConstMatrix gradient, Matrix result);

/// The dot product of each edge's two rows.
void edgeDots(const KernelContext& context, const Adjacency& graph, ConstMatrix rows, float* dots);

/// `scoreWidth` is that of the rows that the scores come from.
Work attentionWork(const Attention& how, std::int64_t nodes, std::int64_t edges, std::int64_t width,
                   std::int64_t scoreWidth, bool backward);

} // namespace gnnscope
