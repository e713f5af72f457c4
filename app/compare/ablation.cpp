#include "app/compare/ablation.h"

#include "app/compare/rounds.h"
#include "support/errors.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

struct Duel {
    std::optional<Speedup> speedup; ///< absent if either failed
    double secondMs = 0;
};

Duel duel(Workbench& workbench, const Request& request, const Variant& first, const Variant& second, double seconds)
{
    workbench.keepOnly({first, second}, {request.pythons, request.launch});
    Contestant& before = workbench.contestant(0);
    Contestant& after = workbench.contestant(1);
    if (!before.record().succeeded() || !after.record().succeeded()) {
        return {};
    }
    Rounds rounds({[&] { return before.sample(); }, [&] { return after.sample(); }}, request.workload.seed);
    for (const Stopwatch clock; !rounds.reasonToStop(request.rounds, clock.milliseconds() >= seconds * 1e3);) {
        rounds.runOne();
    }
    return {pairedSpeedup(rounds.samples(0), rounds.samples(1)), median(rounds.samples(1))};
}

} // namespace

std::vector<AblationStep> ablate(Workbench& workbench, const Request& request, const Listener& listener)
{
    const Variant whole = Variant(request.variants.back().text).withLabel("");
    std::vector<const Optimization*> parts = workbench.optimizationsFor(whole);
    std::erase_if(parts, [&](const Optimization* part) { return whole.value(*part) == switchedOff; });
    if (parts.empty()) {
        throw InputError(std::format("{} has no optimization that could be switched off", whole.text()));
    }
    Variant sofar = whole.backend().name == "cpu" ? Variant("cpu-plain").withModelOf(whole) : whole;
    std::ranges::for_each(parts, [&](const Optimization* part) { sofar.set(*part, switchedOff); });
    const auto count = static_cast<double>(parts.size());
    const double seconds = request.timeLimitSeconds / count;

    const Stopwatch clock;
    const auto report = [&](std::string stage, double done) {
        listener.onProgress({.stage = std::move(stage), .share = done, .secondsLeft = secondsLeft(clock, done)});
    };
    std::vector<AblationStep> steps{{.variant = sofar.text()}};
    try {
        for (const Optimization* part : parts) {
            report(std::format("Ablation: adding {}", part->name), static_cast<double>(steps.size() - 1) / count / 2);
            const Variant before = sofar;
            sofar.set(*part, whole.value(*part));
            const Duel result = duel(workbench, request, before, sofar, seconds);
            steps.push_back({std::string(part->name), sofar.text(), result.secondMs, result.speedup});
        }
        steps.back().variant = whole.text();
        for (std::size_t index = 0; index < parts.size(); ++index) {
            report(std::format("Ablation: removing {}", parts[index]->name),
                   (1 + (static_cast<double>(index) / count)) / 2);
            Variant without = whole;
            without.set(*parts[index], switchedOff);
            steps[index + 1].removed = duel(workbench, request, without, whole, seconds).speedup;
        }
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): the comparison that follows marks itself as cut short
    }
    // Each time follows from the next by their paired ratio, so that the machine's drift does not show as a step.
    for (std::size_t index = steps.size() - 1; index > 0; --index) {
        if (const AblationStep& next = steps[index]; next.added) {
            steps[index - 1].milliseconds = next.milliseconds * next.added->median;
        }
    }
    return steps;
}

} // namespace gnnscope
