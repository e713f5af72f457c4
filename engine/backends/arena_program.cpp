#include "engine/backends/arena_program.h"

#include "engine/backends/torch_device.h"
#include "engine/kernels/cpu/instruction_set.h"

#include <utility>

namespace gnnscope {
namespace {

Place placeOf(const Variant& variant)
{
    if (variant.backend().onGpu) {
        return Place::OwnGpu;
    }
    return variant.tuning().gpu ? Place::TorchGpu : Place::Host;
}

} // namespace

void requireDevice(const Variant& variant)
{
    if (placeOf(variant) == Place::OwnGpu) {
        gpuModule();
    } else if (placeOf(variant) == Place::TorchGpu && !variant.backend().isFramework()) {
        torch_device::require();
    }
}

ArenaProgram::ArenaProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
    : m_problem(std::move(problem)),
      m_variant(variant),
      m_tuning(variant.tuning()),
      m_arena(std::make_shared<Arena>(m_tuning.reuseBuffers, placeOf(variant)))
{
    requireDevice(variant);
}

std::vector<Span> ArenaProgram::recordSpans(const Cancellation& cancellation)
{
    SpanRecorder recorder(m_problem->threads);
    runPass({.cancellation = &cancellation,
             .onOperator =
                 [&](int index) {
                     m_arena->wait();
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
        note(m_arena->liveBytes());
    };
    const Arena::Watch watch(*m_arena, note);
    runPass({.cancellation = &cancellation, .onOperator = enter});
    enter(none);
    return use;
}

void ArenaProgram::describeDevice(Run& run) const
{
    if (m_arena->place() != Place::Host) {
        run.metrics.set(metric::uploadedBytes, static_cast<double>(m_arena->uploaded.bytes));
        run.metrics.set(metric::uploadTime, m_arena->uploaded.milliseconds);
    } else if (ownKernels()) {
        run.instructionSet = findInstructionSet(m_tuning.instructionSet).name;
    }
}

} // namespace gnnscope
