// Products with weights for each node type or relation. A large group fills the GPU by itself, and goes to cuBLAS. The
// small ones, whose time would go to launches, share one kernel.
#include "engine/kernels/cuda/launch.cuh"

#include <algorithm>
#include <vector>

namespace gnnscope::cuda {
namespace {

bool isLarge(const RowGroup& group)
{
    constexpr std::int64_t fewestRowsForLibrary = 1024;
    return group.count >= fewestRowsForLibrary;
}

struct SmallGroup {
    RowGroup rows;
    std::int64_t rowsBefore = 0; ///< in the small groups before it
};

/// On the device, in the order of their types.
struct SmallGroups {
    const SmallGroup* all = nullptr;
    int count = 0;
    std::int64_t rows = 0;

    /// The first for which `isBefore` is false.
    template <class IsBefore>
    __device__ int firstAfter(const IsBefore& isBefore) const
    {
        int low = 0;
        for (int high = count; low < high;) {
            const int middle = (low + high) / 2;
            if (isBefore(all[middle])) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
};

SmallGroups uploadSmall(std::span<const RowGroup> groups, Gpu& gpu, Scratch& scratch)
{
    std::vector<SmallGroup> small;
    for (const RowGroup& group : groups) {
        if (group.count > 0 && !isLarge(group)) {
            small.push_back({group});
        }
    }
    std::ranges::stable_sort(small, {}, [](const SmallGroup& group) { return group.rows.type; });
    std::int64_t rows = 0;
    for (SmallGroup& group : small) {
        group.rowsBefore = rows;
        rows += group.rows.count;
    }
    auto* onDevice = scratch.reserve<SmallGroup>(std::ssize(small));
    gpu.preload(onDevice, small.data(), small.size() * sizeof(SmallGroup));
    return {onDevice, static_cast<int>(small.size()), rows};
}

/// A thread for each number of the result. With `transposed`, it multiplies by each matrix's transpose.
void multiplySmall(SmallGroups small, ConstMatrix input, const float* weights, bool transposed, Epilogue epilogue,
                   Matrix output)
{
    forEachNumber(small.rows * output.columns, [=] __device__(std::int64_t place) {
        const std::int64_t among = place / output.columns;
        const std::int64_t column = place % output.columns;
        const SmallGroup group =
            small.all[small.firstAfter([among](const SmallGroup& each) { return each.rowsBefore <= among; }) - 1];
        const std::int64_t row = group.rows.first + (among - group.rowsBefore);
        const float* matrix = weights + (group.rows.type * input.columns * output.columns);
        float sum = 0;
        for (std::int64_t step = 0; step < input.columns; ++step) {
            sum += input.row(row)[step] *
                   matrix[transposed ? (column * input.columns) + step : (step * output.columns) + column];
        }
        Epilogue own = epilogue;
        own.bias = epilogue.bias != nullptr ? epilogue.bias + (group.rows.type * output.columns) : nullptr;
        storeResult(sum, own, output, row, column);
    });
}

/// A thread for each weight, which goes through its type's rows. So no atomics are needed.
void smallWeightGradients(SmallGroups small, ConstMatrix input, ConstMatrix gradient, Matrix result)
{
    forEachNumber(result.rows * result.columns, [=] __device__(std::int64_t place) {
        const std::int64_t column = place % result.columns;
        const std::int64_t step = place / result.columns % input.columns;
        const std::int64_t type = place / result.columns / input.columns;
        float sum = 0;
        for (int index = small.firstAfter([type](const SmallGroup& each) { return each.rows.type < type; });
             index < small.count && small.all[index].rows.type == type; ++index) {
            const RowGroup group = small.all[index].rows;
            for (std::int64_t row = group.first; row < group.first + group.count; ++row) {
                sum += input.row(row)[step] * gradient.row(row)[column];
            }
        }
        result.data[place] = sum;
    });
}

} // namespace

void CudaGpu::transformGroups(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix weights,
                              const Epilogue& epilogue, Matrix output)
{
    multiplySmall(uploadSmall(groups, *this, m_ofRows), input, weights.data, false, epilogue, output);
    for (const RowGroup& group : groups) {
        if (isLarge(group)) {
            transform(input.someRows(group.first, group.count),
                      weights.someRows(group.type * input.columns, input.columns),
                      epilogueOf(epilogue, group, output.columns), output.someRows(group.first, group.count));
        }
    }
}

void CudaGpu::transformGroupsBackward(std::span<const RowGroup> groups, ConstMatrix gradient, ConstMatrix weights,
                                      Matrix inputGradient)
{
    const std::int64_t depth = inputGradient.columns;
    multiplySmall(uploadSmall(groups, *this, m_ofRows), gradient, weights.data, true, {}, inputGradient);
    for (const RowGroup& group : groups) {
        if (isLarge(group)) {
            transformBackward(gradient.someRows(group.first, group.count), weights.someRows(group.type * depth, depth),
                              inputGradient.someRows(group.first, group.count));
        }
    }
}

void CudaGpu::groupWeightGradients(std::span<const RowGroup> groups, ConstMatrix input, ConstMatrix gradient,
                                   Matrix result)
{
    smallWeightGradients(uploadSmall(groups, *this, m_ofRows), input, gradient, result);
    for (const RowGroup& group : groups) {
        if (isLarge(group)) {
            const Matrix total = result.someRows(group.type * input.columns, input.columns);
            const Matrix part{m_partials.reserve<float>(total.rows * total.columns), total.rows, total.columns};
            weightGradient(input.someRows(group.first, group.count), gradient.someRows(group.first, group.count), part);
            pointwise({total.data, total.rows, total.columns}, {.addend = part.data}, total);
        }
    }
}

} // namespace gnnscope::cuda
