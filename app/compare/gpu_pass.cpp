#include "app/compare/gpu_pass.h"

#include "engine/kernels/interface/gpu.h"
#include "profiling/gpu_monitor.h"
#include "profiling/gpu_summary.h"

namespace gnnscope {
namespace {

/// The cause if it fails, and otherwise nothing.
std::optional<std::string> attempt(const std::function<void()>& action)
{
    try {
        action();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return std::nullopt;
}

void count(Program& program, const Cancellation& cancellation, Run& run)
{
    GpuProfiler& profiler = *gpuModule().profiler;
    const auto asOneRange = [&](const GpuProfiler::Mark& mark) {
        program.rewind();
        mark(0);
        program.runPass({.cancellation = &cancellation});
    };
    noteGpuCounters(profiler.count(asOneRange, 1).at(0), run.metrics);
    // An epoch comes back to each operator with every batch.
    if (!run.sampler.empty()) {
        return;
    }
    const auto byOperator = [&](const GpuProfiler::Mark& mark) {
        program.rewind();
        program.runPass({.cancellation = &cancellation, .onOperator = mark});
    };
    for (const auto& [index, counters] : profiler.count(byOperator, static_cast<int>(run.operators.size()))) {
        noteGpuCounters(counters, run.operators.at(index).metrics);
    }
}

} // namespace

void profileGpu(Program& program, const Cancellation& cancellation, Run& run)
{
    const auto traced = [&](const GpuProfiler::Mark& mark) {
        program.runPass({.cancellation = &cancellation, .onOperator = mark});
    };
    if (const auto cause = attempt([&] { summariseGpuTrace(gpuModule().profiler->trace(traced), run); })) {
        markGpuTraceUnavailable(*cause, run.metrics);
    }
    if (const auto cause = attempt([&] { count(program, cancellation, run); })) {
        markGpuCountersUnavailable(*cause, run.metrics);
    }
    // These are kept from one comparison to the next, since they take over a second.
    if (!run.metrics.value(metric::gpuUtilization)) {
        const auto pass = [&] { program.runPass({.cancellation = &cancellation}); };
        if (const auto cause = attempt([&] { monitorGpu(gpuModule().gpu->facts().busId, pass, run); })) {
            run.metrics.setUnavailable(metric::gpuUtilization, *cause);
        }
    }
}

} // namespace gnnscope
