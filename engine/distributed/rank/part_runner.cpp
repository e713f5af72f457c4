#include "engine/distributed/rank/part_runner.h"

#include "engine/distributed/rank/dropout_keys.h"

namespace gnnscope {
namespace {

std::unique_ptr<StepRunner> runnerOfLocalSteps(const PreparedInputs& inputs)
{
    Plan local{.task = inputs.plan.task};
    std::ranges::copy_if(inputs.plan.steps, std::back_inserter(local.steps),
                         [](const Step& step) { return !step.overlapsHalo && !step.lookUp; });
    return makeKernelRunner({inputs.device,
                             inputs.problem,
                             local,
                             inputs.tuning,
                             inputs.graph,
                             inputs.members,
                             {},
                             inputs.trainingTargets,
                             inputs.order,
                             inputs.dropoutSeed});
}

/// Of a step in a region, or of attention.
Domain domainOfDropout(const Step& step)
{
    if (step.attention) {
        return step.aggregation.edges();
    }
    return step.inEdgeLoop && !isEdges(step.domain) ? step.inputDomain : step.domain;
}

} // namespace

PartRunner::PartRunner(const PreparedInputs& inputs, Communicator& communicator, const RankPart& part,
                       const Ownership& ownership)
    : m_problem(inputs.problem),
      m_tuning(inputs.tuning),
      m_communicator(communicator),
      m_ownership(ownership),
      m_ownNodes(m_problem.rowsIn(Domain::Nodes)),
      m_local(runnerOfLocalSteps(inputs)),
      m_kernels(*m_local->kernels()),
      m_halo(communicator, m_kernels, m_tuning, part, ownership)
{
    storeFeatures(inputs.plan);
    setLabels(m_problem.objective);
    for (const Step& step : inputs.plan.steps) {
        const Graph matrix = step.overlapsHalo ? inputs.matrixOf(step.aggregation) : Graph();
        for (const Direction direction : {Direction::Forward, Direction::Backward}) {
            if (step.overlapsHalo && (direction == Direction::Forward || step.inputNeedsGradient)) {
                m_sums.try_emplace({&step, direction}, step, direction, matrix, static_cast<NodeId>(m_ownNodes), m_halo,
                                   m_kernels);
            }
        }
        if (step.lookUp == LookUp::Readout && !m_readout) {
            m_readout =
                std::make_unique<SharedReadout>(communicator, m_kernels, inputs.members, m_problem.dataset->graphs);
        }
        if (const Domain domain = domainOfDropout(step); step.dropRate > 0 && !m_dropoutKeys.contains(domain)) {
            m_dropoutKeys[domain] = inputs.device.store<EdgeRow>(dropoutKeysOf(m_problem, part, domain));
        }
    }
}

void PartRunner::storeFeatures(const Plan& plan)
{
    const FloatTable& table = m_problem.dataset->features;
    const auto readsDense = [](const Step& step) {
        return std::ranges::count(step.reads(), 0) > (step.sparseInput ? 1 : 0);
    };
    if (std::ranges::none_of(plan.steps, readsDense)) {
        return;
    }
    const bool needsHalo =
        std::ranges::any_of(plan.steps, [](const Step& step) { return step.fetchesHalo() && step.input == 0; });
    m_featuresWithHalo = m_kernels.device.allocate(m_ownNodes + (needsHalo ? m_halo.rows() : 0), table.width);
    std::ranges::copy(table.values, m_featuresWithHalo.data());
    m_features = m_featuresWithHalo.slice(0, m_ownNodes);
    if (needsHalo) {
        m_halo.fetchOnce(in(m_features), out(m_featuresWithHalo).someRows(m_ownNodes, m_halo.rows()));
    }
}

void PartRunner::setLabels(const Objective& objective)
{
    m_labelLoss =
        std::make_unique<LabelLoss>(m_kernels, objective, objective.trainingClasses, objective.trainingTargets);
}

void PartRunner::setPairs(const Pairs& pairs)
{
    m_linkLoss = std::make_unique<SharedLinkLoss>(m_communicator, m_kernels, m_problem, m_ownership, pairs);
}

void PartRunner::beginPass(const PassTools& tools, Mode mode)
{
    m_local->beginPass(tools, mode);
    m_mode = mode;
    m_saved.clear();
    const bool approximates = m_tuning.ranks.staleHalos || m_tuning.ranks.boundaryPercent < 100;
    m_halo.beginPass(approximates && mode == Mode::Learn && !m_exact ? std::optional(nextDropoutSeed()) : std::nullopt);
}

Buffer PartRunner::withHalo(const Step& step, const Buffer& own)
{
    Buffer all = m_kernels.device.allocate(m_ownNodes + m_halo.rows(), step.width);
    const Matrix halo = out(all).someRows(m_ownNodes, m_halo.rows());
    m_halo.start(step, Direction::Forward, in(own), halo);
    {
        const Communicator::InPhase copying(m_communicator, RankPhase::Pack);
        m_kernels->pointwise(in(own), {}, out(all).someRows(0, m_ownNodes));
    }
    m_halo.finish(halo);
    return all;
}

Buffer PartRunner::withoutHalo(const Step& step, const Buffer& gradient)
{
    const std::int64_t rows = m_ownNodes + m_halo.rows();
    const Buffer all = gradient.isShared() || gradient.rows() < rows ? m_kernels.padded(gradient, rows) : gradient;
    Buffer own = all.slice(0, m_ownNodes);
    m_halo.start(step, Direction::Backward, in(all).someRows(m_ownNodes, m_halo.rows()), out(own));
    m_halo.finish(out(own));
    return own;
}

StepCall PartRunner::callOfOverlapped(const Step& step)
{
    return {.step = step,
            .kernels = m_kernels,
            .mode = m_mode,
            .rows = m_problem.rowsOf(step),
            .inputRows = m_ownNodes,
            .block = {.sum = &m_sums.at({&step, Direction::Forward}),
                      .transposedSum = step.inputNeedsGradient ? &m_sums.at({&step, Direction::Backward}) : nullptr},
            .inputNeedsGradient = step.inputNeedsGradient};
}

Buffer PartRunner::run(const Step& step, const StepInputs& inputs)
{
    const bool trains = step.needsBackward && m_mode != Mode::Predict;
    m_halo.advance();
    if (step.fetchesHalo()) {
        return step.input == 0 ? m_featuresWithHalo : withHalo(step, inputs.input);
    }
    if (step.lookUp == LookUp::Readout) {
        return m_readout->forward(step, inputs.input, trains);
    }
    if (step.overlapsHalo) {
        Saved unused;
        return runForward(callOfOverlapped(step), inputs, trains ? m_saved[&step] : unused);
    }
    StepInputs keyed = inputs;
    keyed.edgeKeys = step.dropRate > 0 ? m_dropoutKeys.at(domainOfDropout(step)) : Buffer();
    return m_local->run(step, keyed);
}

StepGradients PartRunner::backward(const Step& step, const Buffer& gradient)
{
    m_halo.advance();
    if (step.fetchesHalo()) {
        return {.input = withoutHalo(step, gradient)};
    }
    if (step.lookUp == LookUp::Readout) {
        return {.input = m_readout->backward(step, gradient)};
    }
    if (step.overlapsHalo) {
        return runBackward(callOfOverlapped(step), gradient, m_saved.extract(&step).mapped());
    }
    return m_local->backward(step, gradient);
}

RegionSite PartRunner::siteOf(const Step& step, const Buffer& input)
{
    m_halo.advance();
    RegionSite site = m_local->siteOf(step, input);
    // Every rank has the rows of all graphs.
    site.totals = step.domain != Domain::Graphs ? static_cast<RankTotals*>(this) : nullptr;
    if (const auto keys = m_dropoutKeys.find(domainOfDropout(step)); keys != m_dropoutKeys.end()) {
        site.dropoutKeys = keys->second.as<EdgeRow>();
    }
    return site;
}

} // namespace gnnscope
