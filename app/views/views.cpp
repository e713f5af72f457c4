#include "app/views/views.h"

#include "app/findings/subject.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <set>

namespace gnnscope {

namespace {

bool never(const Comparison& /*comparison*/)
{
    return false;
}

bool isTyped(const Comparison& comparison)
{
    return !comparison.graph.edgeTypes.empty();
}

bool trainsToEnd(const Comparison& comparison)
{
    return comparison.workload.epochs > 0;
}

bool anyOnRanks(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.runs, [](const Run& run) { return !run.ranks.empty(); });
}

bool asksWhatIf(const Comparison& comparison)
{
    return comparison.whatIf.parts > 0 || !anyOnRanks(comparison);
}

bool ranksLinks(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.runs,
                               [](const Run& run) { return run.metrics.value(metric::testMrr).has_value(); });
}

bool hasCounters(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.runs, [](const Run& run) {
        return run.metrics.value(metric::instructionsPerCycle) || run.metrics.value(metric::energy);
    });
}

} // namespace

std::span<const Placement> allPlacements()
{
    static constexpr auto all = std::to_array<Placement>({
        {"Compare", 0, view::hotSpots, 2},
        {"Compare", 0, view::timeByOperator},
        {"Compare", 1, view::speedups},
        {"Compare", 2, view::operatorTable, 1, never},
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
        {"Traversal", 0, view::searchDrawing},
        {"Traversal", 1, view::frontiers},
        {"Traversal", 1, view::kernelsByLevel},
        {"Traversal", 2, view::searchFacts},
        {"Traversal", 3, view::decisionTree},
        {"Timeline", 0, view::timeline},
        {"Roofline", 0, view::rooflineOfLeastBytes},
        {"Roofline", 1, view::rooflineOfTraffic},
        {"Cache", 0, view::misses},
        {"Cache", 0, view::missCurve},
        {"Cache", 1, view::hitRates},
        {"Cache", 1, view::reuses},
        {"Cache", 2, view::accesses},
        {"Cache", 3, view::cacheTable},
        {"Cache", 4, view::arrays},
        {"Cache", 5, view::counters, 1, hasCounters},
        {"Batches", 0, view::stages, 2},
        {"Batches", 0, view::policies, 3},
        {"Batches", 1, view::batchFacts},
        {"Batches", 2, view::readsByType, 1, isTyped},
        {"Trade-offs", 0, view::tradeOffTable, 1, trainsToEnd},
        {"Trade-offs", 1, view::paretoFront, 1, trainsToEnd},
        {"Trade-offs", 2, view::droppedEdges, 1, trainsToEnd},
        {"Trade-offs", 2, view::noisyFeatures, 1, trainsToEnd},
        {"Trade-offs", 3, view::groups, 1, trainsToEnd},
        {"Trade-offs", 4, view::hitsByBand},
        {"Trade-offs", 5, view::workByBand},
        {"Trade-offs", 5, view::accuracyByBand},
        {"Distributed", 0, view::rankTimeline, 1, anyOnRanks},
        {"Distributed", 1, view::rankLoads, 5, anyOnRanks},
        {"Distributed", 1, view::bytesBetweenRanks, 2, anyOnRanks},
        {"Distributed", 2, view::partitionings, 1, asksWhatIf},
        {"Distributed", 3, view::distributedTime},
        {"Distributed", 3, view::scaling},
        {"Distributed", 4, view::exchanges},
        {"GPU", 0, view::gpuTimes},
        {"GPU", 1, view::gpuCounters},
        {"GPU", 2, view::gpuUse},
        {"GPU tiles", 0, view::tileMaps},
        {"GPU tiles", 1, view::multiprocessorLoads},
        {"GPU tiles", 2, view::tileFacts},
        {"Graph", 0, view::schema, 1, isTyped},
        {"Graph", 1, view::adjacency},
        {"Graph", 2, view::degrees, 3},
        {"Graph", 2, view::graphFacts, 2},
        {"Graph", 3, view::relations, 1, isTyped},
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
        {"Training", 2, view::linkScores, 1, ranksLinks},
        {"Metrics", 0, view::metrics},
    });
    return all;
}

std::span<const TabGroup> allTabGroups()
{
    static const std::vector<TabGroup> all{
        {"Hot spots", {"Compare", "Findings"}},
        {"Execution", {"Steps", "Batches", "Temporal", "Traversal", "Training", "Timeline"}},
        {"Hardware", {"GPU", "Cache", "Roofline", "Memory", "GPU tiles"}},
        {"Graph and model", {"Graph", "Model"}},
        {"Numbers and what-ifs", {"Metrics", "Trade-offs", "Sweep", "Distributed"}}};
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

std::string presentTabName(std::string_view name)
{
    return std::string(lowercase(trimmed(name)) == "who gains" ? "Trade-offs" : name);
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
                                                                      {"Trade-offs", "infer train minibatch"}};
    if (tab == "Training") {
        return !comparison.imported() && isOneOf(comparison.workload.task, "train minibatch");
    }
    if (tab == "Distributed" && anyOnRanks(comparison)) {
        return true;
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

bool tabHasContent(std::string_view tab, const Comparison& comparison)
{
    const auto anyVariant = [&](const auto& test) {
        return std::ranges::any_of(comparison.runs, [&](const Run& run) {
            const std::optional<Variant> variant = variantOf(run);
            return variant && test(*variant);
        });
    };
    const auto isSimulated = [](const Variant& variant) {
        return variant.backend().isOwnCpu() && variant.tuning().ranks.count == 0;
    };
    if (!tabApplies(tab, comparison) || (tab == "Sweep" && comparison.imported())) {
        return false;
    }
    if (tab == "Training") {
        return comparison.workload.epochs > 0;
    }
    if (tab == "GPU tiles") {
        return anyVariant([](const Variant& variant) { return variant.tuning().tiling.leastFill.has_value(); });
    }
    if (tab == "Cache") {
        return anyVariant(isSimulated) || hasCounters(comparison);
    }
    return tab != "Trade-offs" || trainsToEnd(comparison) ||
           anyVariant([](const Variant& variant) { return !variant.backend().isFramework(); });
}

const OperatorRecord* slowestOperator(const Run& run)
{
    const auto timeOf = [](const OperatorRecord& op) { return op.metrics.value(metric::operatorTime).value_or(0); };
    const auto slowest = std::ranges::max_element(run.operators, {}, timeOf);
    return slowest != run.operators.end() && timeOf(*slowest) > 0 ? &*slowest : nullptr;
}

std::vector<std::size_t> referencesOf(const Comparison& comparison, const Focus& focus)
{
    const auto placeOf = [&](int slot) {
        return static_cast<std::size_t>(std::ranges::find(comparison.runs, slot, &Run::slot) - comparison.runs.begin());
    };
    if (const std::size_t chosen = placeOf(focus.against); chosen < comparison.runs.size() && chosen != focus.run) {
        return {chosen};
    }
    const Run& selected = comparison.runs[focus.run];
    std::set<std::size_t> usual{0};
    if (selected.clonedFrom >= 0) {
        usual.insert(placeOf(selected.clonedFrom));
    } else if (focus.run > 0 && !selected.isPinned()) {
        usual.insert(focus.run - 1);
    }
    usual.erase(focus.run);
    usual.erase(comparison.runs.size());
    return {usual.begin(), usual.end()};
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
