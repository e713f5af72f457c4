#include "engine/kernels/cpu/tasks.h"

#include "engine/kernels/cpu/subnormals.h"
#include "profiling/cache_simulator.h"
#include "profiling/span_recorder.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <ranges>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_get_thread_num();  // NOLINT(readability-identifier-naming)
extern "C" int omp_get_num_threads(); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

int taskCount(const KernelContext& context, std::int64_t cost, int tasksPerThread)
{
    constexpr std::int64_t leastCost = 1 << 15;
    const std::int64_t worthwhile = std::max<std::int64_t>(1, cost / leastCost);
    if (worthwhile <= context.threads || context.threads == 1) {
        return static_cast<int>(std::min<std::int64_t>(worthwhile, context.threads));
    }
    return context.threads * static_cast<int>(std::min<std::int64_t>(worthwhile / context.threads, tasksPerThread));
}

TaskBounds evenBounds(std::int64_t total, int tasks)
{
    TaskBounds bounds;
    bounds.reserve(tasks + 1);
    for (int task = 0; task <= tasks; ++task) {
        bounds.push_back(total * task / tasks);
    }
    return bounds;
}

} // namespace

TaskBounds splitEvenly(const KernelContext& context, std::int64_t rows, std::int64_t costPerRow, int tasksPerThread)
{
    return evenBounds(rows, taskCount(context, rows * costPerRow, tasksPerThread));
}

TaskBounds splitGraph(const KernelContext& context, const Adjacency& graph, std::int64_t rows, std::int64_t width,
                      std::int64_t costPerRow)
{
    // Starting a row and writing it costs about as much as four edges.
    const std::int64_t edgesPerRow = 4 + (costPerRow / std::max<std::int64_t>(width, 1));
    constexpr int tasksPerThread = 8;
    const auto costBefore = [&](std::int64_t row) {
        return graph.offsets[row] - graph.offsets[0] + (edgesPerRow * row);
    };
    const int tasks = taskCount(context, costBefore(rows) * width, context.balance ? tasksPerThread : 1);
    if (!context.balance) {
        return evenBounds(rows, tasks);
    }
    TaskBounds bounds = evenBounds(costBefore(rows), tasks);
    const auto everyRow = std::views::iota(std::int64_t{0}, rows + 1);
    for (std::int64_t& bound : bounds) {
        bound = *std::ranges::lower_bound(everyRow, bound, {}, costBefore);
    }
    return bounds;
}

void runTasks(const KernelContext& context, const TaskBounds& bounds, const std::function<void(const TaskRange&)>& run)
{
    const int tasks = static_cast<int>(bounds.size()) - 1;
    if (context.cuts != nullptr) {
        (*context.cuts)[bounds.back()].insert(bounds.begin(), bounds.end());
    }
    const auto runOn = [&](int thread, int task) {
        const SubnormalsAsZero flushing;
        const std::int64_t start = context.spans != nullptr ? context.spans->nowNs() : 0;
        run({.begin = bounds[task], .end = bounds[task + 1], .task = task, .simulator = context.simulator});
        if (context.spans != nullptr) {
            context.spans->addTask(thread, start);
        }
    };
    if (context.simulator != nullptr) {
        for (int task = 0; task < tasks; ++task) {
            context.simulator->switchToCore(task % context.threads);
            runOn(0, task);
        }
        return;
    }
    if (tasks == 1) {
        runOn(0, 0);
        return;
    }
    // Each thread starts on the task of its own number, and then takes whichever is next.
    std::atomic<int> taken = 0;
#pragma omp parallel num_threads(context.threads)
    for (int task = omp_get_thread_num(); task < tasks; task = omp_get_num_threads() + taken++) {
        runOn(omp_get_thread_num(), task);
    }
}

void LongSums::takeOver()
{
    double* totals = m_totals.data();
    const std::size_t width = m_totals.size();
#pragma omp simd
    for (std::size_t column = 0; column < width; ++column) {
        totals[column] += m_recent[column];
        m_recent[column] = 0;
    }
}

void LongSums::finish()
{
    takeOver();
    std::ranges::transform(m_totals, m_recent, [](double total) { return static_cast<float>(total); });
}

float* Scratch::reserve(std::int64_t count)
{
    constexpr std::size_t lineBytes = 64;
    m_numbers.resize(std::max<std::size_t>(m_numbers.size(), count + (lineBytes / sizeof(float))));
    void* start = m_numbers.data();
    std::size_t room = m_numbers.size() * sizeof(float);
    return static_cast<float*>(std::align(lineBytes, count * sizeof(float), start, room));
}

} // namespace gnnscope
