// The baselines, in libtorch's own operators, as a careful PyTorch user would write them.
#include "engine/baselines/tensors.h"
#include "engine/baselines/torch_graphs.h"
#include "engine/baselines/torch_steps.h"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/mse_loss.h>

#include "engine/baselines/autograd.h"
#include "engine/baselines/baselines.h"
#include <cmath>

namespace gnnscope {
namespace {

class TorchRunner final : public StepRunner {
public:
    TorchRunner(const PreparedInputs& inputs, bool sparse)
        : m_problem(inputs.problem), m_graphs(inputs, sparse), m_edgeInputs(inputs.edgeInputs())
    {
        seedTorchDropout(inputs.dropoutSeed);
        // The rows that have a class, or else the numbers that have a target.
        std::vector<std::int64_t> known;
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingClasses); ++index) {
            if (inputs.trainingClasses[index] != noLabel) {
                known.push_back(index);
            }
        }
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingTargets.values); ++index) {
            if (!std::isnan(inputs.trainingTargets.values[index])) {
                known.push_back(index);
            }
        }
        m_known = toTensor<std::int64_t>(known);
        m_targets = (inputs.trainingClasses.empty() ? toTensor<float>(inputs.trainingTargets.values)
                                                    : toTensor<std::int64_t>(inputs.trainingClasses))
                        .index_select(0, m_known);
        if (const std::vector<float>& weights = m_problem.objective.rowWeights; !weights.empty()) {
            std::ranges::transform(known, known.begin(), [&](std::int64_t index) {
                return index / std::max(1, inputs.trainingTargets.width);
            });
            m_weights = toTensor<float>(weights).index_select(0, toTensor<std::int64_t>(known));
        }
    }

    void beginPass(const PassTools& /*tools*/, Mode mode) override
    {
        m_mode = mode;
        c10::GradMode::set_enabled(mode != Mode::Predict);
        useTorchThreads(m_problem.threads);
    }

    Buffer run(const Step& step, const StepInputs& inputs) override
    {
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        if (step.kind == OperatorKind::Aggregate) {
            return bufferOf(m_graphs.aggregate(step, tensorOf(inputs.input)));
        }
        return bufferOf(step.kind == OperatorKind::Softmax ? m_graphs.softmax(step, tensorOf(inputs.input))
                                                           : torchRowStep(step, inputs, m_mode));
    }

    void setPairs(const Pairs& pairs) override
    {
        m_firsts = toTensor<std::int64_t>(pairs.firsts);
        m_seconds = toTensor<std::int64_t>(pairs.seconds);
        m_targets = toTensor<float>(pairs.linked);
    }

    Loss loss(const Buffer& result) override
    {
        const at::Tensor& output = tensorOf(result);
        const Objective::Kind kind = m_problem.objective.kind;
        const std::int64_t reduction = m_weights.defined() ? at::Reduction::None : at::Reduction::Mean;
        at::Tensor value;
        if (kind == Objective::Kind::Classes) {
            value = at::cross_entropy_loss(output.index_select(0, m_known), m_targets, {}, reduction);
        } else {
            const at::Tensor scores =
                kind == Objective::Kind::Links
                    ? output.index_select(0, m_firsts).mul(output.index_select(0, m_seconds)).sum(1)
                    : output.flatten().index_select(0, m_known);
            value = kind == Objective::Kind::Numbers
                        ? at::mse_loss(scores, m_targets, reduction)
                        : at::binary_cross_entropy_with_logits(scores, m_targets, {}, {}, reduction);
        }
        value = m_weights.defined() ? value.mul(m_weights).mean() : value;
        return {.recorded = bufferOf(value)};
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        torchAdamStep(m_problem, state, gradients);
    }

    Autograd* autograd() override { return &torchAutograd(); }

private:
    const Problem& m_problem;
    TorchGraphs m_graphs;
    std::map<Aggregation, Buffer> m_edgeInputs;
    Mode m_mode = Mode::Predict;
    at::Tensor m_known;
    at::Tensor m_targets;
    at::Tensor m_weights;
    at::Tensor m_firsts;
    at::Tensor m_seconds;
};

} // namespace

std::unique_ptr<StepRunner> makeTorchRunner(const PreparedInputs& inputs, bool sparse)
{
    return std::make_unique<TorchRunner>(inputs, sparse);
}

Buffer torchGather(const Buffer& rows, std::span<const NodeId> index)
{
    return bufferOf(tensorOf(rows).index_select(0, toTensor<NodeId>(index)));
}

} // namespace gnnscope
