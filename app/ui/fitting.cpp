#include "app/ui/fitting.h"

#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>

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
    const std::string before = kindOf(std::exchange(request.workload, workload));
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
            text = Variant(text).forTask(kind).text();
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the worker will say what is wrong with it
        }
        // Variants that differed only in what was dropped are now one.
        if (text == choice.text || std::ranges::count(fitting, text, &VariantChoice::text) == 0) {
            fitting.push_back({text, choice.slot});
        }
    }
    request.variants = fitting;
    return request;
}

} // namespace gnnscope
