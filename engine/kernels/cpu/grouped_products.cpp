// One product for the rows of all relations. A loop over the relations would start the threads for each, and leave all
// but one idle on a small one. Here the threads share out all the rows, whichever relation they are of.
#include "engine/kernels/cpu/grouped_products.h"

#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/pointwise.h"

#include <algorithm>
#include <span>

namespace gnnscope {
namespace {

TaskBounds splitGroups(const KernelContext& context, ConstMatrix input, std::int64_t outputWidth,
                       std::int64_t rowsInTask)
{
    constexpr std::int64_t multiplicationsPerRead = 8;
    const auto tasksPerThread =
        static_cast<int>(std::clamp<std::int64_t>(input.rows / context.threads / rowsInTask, 1, 8));
    return splitEvenly(context, input.rows, input.columns * paddedToLine(outputWidth) / multiplicationsPerRead,
                       tasksPerThread);
}

/// Calls `visit(type, rows)` for each group's part of the task.
template <class Visit>
void forEachPiece(std::span<const RowGroup> groups, const TaskRange& task, const Visit& visit)
{
    const auto endOf = [](const RowGroup& group) { return group.first + group.count; };
    for (auto group = std::ranges::upper_bound(groups, task.begin, {}, endOf);
         group != groups.end() && group->first < task.end; ++group) {
        TaskRange rows = task;
        rows.begin = std::max(group->first, task.begin);
        rows.end = std::min(endOf(*group), task.end);
        if (rows.begin < rows.end) {
            visit(group->type, rows);
        }
    }
}

/// Small relations cost more for each row than large ones, so threads take short tasks in turn.
constexpr std::int64_t rowsInProductTask = 256;
constexpr std::int64_t rowsInGradientTask = 512;

} // namespace

void transformGroups(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix input,
                     ConstMatrix weights, const Epilogue& epilogue, Matrix output)
{
    runTasks(context, splitGroups(context, input, output.columns, rowsInProductTask), [&](const TaskRange& task) {
        forEachPiece(groups, task, [&](int type, const TaskRange& rows) {
            Epilogue own = epilogue;
            own.bias = epilogue.bias != nullptr ? epilogue.bias + (type * output.columns) : nullptr;
            transformSomeRows(context, input, weights.someRows(type * input.columns, input.columns), own, rows, output);
        });
    });
}

void transformGroupsBackward(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix gradient,
                             ConstMatrix weights, Matrix inputGradient)
{
    const std::int64_t depth = inputGradient.columns;
    runTasks(context, splitGroups(context, gradient, depth, rowsInProductTask), [&](const TaskRange& task) {
        forEachPiece(groups, task, [&](int type, const TaskRange& rows) {
            transformSomeRowsBackward(context, gradient, weights.someRows(type * depth, depth), rows, inputGradient);
        });
    });
}

void groupWeightGradients(const KernelContext& context, std::span<const RowGroup> groups, ConstMatrix input,
                          ConstMatrix gradient, Matrix result)
{
    const std::int64_t depth = input.columns;
    const std::int64_t numbersOfPart = depth * paddedToLine(result.columns);
    const TaskBounds bounds = splitGroups(context, input, result.columns, rowsInGradientTask);

    // A type whose rows lie in one piece gets its gradient in place. The others' pieces are added up in their order.
    std::vector<std::vector<std::int64_t>> startsOfPieces(result.rows / depth);
    for (std::size_t task = 0; task + 1 < bounds.size(); ++task) {
        forEachPiece(groups, {bounds[task], bounds[task + 1]},
                     [&](int type, const TaskRange& rows) { startsOfPieces[type].push_back(rows.begin); });
    }
    const bool fitsInPlace =
        numbersOfPart == depth * result.columns && reinterpret_cast<std::uintptr_t>(result.data) % 64 == 0;
    const auto isInPlace = [&](std::size_t type) { return fitsInPlace && startsOfPieces[type].size() == 1; };
    std::vector<std::int64_t> firstPart{0};
    for (std::size_t type = 0; type < startsOfPieces.size(); ++type) {
        firstPart.push_back(firstPart.back() + (isInPlace(type) ? 0 : std::ssize(startsOfPieces[type])));
    }
    thread_local Scratch scratch;
    float* parts = scratch.reserve(firstPart.back() * numbersOfPart);

    runTasks(context, bounds, [&](const TaskRange& task) {
        forEachPiece(groups, task, [&](int type, const TaskRange& rows) {
            const std::vector<std::int64_t>& starts = startsOfPieces[type];
            const std::int64_t part = firstPart[type] + (std::ranges::lower_bound(starts, rows.begin) - starts.begin());
            weightGradientOfSomeRows(context, input, gradient, rows,
                                     isInPlace(type) ? result.row(type * depth) : parts + (part * numbersOfPart));
        });
    });
    for (std::int64_t type = 0; type < std::ssize(startsOfPieces); ++type) {
        const Matrix own = result.someRows(type * depth, depth);
        if (startsOfPieces[type].empty()) {
            std::fill_n(own.data, own.rows * own.columns, 0.0F);
        } else if (!isInPlace(type)) {
            sumPartials(context, parts + (firstPart[type] * numbersOfPart), std::ssize(startsOfPieces[type]), own);
        }
    }
}

} // namespace gnnscope
