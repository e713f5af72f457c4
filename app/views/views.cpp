#include "app/views/views.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <set>

namespace gnnscope {

std::span<const Placement> allPlacements()
{
    static constexpr auto all = std::to_array<Placement>({
        {"Compare", 0, view::timeByOperator, 3},
        {"Compare", 0, view::speedups, 2},
        {"Compare", 1, view::operatorTable},
        {"Findings", 0, view::findings},
        {"Findings", 1, view::waterfall},
        {"Findings", 1, view::removals},
        {"Findings", 2, view::trials},
        {"Findings", 3, view::speedAgainstError},
        {"Steps", 0, view::stepPhases},
        {"Steps", 1, view::stepModules},
        {"Steps", 2, view::stepCalls},
        {"Temporal", 0, view::streamStages},
        {"Temporal", 1, view::streamRates},
        {"Temporal", 2, view::repeats},
        {"Temporal", 2, view::ages},
        {"Temporal", 3, view::memoHits},
        {"Temporal", 3, view::memoSize},
        {"Temporal", 4, view::blocks},
        {"Traversal", 0, view::frontiers},
        {"Traversal", 0, view::kernelsByLevel},
        {"Traversal", 1, view::searchFacts},
        {"Traversal", 2, view::decisionTree},
        {"Traversal", 2, view::searchDrawing},
        {"Timeline", 0, view::timeline},
        {"Roofline", 0, view::rooflineOfLeastBytes},
        {"Roofline", 1, view::rooflineOfTraffic},
        {"Cache", 0, view::hitRates},
        {"Cache", 0, view::missCurve},
        {"Cache", 1, view::reuses},
        {"Cache", 1, view::arrays},
        {"Cache", 2, view::accesses},
        {"Cache", 3, view::cacheTable},
        {"Cache", 4, view::counters},
        {"Batches", 0, view::stages, 2},
        {"Batches", 0, view::policies, 3},
        {"Batches", 1, view::batchFacts},
        {"Who gains", 0, view::hitsByBand},
        {"Who gains", 1, view::workByBand},
        {"Who gains", 1, view::accuracyByBand},
        {"Distributed", 0, view::partitionings},
        {"Distributed", 1, view::distributedTime, 2},
        {"Distributed", 1, view::exchanges, 3},
        {"GPU", 0, view::gpuTimes},
        {"GPU", 1, view::gpuCounters},
        {"GPU", 2, view::gpuUse},
        {"GPU tiles", 0, view::tileMaps},
        {"GPU tiles", 1, view::multiprocessorLoads},
        {"GPU tiles", 2, view::tileFacts},
        {"Graph", 0, view::adjacency},
        {"Graph", 1, view::degrees, 3},
        {"Graph", 1, view::graphFacts, 2},
        {"Memory", 0, view::liveBytes},
        {"Memory", 1, view::memoryByOperator, 3},
        {"Memory", 1, view::processorUse, 2},
        {"Model", 0, view::operatorGraph, 4},
        {"Model", 1, view::passSavings},
        {"Model", 2, view::planSteps},
        {"Training", 0, view::lossByEpoch},
        {"Training", 0, view::scoreByEpoch},
        {"Training", 1, view::lossByTime},
        {"Training", 1, view::scoreByTime},
        {"Metrics", 0, view::metrics},
    });
    return all;
}

std::vector<std::string> tabNames()
{
    std::vector<std::string> names;
    for (const Placement& placement : allPlacements()) {
        if (names.empty() || names.back() != placement.tab) {
            names.emplace_back(placement.tab);
        }
    }
    return names;
}

bool tabApplies(std::string_view tab, const Comparison& comparison)
{
    static const std::map<std::string_view, std::string_view> tasksOf{{"Batches", "minibatch"},
                                                                      {"Distributed", "infer train"},
                                                                      {"GPU tiles", "infer train"},
                                                                      {"Roofline", "infer train minibatch stream"},
                                                                      {"Temporal", "stream"},
                                                                      {"Traversal", "bfs"},
                                                                      {"Model", "infer train minibatch stream"},
                                                                      {"Who gains", "infer train minibatch"}};
    if (tab == "Training") {
        return !comparison.imported() && isOneOf(comparison.workload.task, "train minibatch");
    }
    if (tab == "Steps") {
        return comparison.imported();
    }
    if (tab == "GPU") {
        return std::ranges::any_of(comparison.runs, &Run::onGpu);
    }
    return comparison.imported() ? isOneOf(tab, "Compare Findings Timeline Metrics Sweep")
                                 : !tasksOf.contains(tab) || isOneOf(comparison.kind(), tasksOf.at(tab));
}

const OperatorRecord* findOperator(const Run& run, std::string_view name)
{
    const auto found = std::ranges::find(run.operators, name, &OperatorRecord::name);
    return found != run.operators.end() ? &*found : nullptr;
}

OperatorsByName::OperatorsByName(const Run& run)
{
    for (const OperatorRecord& op : run.operators) {
        m_operators.emplace(op.name, &op);
    }
}

const OperatorRecord* OperatorsByName::find(std::string_view name) const
{
    const auto found = m_operators.find(name);
    return found != m_operators.end() ? found->second : nullptr;
}

std::vector<std::string> operatorNames(const Comparison& comparison)
{
    // Runs of one workload have the same operators. Traces have their own, each ranked by time, so those take turns.
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    std::set<std::string_view> unfused;
    const std::size_t most = std::ranges::max_element(comparison.runs, {}, [](const Run& run) {
                                 return run.operators.size();
                             })->operators.size();
    for (std::size_t index = 0; index < most; ++index) {
        for (const Run& run : comparison.runs) {
            if (index >= run.operators.size()) {
                continue;
            }
            const OperatorRecord& op = run.operators[index];
            if (seen.insert(op.name).second) {
                names.push_back(op.name);
            }
            if (op.fusedInto.empty()) {
                unfused.insert(op.name);
            }
        }
    }
    std::erase_if(names, [&](const std::string& name) { return !unfused.contains(name); });
    return names;
}

} // namespace gnnscope
