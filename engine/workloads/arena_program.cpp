#include "engine/workloads/arena_program.h"

#include "engine/baselines/baselines.h"
#include "engine/kernels/cpu/instruction_set.h"

#include <utility>

namespace gnnscope {
namespace {

std::shared_ptr<Device> deviceFor(const Variant& variant)
{
    requireDevice(variant);
    const Tuning tuning = variant.tuning();
    if (variant.backend().implementation != Implementation::OwnKernels) {
        return makeTorchDevice(tuning.gpu, tuning.reuseBuffers);
    }
    return variant.backend().onGpu ? makeGpuDevice(*gpuModule().gpu, tuning.reuseBuffers)
                                   : makeHostDevice(tuning.reuseBuffers);
}

} // namespace

void requireDevice(const Variant& variant)
{
    if (variant.backend().onGpu) {
        gpuModule();
    } else if (variant.tuning().gpu && !variant.backend().isFramework()) {
        requireTorchGpu();
    }
}

ArenaProgram::ArenaProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
    : m_problem(std::move(problem)), m_variant(variant), m_tuning(variant.tuning()), m_device(deviceFor(variant))
{
}

RunnerMaker ArenaProgram::runnerMaker() const
{
    if (ownKernels()) {
        return makeKernelRunner;
    }
    const bool sparse = m_variant.backend().implementation == Implementation::TorchSparse;
    return [sparse](const PreparedInputs& inputs) { return makeTorchRunner(inputs, sparse); };
}

std::vector<Span> ArenaProgram::recordSpans(const Cancellation& cancellation)
{
    SpanRecorder recorder(m_problem->threads);
    runPass({.cancellation = &cancellation,
             .onOperator =
                 [&](int index) {
                     m_device->wait();
                     recorder.beginOperator(index);
                 },
             .spans = &recorder});
    return recorder.finish();
}

ResourceUse ArenaProgram::recordResources(const Cancellation& cancellation)
{
    ResourceUse use;
    use.points.reserve(4096);
    const Stopwatch clock;
    const double processorBefore = processorMilliseconds();
    int current = none;
    std::int64_t faults = 0;
    const auto note = [&](std::int64_t bytes) {
        use.points.push_back({clock.milliseconds(), bytes, processorMilliseconds() - processorBefore, current});
    };
    const auto enter = [&](int index) {
        const std::int64_t before = std::exchange(faults, pageFaultCount());
        if (current != none) {
            use.pageFaults[current] += faults - before;
        }
        current = index;
        note(m_device->liveBytes());
    };
    const Arena::Watch watch(m_device->arena(), note);
    runPass({.cancellation = &cancellation, .onOperator = enter});
    enter(none);
    return use;
}

void ArenaProgram::noteDisabled(Run& run) const
{
    for (const auto& [name, reason] : whyNotOn(problem())) {
        const Optimization& optimization = findOptimization(name);
        // A default that does not apply is no news, but dedup is one that users count on.
        const bool expected =
            optimization.usualValue(m_variant.backend()) != m_variant.value(optimization) || name == "dedup";
        if (m_variant.value(optimization) != switchedOff && expected) {
            run.notes.push_back(std::format("{} is disabled. {}", name, reason));
        }
    }
}

void ArenaProgram::describeDevice(Run& run) const
{
    if (m_device->isGpu()) {
        run.metrics.set(metric::uploadedBytes, static_cast<double>(m_device->uploaded.bytes));
        run.metrics.set(metric::uploadTime, m_device->uploaded.milliseconds);
    } else if (ownKernels()) {
        run.instructionSet = findInstructionSet(m_tuning.instructionSet).name;
    }
}

} // namespace gnnscope
