#include "engine/kernels/cpu/cpu_kernels.h"

#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/attention.h"
#include "engine/kernels/cpu/blocks/loop.h"
#include "engine/kernels/cpu/column_moves.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/grouped_products.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/row_moves.h"
#include "engine/kernels/cpu/temporal.h"
#include "engine/kernels/cpu/tiles.h"
#include "engine/kernels/cpu/training.h"

#include <algorithm>

namespace gnnscope {

void CpuKernels::aggregateSum(const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    gnnscope::aggregateSum(context, graph, input, epilogue, output);
}

void CpuKernels::aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    gnnscope::aggregateTiles(context, tiles, input, epilogue, output);
}

void CpuKernels::aggregateMax(const Adjacency& graph, ConstMatrix input, Matrix output)
{
    gnnscope::aggregateMax(context, graph, input, output);
}

void CpuKernels::maxBackward(const Adjacency& graph, const Adjacency& transposed, ConstMatrix input, ConstMatrix maxima,
                             ConstMatrix gradient, Matrix shares, Matrix inputGradient)
{
    gnnscope::maxBackward(context, graph, transposed, input, maxima, gradient, shares, inputGradient);
}

void CpuKernels::attend(const AttentionInputs& inputs, const Epilogue& epilogue, float* shares, Matrix output)
{
    gnnscope::attend(context, inputs, epilogue, shares, output);
}

void CpuKernels::attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                                const Adjacency& outgoing, const EdgeRow* edgeNumbers, const AttentionGradients& result)
{
    gnnscope::attendBackward(context, inputs, shares, gradient, outgoing, edgeNumbers, result);
}

void CpuKernels::edgeSoftmax(const Adjacency& graph, std::int64_t nodes, ConstMatrix scores, Matrix shares)
{
    gnnscope::edgeSoftmax(context, graph, nodes, scores, shares);
}

void CpuKernels::edgeSoftmaxBackward(const Adjacency& graph, std::int64_t nodes, ConstMatrix shares,
                                     ConstMatrix gradient, Matrix result)
{
    gnnscope::edgeSoftmaxBackward(context, graph, nodes, shares, gradient, result);
}

void CpuKernels::edgeDots(const Adjacency& graph, ConstMatrix rows, float* dots)
{
    gnnscope::edgeDots(context, graph, rows, dots);
}

void CpuKernels::transform(ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue, Matrix output)
{
    gnnscope::transform(context, input, weights, epilogue, output);
}

void CpuKernels::transformBackward(ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient)
{
    gnnscope::transformBackward(context, gradient, weights, inputGradient);
}

void CpuKernels::weightGradient(ConstMatrix input, ConstMatrix gradient, Matrix result)
{
    gnnscope::weightGradient(context, input, gradient, result);
}

void CpuKernels::transformGroups(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix weights,
                                 const Epilogue& epilogue, Matrix output)
{
    gnnscope::transformGroups(context, groups, input, weights, epilogue, output);
}

void CpuKernels::transformGroupsBackward(std::span<const RowGroup> groups, ConstMatrix gradient, ConstMatrix weights,
                                         Matrix inputGradient)
{
    gnnscope::transformGroupsBackward(context, groups, gradient, weights, inputGradient);
}

void CpuKernels::groupWeightGradients(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix gradient,
                                      Matrix result)
{
    gnnscope::groupWeightGradients(context, groups, input, gradient, result);
}

void CpuKernels::runBlockLoop(const BlockLoop& loop, const LoopData& data)
{
    gnnscope::runBlockLoop(context, loop, data);
}

void CpuKernels::pointwise(ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    gnnscope::pointwise(context, input, epilogue, output);
}

void CpuKernels::epilogueBackward(ConstMatrix gradient, const float* reluOutput, float* masked, float* biasGradient)
{
    gnnscope::epilogueBackward(context, gradient, reluOutput, masked, biasGradient);
}

void CpuKernels::moveColumns(ConstMatrix input, const ColumnMove& move, Matrix output)
{
    gnnscope::moveColumns(context, input, move, output);
}

void CpuKernels::fillWithZeros(Matrix output)
{
    std::fill_n(output.data, output.rows * output.columns, 0.0F);
}

void CpuKernels::copyRows(const float* input, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to)
{
    gnnscope::copyRows(context, input, from, output, to);
}

void CpuKernels::moveRows(const float* input, const NodeId* from, Matrix output, const NodeId* to)
{
    const auto count = static_cast<std::size_t>(output.rows);
    gnnscope::copyRows(context, input, {from, count}, output, {to, to != nullptr ? count : 0});
}

void CpuKernels::encodeTimes(const double* ages, const TimeEncoder& encoder, Matrix output)
{
    gnnscope::encodeTimes(context, ages, encoder, output);
}

void CpuKernels::encodeTimesBackward(const double* ages, const TimeEncoder& encoder, ConstMatrix gradient, Matrix terms)
{
    gnnscope::encodeTimesBackward(context, ages, encoder, gradient, terms);
}

void CpuKernels::attendFolded(const FoldedAttention& inputs, Matrix mixed)
{
    gnnscope::attendFolded(context, inputs, mixed);
}

void CpuKernels::attendFoldedBackward(const FoldedAttention& inputs, ConstMatrix gradient,
                                      const FoldedGradients& result)
{
    gnnscope::attendFoldedBackward(context, inputs, gradient, result);
}

void CpuKernels::crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                              const float* rowWeights, float* loss)
{
    *loss = static_cast<float>(gnnscope::crossEntropy(context, scores, targets, targetCount, gradient, rowWeights));
}

void CpuKernels::targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                            Matrix gradient, const float* rowWeights, float* loss)
{
    *loss = static_cast<float>(gnnscope::targetLoss(context, kind, scores, targets, targetCount, gradient, rowWeights));
}

void CpuKernels::adamStep(const AdamSettings& settings, std::span<const AdamUpdate> updates, std::int64_t step)
{
    for (const auto& [state, gradient] : updates) {
        gnnscope::adamStep(context, settings, state, gradient, step);
    }
}

} // namespace gnnscope
