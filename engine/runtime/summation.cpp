#include "engine/runtime/summation.h"

#include "engine/graph/merged_repeats.h"
#include "engine/runtime/stored_graph.h"

namespace gnnscope {
namespace {

class PlainSum final : public Summation {
public:
    PlainSum(const Graph& matrix, Kernels& kernels) : m_graph(kernels, matrix), m_kernels(kernels) {}

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override
    {
        m_kernels->aggregateSum(m_graph.view(), input, epilogue, output);
    }

private:
    StoredGraph m_graph;
    Kernels& m_kernels;
};

class CusparseSum final : public Summation {
public:
    CusparseSum(const Graph& matrix, Device& device, Gpu& gpu)
        : m_gpu(gpu),
          m_offsets(device.store<std::int32_t>(matrix.offsets)),
          m_sources(device.store<NodeId>(matrix.sources)),
          m_weights(device.store<float>(matrix.weights)),
          m_sum(gpu.prepareLibrarySum(
              {m_offsets.as<std::int32_t>(), m_sources.as<NodeId>(), m_weights.data(), matrix.edgeCount()}))
    {
    }

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override
    {
        m_sum->run(input, output);
        if (!epilogue.empty()) {
            m_gpu.pointwise({output.data, output.rows, output.columns}, epilogue, output);
        }
    }

private:
    Gpu& m_gpu;
    Buffer m_offsets;
    Buffer m_sources;
    Buffer m_weights;
    std::unique_ptr<LibrarySum> m_sum;
};

} // namespace

std::shared_ptr<Summation> makeSummation(const Graph& matrix, const PreparedInputs& inputs, std::int64_t tileRows,
                                         Kernels& kernels)
{
    const auto withoutTiles = [&]() -> std::unique_ptr<Summation> {
        if (kernels.gpu == nullptr) {
            Walk walk = inputs.tuning.walk;
            walk.bfloat16 = walk.bfloat16 || inputs.tuning.mixedPrecision;
            return makeWalkedSum(matrix, walk, tileRows, kernels);
        }
        if (inputs.tuning.cusparse) {
            return std::make_unique<CusparseSum>(withRepeatsMerged(matrix), kernels.device, *kernels.gpu);
        }
        return std::make_unique<PlainSum>(matrix, kernels);
    };
    return inputs.tuning.tiling.leastFill ? makeTiledSum(matrix, inputs, kernels, withoutTiles) : withoutTiles();
}

} // namespace gnnscope
