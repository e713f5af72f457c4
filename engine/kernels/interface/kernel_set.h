#pragma once

#include "engine/kernels/interface/block_operands.h"
#include "engine/kernels/interface/stream_operands.h"

namespace gnnscope {

/// The kernels that both processors have. Each does what the function of its name in `kernels/cpu` says. A GPU's may
/// return before they finish, but run in the order of the calls.
class KernelSet {
public:
    virtual ~KernelSet() = default;

    virtual void aggregateSum(const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue, Matrix output) = 0;
    virtual void aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue,
                                Matrix output) = 0;
    virtual void aggregateMax(const Adjacency& graph, ConstMatrix input, Matrix output) = 0;
    virtual void maxBackward(const Adjacency& graph, const Adjacency& transposed, ConstMatrix input, ConstMatrix maxima,
                             ConstMatrix gradient, Matrix shares, Matrix inputGradient) = 0;

    virtual void attend(const AttentionInputs& inputs, const Epilogue& epilogue, float* shares, Matrix output) = 0;
    virtual void attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                                const Adjacency& outgoing, const EdgeRow* edgeNumbers,
                                const AttentionGradients& result) = 0;
    virtual void edgeSoftmax(const Adjacency& graph, std::int64_t nodes, ConstMatrix scores, Matrix shares) = 0;
    virtual void edgeSoftmaxBackward(const Adjacency& graph, std::int64_t nodes, ConstMatrix shares,
                                     ConstMatrix gradient, Matrix result) = 0;
    virtual void edgeDots(const Adjacency& graph, ConstMatrix rows, float* dots) = 0;

    virtual void transform(ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue, Matrix output) = 0;
    virtual void transformBackward(ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient) = 0;
    virtual void weightGradient(ConstMatrix input, ConstMatrix gradient, Matrix result) = 0;
    // `groups` are in the host's memory.
    virtual void transformGroups(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix weights,
                                 const Epilogue& epilogue, Matrix output) = 0;
    virtual void transformGroupsBackward(std::span<const RowGroup> groups, ConstMatrix gradient, ConstMatrix weights,
                                         Matrix inputGradient) = 0;
    virtual void groupWeightGradients(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix gradient,
                                      Matrix result) = 0;

    virtual void runBlockLoop(const BlockLoop& loop, const LoopData& data) = 0;

    virtual void pointwise(ConstMatrix input, const Epilogue& epilogue, Matrix output) = 0;
    virtual void epilogueBackward(ConstMatrix gradient, const float* reluOutput, float* masked,
                                  float* biasGradient) = 0;
    virtual void moveColumns(ConstMatrix input, const ColumnMove& move, Matrix output) = 0;
    virtual void fillWithZeros(Matrix output) = 0;
    /// `from` and `to` are in the host's memory.
    virtual void copyRows(const float* input, std::span<const NodeId> from, Matrix output,
                          std::span<const NodeId> to) = 0;

    /// As copyRows(), with an index for each of the output's `rows` in the kernel's own memory. `to` may be null.
    virtual void moveRows(const float* input, const NodeId* from, Matrix output, const NodeId* to) = 0;

    virtual void encodeTimes(const double* ages, const TimeEncoder& encoder, Matrix output) = 0;
    virtual void encodeTimesBackward(const double* ages, const TimeEncoder& encoder, ConstMatrix gradient,
                                     Matrix terms) = 0;
    virtual void attendFolded(const FoldedAttention& inputs, Matrix mixed) = 0;
    virtual void attendFoldedBackward(const FoldedAttention& inputs, ConstMatrix gradient,
                                      const FoldedGradients& result) = 0;

    // Each leaves the loss in `loss`, in the kernel's own memory, so that nothing need wait for it.
    virtual void crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                              const float* rowWeights, float* loss) = 0;
    virtual void targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                            Matrix gradient, const float* rowWeights, float* loss) = 0;
    /// `updates` are in the host's memory.
    virtual void adamStep(const AdamSettings& settings, std::span<const AdamUpdate> updates, std::int64_t step) = 0;
};

} // namespace gnnscope
