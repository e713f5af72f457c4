// The loops that measure the roofs of the roofline. One only multiplies and adds in registers, and the other only
// reads, each with enough independent work to keep the processor's units busy.

#include "engine/kernels/cpu/roofs.h"

#include "engine/kernels/cpu/tasks.h"

#include <array>
#include <atomic>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/roofs.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/cpu/vectors-inl.h"

#ifndef GNNSCOPE_ROOF_LOOPS
#define GNNSCOPE_ROOF_LOOPS
namespace gnnscope {
namespace {

/// Enough independent sums to hide the latency of two multiply-add units, and few enough for 16 registers.
constexpr int chains = 12;
/// Several streams at once keep more of memory's lines under way than one does.
constexpr int streams = 8;

} // namespace
} // namespace gnnscope
#endif

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

template <std::size_t count>
HWY_INLINE float total(const std::array<Vector, count>& sums)
{
    Vector all = hn::Zero(floats);
    HWY_UNROLL(12)
    for (std::size_t index = 0; index < count; ++index) {
        all = hn::Add(all, sums[index]);
    }
    return hn::ReduceSum(floats, all);
}

float arithmeticLoop(std::int64_t steps, float factor)
{
    std::array<Vector, chains> sums;
    HWY_UNROLL(12)
    for (int chain = 0; chain < chains; ++chain) {
        sums[chain] = hn::Set(floats, static_cast<float>(chain));
    }
    const Vector by = hn::Set(floats, factor);
    for (std::int64_t step = 0; step < steps; ++step) {
        HWY_UNROLL(12)
        for (int chain = 0; chain < chains; ++chain) {
            sums[chain] = hn::MulAdd(sums[chain], by, by);
        }
    }
    return total(sums);
}

float readingLoop(const float* numbers, std::int64_t perStream, std::int64_t times)
{
    std::array<Vector, streams> sums;
    sums.fill(hn::Zero(floats));
    for (std::int64_t time = 0; time < times; ++time) {
        for (std::int64_t at = 0; at < perStream; at += lanes) {
            HWY_UNROLL(8)
            for (int stream = 0; stream < streams; ++stream) {
                sums[stream] = hn::Add(sums[stream], hn::Load(floats, numbers + (stream * perStream) + at));
            }
        }
    }
    return total(sums);
}

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {
namespace {

HWY_EXPORT(arithmeticLoop);
HWY_EXPORT(readingLoop);

/// The results are stored, or the compiler could leave the loops out.
void onEachThread(const KernelContext& context, const std::function<float(int)>& loop)
{
    std::atomic<float> result;
    TaskBounds bounds(context.threads + 1);
    std::iota(bounds.begin(), bounds.end(), 0);
    runTasks(context, bounds, [&](const TaskRange& range) { result = loop(range.task); });
}

} // namespace

double multiplyAndAdd(const KernelContext& context, std::int64_t steps)
{
    onEachThread(context, [&](int) { return GNNSCOPE_ENTRY_FOR(context, arithmeticLoop)(steps, 0.5F); });
    return static_cast<double>(2 * steps * chains * context.instructions.lanes * context.threads);
}

double readRepeatedly(const KernelContext& context, std::span<const float> numbers, std::int64_t times)
{
    // An odd count of lines keeps the streams out of each other's cache sets.
    const std::int64_t perStream =
        ((std::ssize(numbers) / context.threads / streams / floatsPerLine - 1) | 1) * floatsPerLine;
    onEachThread(context, [&](int task) {
        return GNNSCOPE_ENTRY_FOR(context, readingLoop)(numbers.data() + (task * perStream * streams), perStream,
                                                        times);
    });
    return static_cast<double>(perStream * streams * context.threads * times * sizeof(float));
}

} // namespace gnnscope
#endif
