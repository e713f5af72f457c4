#pragma once

#include "engine/kernels/cpu/kernel.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace gnnscope {

/// One task's share of a kernel.
struct TaskRange {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    int task = 0;
    CacheSimulator* simulator = nullptr;
};

/// Task i has the rows from bounds[i] up to bounds[i + 1].
using TaskBounds = std::vector<std::int64_t>;

/// Equal shares, at most `tasksPerThread` for each thread, and fewer where a share would not be worth a thread's
/// waking. `costPerRow` counts numbers read or multiplied.
TaskBounds splitEvenly(const KernelContext& context, std::int64_t rows, std::int64_t costPerRow,
                       int tasksPerThread = 1);

/// By edges if the context asks for balance, and otherwise by rows. `costPerRow` is that of any work besides the
/// edges'.
TaskBounds splitGraph(const KernelContext& context, const Adjacency& graph, std::int64_t rows, std::int64_t width,
                      std::int64_t costPerRow = 0);

void runTasks(const KernelContext& context, const TaskBounds& bounds, const std::function<void(const TaskRange&)>& run);

template <class Job>
void runTasks(const KernelContext& context, const TaskBounds& bounds, void (*entry)(const Job&, const TaskRange&),
              const Job& job)
{
    runTasks(context, bounds, [&](const TaskRange& range) { entry(job, range); });
}

/// Room that a kernel needs during one call, no larger than a few copies of a layer's weights. It starts on a cache
/// line, is not cleared, and is kept for the next call.
class Scratch {
public:
    float* reserve(std::int64_t count);

private:
    std::vector<float> m_numbers;
};

/// One task's sums down the columns of many rows. The error of a float32 sum grows with its length, so the kernel adds
/// only a few rows at a time to `recent`, and those short sums are added up in float64.
class LongSums {
public:
    static constexpr std::int64_t rowsAtOnce = 32;

    /// `recent` must start as zeros.
    LongSums(float* recent, std::int64_t width) : m_recent(recent), m_totals(width) {}

    /// Takes what `recent` holds, and clears it.
    void takeOver();
    /// Leaves the whole sums in `recent`.
    void finish();

private:
    float* m_recent;
    std::vector<double> m_totals;
};

inline constexpr std::int64_t floatsPerLine = 16;

/// Rounds up to whole cache lines, so that tasks do not write to the same one.
constexpr std::int64_t paddedToLine(std::int64_t floats)
{
    return (floats + floatsPerLine - 1) / floatsPerLine * floatsPerLine;
}

/// An output too large to stay in cache is written around it, which spares reading each line first and leaves the cache
/// to the input. That works on whole lines only.
inline bool isWorthStreaming(Matrix output)
{
    constexpr std::int64_t largeOutput = 4 << 20;
    return output.rows * output.roomOfRow() >= largeOutput && output.columns % floatsPerLine == 0 &&
           reinterpret_cast<std::uintptr_t>(output.data) % 64 == 0;
}

} // namespace gnnscope

/// The build of an exported entry for the context's instruction set.
#define GNNSCOPE_ENTRY_FOR(context, entry) HWY_DISPATCH_TABLE(entry)[(context).instructions.tableIndex]
