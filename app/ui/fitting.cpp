#include "app/ui/fitting.h"

#include "app/views/labels.h"
#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// A baseline takes seconds for this many, and a user is waiting.
constexpr std::int64_t eventsAtFirst = 1000;

bool hasTemporalModel(const Workload& workload)
try {
    return looksTemporal(openModel(workload.model));
} catch (const InputError&) {
    return false;
}

std::string_view whyUnfit(const Variant& variant, const std::string& kind)
{
    for (const Optimization& each : allOptimizations()) {
        if (variant.value(each) != each.usualValue(variant.backend()) && !each.whyNotFor(kind).empty()) {
            return each.whyNotFor(kind);
        }
    }
    return variant.backend().whyNotFor(kind);
}

} // namespace

std::string kindOf(const Workload& workload)
{
    return workKind(workload.task, hasTemporalModel(workload));
}

void fitModel(Workload& workload, bool onStream)
{
    if (hasTemporalModel(workload) != onStream) {
        workload.model = usualModel(onStream);
        workload.settings.clear();
        workload.weightsFile.clear();
    }
}

Request withWorkload(Request request, const Workload& workload)
{
    const bool changesGraph = request.workload.graph.name != workload.graph.name;
    const std::string before = kindOf(std::exchange(request.workload, workload));
    if (changesGraph) {
        // These name the types of the graph before.
        request.workload.predictType.clear();
        request.workload.fanoutsOf.clear();
    }
    if (workload.task == "minibatch" && hasTemporalModel(workload)) {
        request.workload.task = "train";
    }
    const std::string kind = kindOf(request.workload);
    if (kind == before) {
        return request;
    }
    if (kind == "stream" || before == "stream") {
        request.workload.events = kind == "stream" ? eventsAtFirst : 0;
        request.workload.batchSize.reset();
        request.workload.predict.clear();
    }
    if (kind == "bfs") {
        request.workload.epochs = 0;
        request.workload.seeds = 1;
    } else {
        request.workload.source.clear();
    }
    request.whatIf.parts = isOneOf(kind, "infer train") ? request.whatIf.parts : 0;
    std::vector<VariantChoice> fitting;
    for (const VariantChoice& choice : request.variants) {
        std::string text = choice.text;
        try {
            // A label would no longer be true of a variant that has changed.
            const Variant fitted = Variant(text).forTask(kind);
            text = fitted.text() == Variant(text).text() ? text : fitted.withLabel("").text();
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the worker will say what is wrong with it
        }
        // Variants that differed only in what was dropped are now one.
        if (text == choice.text || std::ranges::count(fitting, text, &VariantChoice::text) == 0) {
            fitting.push_back({text, choice.slot, choice.clonedFrom});
        }
    }
    request.variants = fitting;
    return request;
}

std::string whatWasDropped(const Request& before, const Request& after)
{
    std::vector<std::string> sentences;
    for (const VariantChoice& old : before.variants) {
        const auto kept = std::ranges::find(after.variants, old.slot, &VariantChoice::slot);
        if (kept == after.variants.end() || kept->text != old.text) {
            sentences.push_back(std::format("{} {}. {}", titleOf(Run{.variant = old.text, .slot = old.slot}),
                                            kept == after.variants.end() ? "was removed" : "became " + kept->text,
                                            whyUnfit(Variant(old.text), kindOf(after.workload))));
        }
    }
    return joined(sentences, " ");
}

} // namespace gnnscope
