#include "app/compare/gpu_pass.h"

#include "engine/kernels/interface/gpu.h"
#include "profiling/gpu_monitor.h"
#include "profiling/gpu_summary.h"
#include <set>

namespace gnnscope {
namespace {

/// The cause if it fails, and otherwise nothing.
std::optional<std::string> attempt(const std::function<void()>& action)
{
    try {
        action();
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    }
    return std::nullopt;
}

void countPass(Program& program, const Cancellation& cancellation, double searches, Run& run)
{
    const auto asOneRange = [&](const GpuProfiler::Mark& mark) {
        program.rewind();
        mark(0);
        program.runPass({.cancellation = &cancellation});
    };
    const std::map<int, GpuCounters> found = gpuModule().profiler->count(asOneRange, 1);
    if (!found.contains(0)) {
        throw std::runtime_error("CUPTI returned no counters.");
    }
    GpuCounters counters = found.at(0);
    counters.memoryBytes /= searches;
    noteGpuCounters(counters, run.metrics);
}

void countOperators(Program& program, const Cancellation& cancellation, Run& run)
{
    const auto byOperator = [&](const GpuProfiler::Mark& mark) {
        program.rewind();
        program.runPass({.cancellation = &cancellation, .onOperator = mark});
    };
    // CUPTI must be told how many ranges there are, and tells them apart by name.
    std::set<int> begun;
    byOperator([&](int index) {
        if (!begun.insert(index).second) {
            throw std::runtime_error("This pass comes back to its operators, so only the whole of it has counters.");
        }
    });
    for (const auto& [index, counters] : gpuModule().profiler->count(byOperator, static_cast<int>(begun.size()))) {
        noteGpuCounters(counters, run.operators.at(index).metrics);
    }
}

} // namespace

void profileGpu(Program& program, const Problem& problem, const Cancellation& cancellation, Run& run)
{
    // A pass searches from every source, and its time is that of one search.
    const double searches = std::max(1.0, static_cast<double>(problem.sources.size()));
    const auto traced = [&](const GpuProfiler::Mark& mark) {
        program.runPass({.cancellation = &cancellation, .onOperator = mark});
    };
    if (const auto cause = attempt([&] { summariseGpuTrace(gpuModule().profiler->trace(traced), run); })) {
        markGpuTraceUnavailable(*cause, run.metrics);
    }
    if (const auto cause = attempt([&] { countPass(program, cancellation, searches, run); })) {
        markGpuCountersUnavailable(*cause, run.metrics);
    } else if (const auto reason = attempt([&] { countOperators(program, cancellation, run); })) {
        for (OperatorRecord& op : run.operators) {
            markGpuCountersUnavailable(*reason, op.metrics);
        }
    }
    // These are kept from one comparison to the next, since they take over a second.
    if (!run.metrics.value(metric::gpuUtilization)) {
        const auto pass = [&] { program.runPass({.cancellation = &cancellation}); };
        if (const auto cause = attempt([&] { monitorGpu(gpuModule().gpu->facts().busId, pass, run); })) {
            run.metrics.setUnavailable(metric::gpuUtilization, *cause);
        } else if (const std::optional<double> joules = run.metrics.value(metric::gpuEnergy)) {
            run.metrics.set(metric::gpuEnergy, *joules / searches);
        }
    }
}

} // namespace gnnscope
