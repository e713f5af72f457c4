#include "engine/workloads/plan_stages.h"

#include "engine/fusion/region_program.h"
#include "engine/runtime/cost.h"

namespace gnnscope {
namespace {

double bytesOfRows(const Problem& problem, Domain domain, int width)
{
    return static_cast<double>(problem.rowsIn(domain)) * width * sizeof(float);
}

/// Its results, and what it keeps for the backward pass.
double bytesStoredBy(const Problem& problem, const Plan& plan, const Region& region)
{
    const Step& first = plan.steps[region.first - 1];
    const Domain edges = isEdges(first.domain) ? first.domain : first.inputDomain;
    if (!isEdges(edges)) {
        return 0;
    }
    const RegionProgram program = compileRegion(plan.steps, region, problem.model.sizes.features,
                                                {.mode = plan.task == Task::Train ? Mode::Learn : Mode::Predict});
    double bytes = 0;
    for (const BlockLoop& loop : program.loops.forward) {
        for (const Instruction& instruction : loop.instructions) {
            const bool ofEdges = instruction.formula.space == (region.followsEdges ? Space::Edges : Space::Rows);
            bytes += instruction.output != none && ofEdges ? bytesOfRows(problem, edges, instruction.formula.width) : 0;
        }
    }
    return bytes;
}

PlanStage stageOf(const Problem& problem, const Variant& variant, std::string_view pass, bool taken)
{
    const Plan plan = makePlan(problem, variant);
    PlanStage stage{.pass = std::string(pass), .taken = taken};
    int region = none;
    for (const Step& step : taken ? std::span(plan.steps) : std::span<const Step>()) {
        stage.steps.push_back({.name = problem.model.operators[step.operators.front()].name,
                               .shape = shapeOf({.domain = step.domain, .width = step.width}),
                               .continues = step.fusedBefore || (step.region != none && step.region == region),
                               .inCache = step.transient});
        region = step.region;
    }
    if (problem.batching) {
        return stage;
    }
    for (const auto& [op, work] : workByOperator(problem, plan)) {
        stage.flops += work.flops;
        stage.leastBytes += work.leastBytes;
    }
    for (const Step& step : plan.steps) {
        if (step.region == none && isEdges(step.domain) && step.kind != OperatorKind::EdgeInput) {
            stage.edgeBytes += bytesOfRows(problem, step.domain, step.width);
        }
    }
    for (const Region& each : plan.regions) {
        stage.edgeBytes += bytesStoredBy(problem, plan, each);
    }
    return stage;
}

} // namespace

std::vector<PlanStage> planStagesOf(const Problem& problem, const Variant& variant)
{
    const std::array passes{&findOptimization("hoist"), &findOptimization("fuse-edges"),
                            &findOptimization("fuse-nodes"), &findOptimization("recompute")};
    Variant soFar = variant;
    for (const Optimization* pass : passes) {
        if (variant.value(*pass) != switchedOff) {
            soFar.set(*pass, switchedOff);
        }
    }
    std::vector<PlanStage> stages{stageOf(problem, soFar, "", true)};
    for (const Optimization* pass : passes) {
        if (variant.value(*pass) != switchedOff) {
            soFar.set(*pass, "on");
            stages.push_back(stageOf(problem, soFar, pass->name, true));
        }
    }
    for (const Optimization* pass : passes) {
        if (variant.value(*pass) == switchedOff && pass->whyNot(variant.backend()).empty()) {
            Variant with = variant;
            with.set(*pass, "on");
            stages.push_back(stageOf(problem, with, pass->name, false));
        }
    }
    return stages;
}

} // namespace gnnscope
