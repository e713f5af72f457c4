// The baselines, in libtorch's own operators, as a careful PyTorch user would write them.
#include "engine/backends/tensors.h"
#include "engine/backends/torch_graphs.h"
#include "engine/kernels/interface/operands.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/scalar_tensor.h>

#include <cmath>

namespace gnnscope {
namespace {

at::Tensor byHeads(const at::Tensor& rows, std::int64_t heads)
{
    return rows.view({rows.size(0), heads, rows.size(1) / heads});
}

at::Tensor mapped(const Mapping& mapping, const at::Tensor& input)
{
    switch (mapping.kind) {
    case Mapping::Kind::LeakyRelu:
        return at::leaky_relu(input, mapping.scale);
    case Mapping::Kind::Elu:
        return at::elu(input);
    case Mapping::Kind::Sigmoid:
        return input.sigmoid();
    case Mapping::Kind::Tanh:
        return input.tanh();
    case Mapping::Kind::Exp:
        return input.exp();
    case Mapping::Kind::Reciprocal:
        return input.reciprocal();
    default:
        break;
    }
    const at::Tensor scaled = mapping.scale == 1 ? input : input.mul(mapping.scale);
    const at::Tensor shifted = mapping.shift == 0 ? scaled : scaled.add(mapping.shift);
    return mapping.kind == Mapping::Kind::InverseRoot ? shifted.rsqrt() : shifted;
}

class TorchRunner final : public StepRunner {
public:
    TorchRunner(const PreparedInputs& inputs, bool sparse)
        : m_problem(inputs.problem), m_graphs(inputs, sparse), m_edgeInputs(inputs.edgeInputs())
    {
        at::Generator(at::detail::getDefaultCPUGenerator()).set_current_seed(inputs.dropoutSeed);
        // The rows that have a class, or else the numbers that have a target.
        std::vector<std::int64_t> known;
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingClasses); ++index) {
            known.resize(known.size() + (inputs.trainingClasses[index] != noLabel ? 1 : 0), index);
        }
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingTargets.values); ++index) {
            known.resize(known.size() + (std::isnan(inputs.trainingTargets.values[index]) ? 0 : 1), index);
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
        if (at::get_num_threads() != m_problem.threads) {
            at::set_num_threads(m_problem.threads);
        }
    }

    at::Tensor run(const Step& step, const StepInputs& inputs) override
    {
        const at::Tensor& input = inputs.input;
        if (step.isEpilogueAlone()) {
            return step.relu ? input.relu() : input.add(step.bias != none ? inputs.bias : inputs.addend);
        }
        switch (step.kind) {
        case OperatorKind::EdgeInput:
            return m_edgeInputs.at(step.aggregation);
        case OperatorKind::Transform:
            return step.bias != none ? at::addmm(inputs.bias, input, inputs.weight) : input.mm(inputs.weight);
        case OperatorKind::Aggregate:
            return m_graphs.aggregate(step, input);
        case OperatorKind::Softmax:
            return m_graphs.softmax(step, input);
        case OperatorKind::Dropout:
            return at::dropout(input, step.dropRate, true);
        case OperatorKind::Add:
            return input.add(inputs.other);
        case OperatorKind::Multiply:
            return byHeads(input, inputs.other.size(1)).mul(inputs.other.unsqueeze(2)).flatten(1);
        case OperatorKind::Map:
            return mapped(step.mapping, input);
        case OperatorKind::Concatenate:
            return at::cat({input, inputs.other}, 1);
        case OperatorKind::HeadScore:
            return byHeads(input.mul(inputs.weight), step.width).sum(2);
        case OperatorKind::HeadSum:
            return byHeads(input, step.width).sum(2);
        case OperatorKind::HeadMean:
            return byHeads(input, step.inputWidth / step.width).mean(1);
        case OperatorKind::LayerNorm:
            return at::layer_norm(input, {step.width}, inputs.weight, inputs.bias, normEpsilon);
        default:
            return at::batch_norm(input, inputs.weight, inputs.bias,
                                  m_mode == Mode::Check ? at::Tensor() : inputs.runningMean,
                                  m_mode == Mode::Check ? at::Tensor() : inputs.runningVariance,
                                  m_mode != Mode::Predict, normMomentum, normEpsilon,
                                  /*cudnn_enabled=*/false);
        }
    }

    void setPairs(const Pairs& pairs) override
    {
        m_firsts = toTensor<std::int64_t>(pairs.firsts);
        m_seconds = toTensor<std::int64_t>(pairs.seconds);
        m_targets = toTensor<float>(pairs.linked);
    }

    Loss loss(const at::Tensor& output) override
    {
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
        return {.recorded = value};
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        const Tensors steps(gradients.size(), at::scalar_tensor(state.step, state.means.front().options()));
        Tensors contiguous;
        std::ranges::transform(gradients, std::back_inserter(contiguous),
                               [](const at::Tensor& gradient) { return gradient.contiguous(); });
        at::_fused_adam_(state.parameters, contiguous, state.means, state.meanSquares, {}, steps,
                         m_problem.learningRate, AdamSettings::meanDecay, AdamSettings::squareDecay,
                         m_problem.weightDecay, AdamSettings::epsilon, /*amsgrad=*/false, /*maximize=*/false);
    }

private:
    const Problem& m_problem;
    TorchGraphs m_graphs;
    std::map<Aggregation, at::Tensor> m_edgeInputs;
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

} // namespace gnnscope
