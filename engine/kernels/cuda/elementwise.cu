// The kernels that work on each row alone, or down the columns.
#include "engine/kernels/cuda/launch.cuh"

namespace gnnscope::cuda {
namespace {

/// One that may have a single row for all, a number for each head, or no data for 1.
struct Operand {
    Operand(ConstMatrix matrix, std::int64_t width)
        : data(matrix.data),
          stride(matrix.rows == 1 ? 0 : matrix.columns),
          headWidth(matrix.columns == 0 ? 1 : static_cast<int>(width / matrix.columns))
    {
    }

    __device__ float at(std::int64_t row, int column) const
    {
        return data != nullptr ? data[(row * stride) + (headWidth == 1 ? column : column / headWidth)] : 1;
    }

    const float* data;
    std::int64_t stride;
    int headWidth;
};

#include "engine/kernels/interface/mappings-inl.h"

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
void sumStretches(ConstMatrix input, Operand factor, float scale, Matrix sums)
{
    forEachNumber(sums.rows * sums.columns, [=] __device__(std::int64_t place) {
        const std::int64_t first = place / sums.columns * rowsInSum;
        const auto column = static_cast<int>(place % sums.columns);
        float sum = 0;
        for (std::int64_t row = first; row < std::min(first + rowsInSum, std::int64_t{input.rows}); ++row) {
            sum += input.row(row)[column] * factor.at(row, column);
        }
        sums.data[place] = scale * sum;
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
        columnSums({reluOutput != nullptr ? masked : gradient.data, gradient.rows, gradient.columns}, {}, 1,
                   {biasGradient, 1, gradient.columns});
    }
}

void CudaGpu::dropout(ConstMatrix input, double rate, std::uint32_t seed, Matrix output)
{
    const Dropout dropping(rate, seed);
    forEachNumber(input.rows * input.columns, [=] __device__(std::int64_t place) {
        output.data[place] = input.data[place] * dropping.factorAt(place);
    });
}

void CudaGpu::combine(Arithmetic arithmetic, ConstMatrix left, ConstMatrix right, const Epilogue& epilogue,
                      Matrix output)
{
    const Operand first(left, output.columns);
    const Operand second(right, output.columns);
    forEachRow(output.rows, output.columns, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane; column < output.columns; column += team.size) {
            const float one = first.at(row, column);
            const float other = second.at(row, column);
            storeResult(arithmetic == Arithmetic::Add ? one + other : one * other, epilogue, output, row, column);
        }
    });
}

void CudaGpu::mapNumbers(const Mapping& mapping, ConstMatrix input, const float* gradient, Matrix output)
{
    const Mapping::Kind kind = mapping.kind;
    const auto scale = static_cast<float>(mapping.scale);
    const auto shift = static_cast<float>(mapping.shift);
    forEachNumber(input.rows * input.columns, [=] __device__(std::int64_t place) {
        float slope = 0;
        const float value = mapNumber(kind, scale, shift, input.data[place], slope);
        output.data[place] = gradient != nullptr ? slope * gradient[place] : value;
    });
}

void CudaGpu::headSums(ConstMatrix input, ConstMatrix factor, float scale, Matrix output)
{
    const Operand times(factor, input.columns);
    const auto headWidth = static_cast<int>(input.columns / output.columns);
    forEachRow(input.rows, headWidth, [=] __device__(const Team& team, std::int64_t row) {
        for (int head = 0; head < output.columns; ++head) {
            float sum = 0;
            for (int column = (head * headWidth) + team.lane; column < (head + 1) * headWidth; column += team.size) {
                sum += input.row(row)[column] * times.at(row, column);
            }
            sum = team.sum(sum);
            if (team.lane == 0) {
                output.row(row)[head] = scale * sum;
            }
        }
    });
}

/// As a tree of short sums, which rounds little and needs no atomics.
void CudaGpu::columnSums(ConstMatrix input, ConstMatrix factor, float scale, Matrix output)
{
    auto* room = m_partials.reserve<float>(2 * dividedUp(input.rows, rowsInSum) * input.columns);
    while (input.rows > rowsInSum) {
        const Matrix sums{room, dividedUp(input.rows, rowsInSum), input.columns};
        sumStretches(input, {factor, input.columns}, 1, sums);
        input = {sums.data, sums.rows, sums.columns};
        factor = {};
        room += sums.rows * sums.columns;
    }
    sumStretches(input, {factor, input.columns}, scale, {output.data, 1, input.columns});
}

void CudaGpu::moveColumns(ConstMatrix input, const ColumnMove& move, const Epilogue& epilogue, Matrix output)
{
    forEachRow(input.rows, move.count, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane; column < move.count; column += team.size) {
            float sum = 0;
            for (std::int64_t part = 0; part < move.parts; ++part) {
                sum += input.row(row)[move.from + (part * move.count) + column];
            }
            storeResult(move.scale * sum, epilogue, output, row, move.to + column);
        }
    });
}

void CudaGpu::copyRows(const float* input, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to)
{
    auto* sources = m_ofRows.reserve<NodeId>(std::ssize(from) + std::ssize(to));
    NodeId* targets = to.empty() ? nullptr : sources + from.size();
    upload(sources, from.data(), from.size_bytes());
    upload(targets, to.data(), to.size_bytes());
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
