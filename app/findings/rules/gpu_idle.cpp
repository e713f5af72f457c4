#include "app/findings/rules.h"

#include <cmath>
#include <numeric>

namespace gnnscope {

std::optional<Advice> rule::gpuIdle(const Subject& subject)
{
    const Run& run = subject.run;
    const double working =
        run.imported ? subject.totalMs : subject.value(metric::busyTime) + subject.value(metric::copyTime);
    const double idle = run.imported ? std::reduce(run.samplesMs.begin(), run.samplesMs.end()) - working
                                     : subject.value(metric::idleTime);
    // With CUDA graphs, the traced pass has gaps that the timed ones lack.
    if (subject.value(metric::kernelCount) == 0 || idle <= 0 || subject.setting("cuda-graphs") != switchedOff) {
        return std::nullopt;
    }
    Advice advice{
        .sentence = std::format("The GPU waits for the host for {} of the time.", formatShare(idle / (idle + working))),
        .evidence = std::format("It idles for {} around {}.", formatMilliseconds(idle),
                                formatCount(std::llround(subject.value(metric::kernelCount)), "kernel")),
        .tab = "Timeline",
        .remedy = "Launch half as many kernels, by fusing them or by larger batches",
        .gain = amdahl(idle / (idle + working), {2, 1.2, 4})};
    // A launch takes microseconds, so fewer of them would not close such gaps.
    constexpr double longGapMs = 1;
    if (run.imported && idle > working && idle > longGapMs * subject.value(metric::kernelCount)) {
        advice.remedy = "The gaps are too long to be launches. See which phase keeps the host busy, and record the "
                        "trace after a few steps of warm-up";
        advice.tab = "Steps";
        advice.gain.reset();
    }
    for (const std::string_view name : {"cuda-graphs", "pipeline", "compile", "fuse-attention", "fuse"}) {
        advice.variant = subject.with(name).empty() ? advice.variant : subject.with(name);
    }
    return advice;
}

} // namespace gnnscope
