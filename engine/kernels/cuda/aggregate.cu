// Sums, means and maxima over neighbours, on the CUDA cores.
#include "engine/kernels/cuda/weighted_rows.cuh"

namespace gnnscope::cuda {
namespace {

struct GraphWeights {
    static constexpr bool hasHeads = false;
    const float* weights;

    template <int lanes, class State>
    __device__ float of(const Edge& edge, int /*head*/, bool present, State& /*total*/) const
    {
        if (!present) {
            return 0;
        }
        return weights != nullptr ? weights[edge.index] : 1;
    }
};

template <int count>
void sumRows(Scratch& scratch, const GpuTuning& tuning, const Adjacency& graph, ConstMatrix input,
             const Epilogue& epilogue, Matrix output)
{
    weighRows<Sum<count>>(scratch, tuning, {graph, output.rows}, input, 1, GraphWeights{graph.weights},
                          StoreSum<count>{output, epilogue});
}

template <int count>
void largestOfRows(Scratch& scratch, const Adjacency& graph, ConstMatrix input, Matrix output)
{
    reduceRows<Largest<count>>(
        scratch, {graph, output.rows}, output.columns,
        [=] __device__(const Edge& edge, int column) {
            return Largest<count>{Pack<count>::at(input.row(edge.source) + column)};
        },
        [=] __device__(const Largest<count>& total, std::int64_t row, int column) {
            storeResult(graph.offsets[row] < graph.offsets[row + 1] ? total.values : Pack<count>{}, {}, output, row,
                        column);
        });
}

} // namespace

void CudaGpu::aggregateSum(const Adjacency& graph, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    (output.columns % 4 == 0 ? sumRows<4> : sumRows<1>)(m_partials, tuning, graph, input, epilogue, output);
}

void CudaGpu::aggregateMax(const Adjacency& graph, ConstMatrix input, Matrix output)
{
    (output.columns % 4 == 0 ? largestOfRows<4> : largestOfRows<1>)(m_partials, graph, input, output);
}

void CudaGpu::maxBackward(const Adjacency& graph, const Adjacency& transposed, ConstMatrix input, ConstMatrix maxima,
                          ConstMatrix gradient, Matrix shares, Matrix inputGradient)
{
    reduceRows<Sum<1>>(
        m_partials, {graph, maxima.rows}, input.columns,
        [=] __device__(const Edge& edge, int column) {
            return Sum<1>{{{input.row(edge.source)[column] == maxima.row(edge.target)[column] ? 1.0F : 0.0F}}};
        },
        [=] __device__(const Sum<1>& ties, std::int64_t row, int column) {
            shares.row(row)[column] = gradient.row(row)[column] / fmaxf(ties.values[0], 1);
        });
    reduceRows<Sum<1>>(
        m_partials, {transposed, input.rows}, input.columns,
        [=] __device__(const Edge& edge, int column) {
            const float share = shares.row(edge.source)[column];
            return Sum<1>{{{input.row(edge.target)[column] == maxima.row(edge.source)[column] ? share : 0.0F}}};
        },
        StoreSum<1>{inputGradient, {}});
}

} // namespace gnnscope::cuda
