#include "app/findings/rules.h"
#include <cmath>

namespace gnnscope {

std::optional<Advice> rule::pageFaults(const Subject& subject)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const std::string reusing = subject.with("reuse-buffers");
    if (!roofs || reusing.empty() || subject.comparison.kind() == "bfs") {
        return std::nullopt;
    }
    const double faults = subject.value(metric::pageFaults);
    const double lost = std::min(faults * roofs->faultMicroseconds / 1e3, 0.8 * subject.totalMs);
    return Advice{.sentence = "Every pass gets its buffers anew from the operating system.",
                  .evidence = std::format("{} at {} µs each take an estimated {}.",
                                          formatCount(std::llround(faults), "page fault"),
                                          formatSignificant(roofs->faultMicroseconds), formatMilliseconds(lost)),
                  .tab = "Memory",
                  .remedy = "Keep freed buffers",
                  .variant = reusing,
                  .gain = amdahl(lost / subject.totalMs, partRemoved)};
}

} // namespace gnnscope
