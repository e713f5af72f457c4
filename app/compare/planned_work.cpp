#include "app/compare/planned_work.h"

#include "app/compare/work_counter.h"
#include "engine/workloads/program.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Clusters take each node through the model once in an epoch, as a step on the whole graph does.
std::vector<PlannedWork> plannedWorkOfClusters(Problem problem, std::span<const Variant> variants)
{
    const Optimization& sampler = findOptimization("sampler");
    problem.batching.reset();
    std::vector<PlannedWork> all;
    for (Variant variant : variants) {
        if (variant.backend().isOwnCpu() && variant.value(sampler) == switchedOff && !variant.tuning().privacyEpsilon) {
            all.push_back(plannedWorkOf(problem, variant));
            variant.set(sampler, "cluster");
            all.back().variant = variant.text();
        }
    }
    return all;
}

} // namespace

std::vector<PlannedWork> plannedWorkAround(const Problem& problem, std::span<const Variant> variants,
                                           const Cancellation& cancellation)
{
    if (problem.task == Task::Search || problem.batchesGraphs() ||
        (problem.batching && whyNotOn(problem).contains("sampler"))) {
        return {};
    }
    if (problem.batching) {
        return plannedWorkOfClusters(problem, variants);
    }
    const std::map<std::string, std::string> idle = whyNotOn(problem);
    std::vector<PlannedWork> all;
    const auto add = [&](const Variant& variant) {
        if (std::ranges::count(all, variant.text(), &PlannedWork::variant) == 0) {
            all.push_back(problem.stream ? plannedWorkOfStream(problem, variant, cancellation)
                                         : plannedWorkOf(problem, variant));
        }
    };
    for (const Variant& variant : variants) {
        const Backend& backend = variant.backend();
        if (backend.implementation != Implementation::OwnKernels) {
            add(Variant("cpu").withModelOf(variant));
        }
        if (problem.stream || backend.isFramework() || backend.onGpu) {
            continue;
        }
        add(variant);
        for (const Optimization& pass : allOptimizations()) {
            if (pass.rewritesPlan && pass.whyNot(backend).empty() && !idle.contains(std::string(pass.name))) {
                Variant with = variant;
                with.set(pass, "on");
                add(with);
            }
        }
    }
    return all;
}

} // namespace gnnscope
