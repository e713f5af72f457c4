#include "engine/workloads/minibatch/batch_runner.h"

#include "support/random.h"

namespace gnnscope {
namespace {

Buffer firstRows(const Buffer& buffer, std::int64_t rows)
{
    return buffer.defined() && buffer.rows() > rows ? buffer.slice(0, rows) : buffer;
}

} // namespace

LevelledPlan::LevelledPlan(const Plan& plan, int hops)
    : whole(plan), levelOf(levelsOf(plan, hops)), parts(std::ranges::max(levelOf) + 1, Plan{.task = plan.task})
{
    for (std::size_t index = 0; index < levelOf.size(); ++index) {
        parts[levelOf[index]].steps.push_back(plan.steps[index]);
    }
}

BatchRunner::BatchRunner(const LevelledPlan& plan, std::vector<Problem> levels, std::span<const NodeId> nodes,
                         Buffer allFeatures, Tuning tuning, Device& device, const RunnerMaker& makeRunner,
                         std::uint64_t seed)
    : m_plan(plan),
      m_levels(std::move(levels)),
      m_nodes(nodes),
      m_allFeatures(std::move(allFeatures)),
      m_tuning(std::move(tuning))
{
    Random seeds(seed, "levels");
    for (const Problem& level : m_levels) {
        const Objective& objective = level.objective;
        m_runners.push_back(makeRunner({device,
                                        level,
                                        plan.parts[m_runners.size()],
                                        m_tuning,
                                        level.dataset->graph,
                                        {},
                                        objective.trainingClasses,
                                        objective.trainingTargets,
                                        nodes,
                                        seeds.next()}));
    }
    if (const Pairs& pairs = m_levels.front().objective.trainingPairs; pairs.count() > 0) {
        m_runners.front()->setPairs(pairs);
    }
}

void BatchRunner::beginPass(const PassTools& tools, Mode mode)
{
    for (const std::unique_ptr<StepRunner>& runner : m_runners) {
        runner->beginPass(tools, mode);
    }
}

Buffer BatchRunner::run(const Step& step, const StepInputs& inputs)
{
    const int level = levelOf(step);
    const Problem& problem = m_levels[level];
    StepInputs fitted = inputs;
    for (const auto& [buffer, value] : {std::pair(&fitted.input, step.input), std::pair(&fitted.other, step.other),
                                        std::pair(&fitted.third, step.third)}) {
        *buffer = firstRows(*buffer, problem.rowsIn(value > 0 ? m_plan.whole.steps[value - 1].domain : Domain::Nodes));
    }
    fitted.input = step.readsInPlace ? m_allFeatures : fitted.input;
    fitted.addend = firstRows(inputs.addend, problem.rowsOf(step));
    return m_runners[level]->run(step, fitted);
}

Loss BatchRunner::loss(const Buffer& output)
{
    return m_runners.front()->loss(firstRows(output, m_levels.front().rowsIn(Domain::Nodes)));
}

} // namespace gnnscope
