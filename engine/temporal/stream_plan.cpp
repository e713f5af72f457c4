#include "engine/temporal/stream_plan.h"

#include "engine/plan/folding.h"

#include <algorithm>
#include <ranges>

namespace gnnscope {
namespace {

std::string whyNotMemoize(const Problem& problem)
{
    const Temporal temporal = problem.model.temporal.value_or(Temporal());
    if (problem.task == Task::Train) {
        return "Training changes the weights with every batch, so an earlier result no longer holds.";
    }
    if (!temporal.stores.empty()) {
        return "Node memory changes with every batch, so an earlier result no longer holds.";
    }
    if (std::ranges::count(temporal.blocks, BlockShape::Kind::Uniform, &BlockShape::kind) > 0) {
        return "Neighbours that are drawn at random are not meant to be the same the next time.";
    }
    return temporal.lastStage < 2 ? "With one layer, no later batch asks for a result again." : "";
}

} // namespace

std::map<std::string, std::string> whyNotOnStream(const Problem& problem)
{
    const std::vector<Operator>& operators = problem.model.operators;
    std::map<std::string, std::string> reasons{{"memoize", whyNotMemoize(problem)}};
    if (problem.task == Task::Train) {
        reasons["time-table"] = "Training changes the time encoding with every batch.";
        if (std::ranges::count(operators, OperatorKind::Dropout, &Operator::kind) > 0) {
            reasons["dedup"] = "With dropout, the repeats of a pair would share one mask.";
        }
    }
    const std::vector<std::vector<int>> consumers = consumersOf(problem.model);
    bool folds = false;
    for (int index = 0; index <= problem.model.output(); ++index) {
        folds = folds || matchFolding(problem.model, consumers, index, false);
    }
    if (!folds) {
        reasons["fold-projections"] = reasons["fuse-encoding"] =
            "The model has no attention whose keys and values are projections of one row.";
    }
    std::erase_if(reasons, [](const auto& reason) { return reason.second.empty(); });
    return reasons;
}

StreamPlan makeStreamPlan(const Problem& problem, const Variant& variant)
{
    StreamPlan plan{.temporal = problem.model.temporal.value_or(Temporal())};
    const StreamTuning wanted = variant.tuning().stream;
    const std::map<std::string, std::string> whyNot = whyNotOnStream(problem);
    plan.dedup = wanted.dedup && !whyNot.contains("dedup");
    plan.memoCapacity = whyNot.contains("memoize") ? 0 : wanted.memoCapacity;
    plan.timeTable = wanted.timeTable && !whyNot.contains("time-table");
    plan.plan = makePlan(problem.model, problem.task, variant, {.memoizes = plan.memoCapacity > 0});
    plan.stages.resize(plan.temporal.lastStage + 2);
    for (const Operator& op : problem.model.operators) {
        std::vector<int>& blocks = plan.stages[op.stage].blocks;
        if (op.block != none && std::ranges::count(blocks, op.block) == 0) {
            blocks.push_back(op.block);
        }
    }
    plan.stages.front().nodesAlone = std::ranges::none_of(
        problem.model.operators, [](const Operator& op) { return op.stage == 0 && op.span.readsNow(); });
    return plan;
}

} // namespace gnnscope
