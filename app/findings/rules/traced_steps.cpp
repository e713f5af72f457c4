// What takes a traced step outside the model: its loader, its optimizer, and its waits for the GPU.

#include "app/findings/rules.h"
#include "app/findings/traced_calls.h"

namespace gnnscope {

std::optional<Advice> rule::loaderBound(const Subject& subject)
{
    const TracedSteps steps(subject);
    const double share = steps.shareOf(StepPhase::Loader);
    if (share <= 0) {
        return std::nullopt;
    }
    // Four workers draw batches while the model runs, and a step then waits only for what they have not done by then.
    // On a CPU they take their cores from the model, unless it leaves some idle.
    constexpr double workers = 4;
    constexpr double handOver = 0.1;
    const double waitLeft = std::max(handOver * share, (share / workers) - (1 - share));
    const bool hasWorkers = steps.mentions("_MultiProcessingDataLoaderIter");
    const Gain ofLoader = hasWorkers ? Gain{1.5, 1, 2} : Gain{steps.onGpu() ? 4.0 : 2.0, 1, share / waitLeft};
    return Advice{.sentence = std::format("The model waits for its next batch for {} of a step.", formatShare(share)),
                  .evidence =
                      std::format("Loading takes {} in a step, {}.", formatMilliseconds(steps.millisecondsOf(share)),
                                  hasWorkers ? "although workers draw the batches" : "and nothing else runs meanwhile"),
                  .tab = "Steps",
                  .remedy = std::format("{}, with persistent_workers=True{}",
                                        hasWorkers ? "Double the loader's num_workers if cores are free"
                                                   : "Give the loader num_workers=4 if cores are free",
                                        steps.onGpu() ? " and pin_memory=True" : ""),
                  .gain = amdahl(share, {std::min(ofLoader.likely, ofLoader.high), ofLoader.low, ofLoader.high})};
}

std::optional<Advice> rule::unfusedOptimizer(const Subject& subject)
{
    const TracedSteps steps(subject);
    const auto uses = [&](std::string_view name) { return steps.mentions(std::format("Optimizer.step#{}.", name)); };
    // Only these have a fused form that saves much. SparseAdam has none.
    if (steps.empty() || !(uses("Adam") || uses("AdamW") || uses("Adagrad")) || uses("SparseAdam") ||
        steps.mentions("aten::_fused_")) {
        return std::nullopt;
    }
    const double share = steps.shareOf(StepPhase::Optimizer);
    return Advice{.sentence = std::format("Updating the weights takes {} of a step.", formatShare(share)),
                  .evidence = std::format("It takes {}, since each term of the update is a pass over all weights.",
                                          formatMilliseconds(steps.millisecondsOf(share))),
                  .tab = "Steps",
                  .remedy = "Make the optimizer with fused=True",
                  .gain = amdahl(share, steps.onGpu() ? Gain{2, 1.2, 4} : Gain{4, 2, 10})};
}

std::optional<Advice> rule::hostWaits(const Subject& subject)
{
    const TracedSteps steps(subject);
    const std::optional<TraceFigures>& figures = subject.run.trace;
    if (!figures || steps.empty() || !steps.onGpu()) {
        return std::nullopt;
    }
    double waitingMs = 0;
    double calls = 0;
    for (const TracedCall& call : figures->calls) {
        if (isOneOf(call.name, "aten::item aten::is_nonzero aten::nonzero aten::_local_scalar_dense")) {
            waitingMs += call.time.hostMs / static_cast<double>(figures->steps.size());
            calls += call.calls / static_cast<double>(figures->steps.size());
        }
    }
    // One wait in a step costs little: the GPU has that work to do anyway.
    if (calls < 2 || waitingMs < steps.millisecondsOf(0.1)) {
        return std::nullopt;
    }
    return Advice{.sentence =
                      "The host stops again and again to read a number from the GPU, whose queue then runs dry.",
                  .evidence = std::format("{} calls such as item() wait for {} in a step.", formatSignificant(calls),
                                          formatMilliseconds(waitingMs)),
                  .tab = "Steps",
                  .remedy = "Keep losses and counts in tensors, and give layers their sizes, such as dim_size"};
}

} // namespace gnnscope
