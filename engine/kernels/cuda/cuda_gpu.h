#pragma once

#include "engine/kernels/cuda/device_memory.h"

#include <cublas_v2.h>

namespace gnnscope::cuda {

class Recording;

/// In a recording, the seed of the pass lies on the device, where each replay puts another.
struct PassDropout {
    Dropout dropout{0, 0};
    const std::uint32_t* seedOfPass = nullptr; ///< which is added to the dropout's own

    constexpr float factorAt(std::int64_t place) const
    {
        if (dropout.threshold == 0) {
            return 1;
        }
        Dropout seeded = dropout;
        seeded.seed += seedOfPass != nullptr ? *seedOfPass : 0;
        return seeded.factorAt(place);
    }
};

class CudaGpu final : public Gpu {
public:
    CudaGpu();
    ~CudaGpu() override;
    CudaGpu(const CudaGpu&) = delete;
    CudaGpu& operator=(const CudaGpu&) = delete;

    // cuda_gpu.cpp
    const GpuFacts& facts() const override { return m_facts; }
    void* allocate(std::size_t bytes) override { return allocateBytes(bytes); }
    void release(void* start) noexcept override { cudaFree(start); }
    GpuAllocator useAllocator(GpuAllocator allocator) override;
    const GpuAllocator& allocator() const { return m_allocate; }
    std::unique_ptr<GpuRecording> record(const std::function<void()>& pass) override;
    std::optional<std::uint32_t> nextSeedOfReplay() override;
    /// For a kernel. `seedOfPass` is a term of the dropout's seed.
    PassDropout dropoutFor(Dropout dropout, std::uint32_t seedOfPass) const;
    void upload(void* to, const void* from, std::size_t bytes) override;
    void download(void* to, const void* from, std::size_t bytes) override;
    void fetchRows(const float* onHost, std::span<const NodeId> from, Matrix output,
                   std::span<const NodeId> to) override;
    void preload(void* to, const void* from, std::size_t bytes) override;
    void wait() override;
    void fillWithZeros(Matrix output) override;
    void transform(ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue, Matrix output) override;
    void transformBackward(ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient) override;
    void weightGradient(ConstMatrix input, ConstMatrix gradient, Matrix result) override;
    void transformGroups(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix weights,
                         const Epilogue& epilogue, Matrix output) override;
    void transformGroupsBackward(std::span<const RowGroup> groups, ConstMatrix gradient, ConstMatrix weights,
                                 Matrix inputGradient) override;
    void groupWeightGradients(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix gradient,
                              Matrix result) override;

    // library_sum.cpp
    std::unique_ptr<LibrarySum> prepareLibrarySum(const LibraryMatrix& matrix) override;

    // aggregate.cu
    void aggregateSum(const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue, Matrix output) override;
    void aggregateMax(const Adjacency& graph, ConstMatrix input, Matrix output) override;
    void maxBackward(const Adjacency& graph, const Adjacency& transposed, ConstMatrix input, ConstMatrix maxima,
                     ConstMatrix gradient, Matrix shares, Matrix inputGradient) override;

    // tiles.cu
    void aggregateTiles(const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue, Matrix output) override;

    // attention.cu
    void attend(const AttentionInputs& inputs, const Epilogue& epilogue, float* shares, Matrix output) override;
    void attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                        const Adjacency& outgoing, const EdgeRow* edgeNumbers,
                        const AttentionGradients& result) override;
    void edgeSoftmax(const Adjacency& graph, std::int64_t nodes, ConstMatrix scores, Matrix shares) override;
    void edgeSoftmaxBackward(const Adjacency& graph, std::int64_t nodes, ConstMatrix shares, ConstMatrix gradient,
                             Matrix result) override;
    void edgeDots(const Adjacency& graph, ConstMatrix rows, float* dots) override;

    // block_loop.cu
    void runBlockLoop(const BlockLoop& loop, const LoopData& data) override;

    // elementwise.cu
    void pointwise(ConstMatrix input, const Epilogue& epilogue, Matrix output) override;
    void epilogueBackward(ConstMatrix gradient, const float* reluOutput, float* masked, float* biasGradient) override;
    void columnSums(ConstMatrix input, float* result);
    void moveColumns(ConstMatrix input, const ColumnMove& move, Matrix output) override;
    void copyRows(const float* input, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to) override;
    void moveRows(const float* input, const NodeId* from, Matrix output, const NodeId* to) override;

    // search.cu
    std::unique_ptr<GpuSearch> prepareSearch(const Graph& outgoing, const Graph& incoming) override;

    // temporal.cu
    void encodeTimes(const double* ages, const TimeEncoder& encoder, Matrix output) override;
    void encodeTimesBackward(const double* ages, const TimeEncoder& encoder, ConstMatrix gradient,
                             Matrix terms) override;
    void attendFolded(const FoldedAttention& inputs, Matrix mixed) override;
    void attendFoldedBackward(const FoldedAttention& inputs, ConstMatrix gradient,
                              const FoldedGradients& result) override;

    // training.cu
    void crossEntropy(ConstMatrix scores, const int* targets, std::int64_t targetCount, Matrix gradient,
                      const float* rowWeights, float* loss) override;
    void targetLoss(TargetLoss kind, ConstMatrix scores, const float* targets, std::int64_t targetCount,
                    Matrix gradient, const float* rowWeights, float* loss) override;
    void adamStep(const AdamSettings& settings, std::span<const AdamUpdate> updates, std::int64_t step) override;

private:
    void multiply(ConstMatrix left, bool leftTransposed, ConstMatrix right, bool rightTransposed, Matrix result);
    /// In fused_loop.cu. False for a loop that has products, or is too large.
    bool runAsOneKernel(const BlockLoop& loop, const LoopData& data);
    /// Waits for the copies before, if they leave no room.
    void* reservePinned(std::size_t bytes);

    GpuFacts m_facts;
    cublasHandle_t m_blas = nullptr;
    GpuMemory m_blasWorkspace;
    GpuAllocator m_allocate = allocateOnDevice;
    Recording* m_recording = nullptr; ///< that is being made
    Scratch m_partials;               ///< of hubs' pieces, or of column sums
    Scratch m_ofRows;
    Scratch m_ofEdges;
    std::shared_ptr<char> m_pinned;
    std::size_t m_pinnedBytes = 0;
    std::size_t m_pinnedInUse = 0; ///< by copies that may still be under way
};

} // namespace gnnscope::cuda
