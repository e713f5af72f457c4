// The kernels that work on each row alone, or down the columns.
#include "engine/kernels/cuda/launch.cuh"

namespace gnnscope::cuda {
namespace {

template <int count>
void finishRows(ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    forEachRow(input.rows, input.columns / count, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane * count; column < input.columns; column += team.size * count) {
            storeResult(Pack<count>::at(input.row(row) + column), epilogue, output, row, column);
        }
    });
}

constexpr std::int64_t rowsInSum = 64;

/// Each row of `sums` gets that many of the input's.
void sumStretches(ConstMatrix input, Matrix sums)
{
    forEachNumber(sums.rows * sums.columns, [=] __device__(std::int64_t place) {
        const std::int64_t first = place / sums.columns * rowsInSum;
        const auto column = static_cast<int>(place % sums.columns);
        float sum = 0;
        for (std::int64_t row = first; row < std::min(first + rowsInSum, std::int64_t{input.rows}); ++row) {
            sum += input.row(row)[column];
        }
        sums.data[place] = sum;
    });
}

} // namespace

void CudaGpu::pointwise(ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    (input.columns % 4 == 0 ? finishRows<4> : finishRows<1>)(input, epilogue, output);
}

void CudaGpu::epilogueBackward(ConstMatrix gradient, const float* reluOutput, float* masked, float* biasGradient)
{
    if (reluOutput != nullptr) {
        forEachNumber(gradient.rows * gradient.columns, [=] __device__(std::int64_t place) {
            masked[place] = reluOutput[place] != 0 ? gradient.data[place] : 0;
        });
    }
    if (biasGradient != nullptr) {
        columnSums({reluOutput != nullptr ? masked : gradient.data, gradient.rows, gradient.columns}, biasGradient);
    }
}

/// As a tree of short sums, which rounds little and needs no atomics.
void CudaGpu::columnSums(ConstMatrix input, float* result)
{
    auto* room = m_partials.reserve<float>(2 * dividedUp(input.rows, rowsInSum) * input.columns);
    while (input.rows > rowsInSum) {
        const Matrix sums{room, dividedUp(input.rows, rowsInSum), input.columns};
        sumStretches(input, sums);
        input = {sums.data, sums.rows, sums.columns};

        room += sums.rows * sums.columns;
    }
    sumStretches(input, {result, 1, input.columns});
}

void CudaGpu::moveColumns(ConstMatrix input, const ColumnMove& move, Matrix output)
{
    forEachRow(input.rows, move.count, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane; column < move.count; column += team.size) {
            output.row(row)[move.to + column] = move.scale * input.row(row)[move.from + column];
        }
    });
}

void CudaGpu::copyRows(const float* input, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to)
{
    auto* sources = m_ofRows.reserve<NodeId>(std::ssize(from) + std::ssize(to));
    NodeId* targets = to.empty() ? nullptr : sources + from.size();
    preload(sources, from.data(), from.size_bytes());
    preload(targets, to.data(), to.size_bytes());
    moveRows(input, sources, {output.data, std::ssize(from), output.columns}, targets);
}

void CudaGpu::moveRows(const float* input, const NodeId* from, Matrix output, const NodeId* to)
{
    forEachRow(output.rows, output.columns, [=] __device__(const Team& team, std::int64_t row) {
        const float* source = input + (from[row] * output.columns);
        float* target = output.row(to != nullptr ? to[row] : row);
        for (int column = team.lane; column < output.columns; column += team.size) {
            target[column] = source[column];
        }
    });
}

} // namespace gnnscope::cuda
