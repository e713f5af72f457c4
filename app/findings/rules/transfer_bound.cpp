#include "app/findings/rules.h"

namespace gnnscope {

std::optional<Advice> rule::transferBound(const Subject& subject)
{
    const double ofTrace =
        subject.sum([](const OperatorRecord& op) { return op.name.starts_with("Memcpy") ? Subject::timeOf(op) : 0; });
    const double copying = subject.run.imported ? ofTrace : subject.value(metric::copyTime);
    const std::string preloading = subject.with("preload");
    const std::string caching = subject.setting("feature-cache") == switchedOff ? subject.with("feature-cache") : "";
    if (copying == 0 || (!subject.run.imported && preloading.empty() && caching.empty())) {
        return std::nullopt;
    }
    // Pinned memory about doubles a copy's rate. A cache of a tenth of the rows spares about a third of them.
    const double spared = caching.empty() ? 0.5 : 0.3;
    return Advice{.sentence = "The GPU spends much of its time on copies from the host.",
                  .evidence = std::format("Copies take {} of {}.", formatMilliseconds(copying),
                                          formatMilliseconds(subject.totalMs)),
                  .tab = "Timeline",
                  .remedy = caching.empty() ? "Copy from pinned memory, ahead of the kernels"
                                            : "Keep the most read feature vectors on the GPU",
                  .variant = caching.empty() ? preloading : caching,
                  .gain = subject.gainFrom(copying, copying * (1 - spared))};
}

} // namespace gnnscope
