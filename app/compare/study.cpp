#include "app/compare/study.h"

#include "app/compare/ablation.h"
#include "app/compare/calibrate.h"
#include "app/compare/tuner.h"
#include "support/errors.h"

#include <algorithm>

namespace gnnscope {
namespace {

Comparison findFastest(Workbench& workbench, Request request, const Listener& listener)
{
    if (!(request.tuning.seconds > 0) || request.tuning.reuses < 1) {
        throw InputError("tuning needs a budget above zero, and at least one reuse");
    }
    Comparison outline = outlineOf(workbench, request, listener);
    const auto onTrials = [&](const std::vector<TuningTrial>& trials) {
        outline.trials = trials;
        listener.onPartial(outline);
    };
    const TuningResult result =
        tune(workbench, request, Variant(request.variants.back().text).withLabel(""), listener, onTrials);
    if (std::ranges::none_of(request.variants, [&](const VariantChoice& choice) {
            return Variant(choice.text).withLabel("").text() == result.winner.text();
        })) {
        request.addVariant(result.winner.text(), request.variants.back().slot);
    }
    Comparison comparison = compare(workbench, request, listener, {.trials = result.trials});
    comparison.notes.insert(comparison.notes.begin(), result.notes.begin(), result.notes.end());
    return comparison;
}

Comparison takeApart(Workbench& workbench, Request request, const Listener& listener)
{
    const std::vector<AblationStep> steps = ablate(workbench, request, listener);
    if (request.variants.size() == 1) {
        request.addVariant(steps.front().variant);
        std::swap(request.variants.front(), request.variants.back());
    }
    return compare(workbench, request, listener, {.ablation = steps});
}

} // namespace

Comparison study(Workbench& workbench, const Request& request, const Listener& listener)
{
    if (request.study == Study::Calibrate) {
        workbench.dropContestants();
        calibrateAndStore(request.workload.threads, usualCalibrationSeconds, workbench.cancellation(),
                          listener.onProgress);
    }
    if (request.study != Study::Tune && request.study != Study::Ablate) {
        return compare(workbench, request, listener);
    }
    Request filled = request;
    if (filled.variants.empty()) {
        filled.addVariant("cpu");
    }
    // A fault in the request shows before the long part.
    workbench.load(request, listener.onProgress);
    for (const VariantChoice& choice : filled.variants) {
        const Variant variant(choice.text);
        variant.requireFits(workKind(request.workload.task, workbench.problem().stream != nullptr));
        requireDevice(variant);
    }
    return (request.study == Study::Tune ? findFastest : takeApart)(workbench, filled, listener);
}

} // namespace gnnscope
