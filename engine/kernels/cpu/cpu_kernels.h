#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/kernel_set.h"

namespace gnnscope {

/// This folder's functions, for code that runs on either processor.
class CpuKernels final : public KernelSet {
public:
    explicit CpuKernels(const KernelContext& settings) : context(settings) {}

    void aggregateSum(const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue, Matrix output) override;
    void aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue, Matrix output) override;
    void aggregateMax(const Adjacency& graph, ConstMatrix input, Matrix output) override;
    void maxBackward(const Adjacency& graph, const Adjacency& transposed, ConstMatrix input, ConstMatrix maxima,
                     ConstMatrix gradient, Matrix shares, Matrix inputGradient) override;
    void attend(const AttentionInputs& inputs, const Epilogue& epilogue, float* shares, Matrix output) override;
    void attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                        const Adjacency& outgoing, const EdgeRow* edgeNumbers,
                        const AttentionGradients& result) override;
    void edgeSoftmax(const Adjacency& graph, std::int64_t nodes, ConstMatrix scores, Matrix shares) override;
    void edgeSoftmaxBackward(const Adjacency& graph, std::int64_t nodes, ConstMatrix shares, ConstMatrix gradient,
                             Matrix result) override;
    void edgeDots(const Adjacency& graph, ConstMatrix rows, float* dots) override;
    void transform(ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue, Matrix output) override;
    void transformBackward(ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient) override;
    void weightGradient(ConstMatrix input, ConstMatrix gradient, Matrix result) override;
    void transformGroups(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix weights,
                         const Epilogue& epilogue, Matrix output) override;
    void transformGroupsBackward(std::span<const RowGroup> groups, ConstMatrix gradient, ConstMatrix weights,
                                 Matrix inputGradient) override;
    void groupWeightGradients(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix gradient,
                              Matrix result) override;
    void runBlockLoop(const BlockLoop& loop, const LoopData& data) override;

    void pointwise(ConstMatrix input, const Epilogue& epilogue, Matrix output) override;
    void epilogueBackward(ConstMatrix gradient, const float* reluOutput, float* masked, float* biasGradient) override;
    void moveColumns(ConstMatrix input, const ColumnMove& move, Matrix output) override;
    void fillWithZeros(Matrix output) override;
    void copyRows(const float* input, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to) override;
    void moveRows(const float* input, const NodeId* from, Matrix output, const NodeId* to) override;
    void encodeTimes(const double* ages, const TimeEncoder& encoder, Matrix output) override;
    void encodeTimesBackward(const double* ages, const TimeEncoder& encoder, ConstMatrix gradient,
                             Matrix terms) override;
    void attendFolded(const FoldedAttention& inputs, Matrix mixed) override;
    void attendFoldedBackward(const FoldedAttention& inputs, ConstMatrix gradient,
                              const FoldedGradients& result) override;
    void crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                      const float* rowWeights, float* loss) override;
    void targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                    Matrix gradient, const float* rowWeights, float* loss) override;
    void adamStep(const AdamSettings& settings, std::span<const AdamUpdate> updates, std::int64_t step) override;

    KernelContext context;
};

} // namespace gnnscope
