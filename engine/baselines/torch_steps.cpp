#include "engine/baselines/torch_steps.h"

#include "engine/kernels/interface/operands.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>

namespace gnnscope {
namespace {

at::Tensor byHeads(const at::Tensor& rows, std::int64_t heads)
{
    return rows.reshape({rows.size(0), heads, rows.size(1) / heads});
}

/// The parts of a stacked parameter; none if it is not defined. All types' matrices for the first head come first.
Tensors eachType(const Buffer& stacked, int types, int heads = 1, bool areMatrices = false)
{
    if (!stacked.defined()) {
        return {};
    }
    const at::Tensor& all = tensorOf(stacked);
    if (!areMatrices) {
        return all.view({types, -1}).unbind();
    }
    return all.view({heads, types, -1, all.size(1)}).transpose(0, 1).reshape({types, -1, all.size(1)}).unbind();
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
    case Mapping::Kind::Softplus:
        return at::softplus(input);
    case Mapping::Kind::Gelu:
        return at::gelu(input);
    case Mapping::Kind::Silu:
        return at::silu(input);
    case Mapping::Kind::Log:
        return input.log();
    case Mapping::Kind::Abs:
        return input.abs();
    case Mapping::Kind::Cos:
        return input.cos();
    case Mapping::Kind::Sqrt:
        return input.sqrt();
    case Mapping::Kind::Clamp:
        return input.clamp(mapping.scale, mapping.shift);
    case Mapping::Kind::Deviation:
        return input.clamp_min(leastVariance).sqrt().masked_fill(input.le(leastVariance), 0);
    case Mapping::Kind::Reciprocal:
        return input.reciprocal();
    case Mapping::Kind::Affine:
    case Mapping::Kind::InverseRoot:
        break;
    }
    const at::Tensor scaled = mapping.scale == 1 ? input : input.mul(mapping.scale);
    const at::Tensor shifted = mapping.shift == 0 ? scaled : scaled.add(mapping.shift);
    return mapping.kind == Mapping::Kind::InverseRoot ? shifted.rsqrt() : shifted;
}

} // namespace

at::Tensor torchRowStep(const Step& step, const StepInputs& inputs, Mode mode)
{
    const at::Tensor& input = tensorOf(inputs.input);
    const at::Tensor& other = tensorOf(inputs.other);
    const at::Tensor& weight = tensorOf(inputs.weight);
    const at::Tensor& bias = tensorOf(inputs.bias);
    if (step.isEpilogueAlone()) {
        return step.relu ? input.relu() : input.add(step.bias != none ? bias : tensorOf(inputs.addend));
    }
    switch (step.kind) {
    case OperatorKind::Transform: {
        if (step.heads > 1) {
            const at::Tensor product =
                byHeads(input, step.heads).transpose(0, 1).bmm(weight.view({step.heads, -1, weight.size(1)}));
            const at::Tensor rows = product.transpose(0, 1).flatten(1);
            return step.bias != none ? rows.add(bias) : rows;
        }
        // After hoisting, a bias may serve as a matrix of one row.
        const at::Tensor matrix = weight.dim() == 1 ? weight.unsqueeze(0) : weight;
        return step.bias != none ? at::addmm(bias, input, matrix) : input.mm(matrix);
    }
    case OperatorKind::Slice:
        return input.narrow(1, step.firstColumn, step.width).contiguous();
    case OperatorKind::LogSoftmax:
        return input.log_softmax(1);
    case OperatorKind::Scalar:
        return weight.repeat({input.size(0), 1});
    case OperatorKind::Embedding:
        return at::embedding(weight, input.select(1, 0).to(at::kLong));
    case OperatorKind::Dropout:
        return at::dropout(input, step.dropRate, true);
    case OperatorKind::Add:
        return input.add(other);
    case OperatorKind::Multiply:
        if (other.size(1) == input.size(1)) {
            return input.mul(other);
        }
        return byHeads(input, other.size(1)).mul(other.unsqueeze(2)).flatten(1);
    case OperatorKind::Map:
        return mapped(step.mapping, input);
    case OperatorKind::Concatenate:
        return at::cat({input, other}, 1);
    case OperatorKind::HeadScore:
        return byHeads(input.mul(weight), step.width).sum(2);
    case OperatorKind::HeadSum:
        return byHeads(input, step.width).sum(2);
    case OperatorKind::HeadMean:
        return byHeads(input, step.inputWidth / step.width).mean(1);
    case OperatorKind::LayerNorm:
        return at::layer_norm(input, {step.width}, weight, bias, normEpsilon);
    case OperatorKind::BatchNorm:
        return at::batch_norm(input, weight, bias,
                              mode == Mode::Check ? at::Tensor() : tensorOf(inputs.moreParameters[runningMean]),
                              mode == Mode::Check ? at::Tensor() : tensorOf(inputs.moreParameters[runningVariance]),
                              mode != Mode::Predict, normMomentum, normEpsilon,
                              /*cudnn_enabled=*/false);
    case OperatorKind::Bias:
    case OperatorKind::Relu:
    case OperatorKind::MaxK:
    case OperatorKind::Aggregate:
    case OperatorKind::Softmax:
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    throw std::logic_error("this step does not work on rows alone");
}

at::Tensor torchGroupedStep(const Step& step, const StepInputs& inputs, Mode mode, std::span<const RowGroup> groups,
                            int types)
{
    // Splitting has one backward pass for all its parts, where each slice's would fill a whole tensor with zeros.
    std::vector<std::int64_t> sizes;
    std::vector<std::vector<std::size_t>> groupsOfType(types);
    for (const RowGroup& group : groups) {
        groupsOfType[group.type].push_back(sizes.size());
        sizes.push_back(group.count);
    }
    Tensors parts = tensorOf(inputs.input).split_with_sizes(sizes);
    const bool hasMatrix = step.kind == OperatorKind::Transform || step.kind == OperatorKind::Embedding;
    const Tensors weights = eachType(inputs.weight, types, step.heads, hasMatrix);
    const Tensors biases = eachType(inputs.bias, types);
    std::vector<Tensors> statistics;
    std::ranges::transform(inputs.moreParameters, std::back_inserter(statistics),
                           [&](const Buffer& each) { return eachType(each, types); });

    for (int type = 0; type < types; ++type) {
        Tensors own;
        std::vector<std::int64_t> ownSizes;
        for (const std::size_t group : groupsOfType[type]) {
            own.push_back(parts[group]);
            ownSizes.push_back(sizes[group]);
        }
        if (own.empty()) {
            continue;
        }
        StepInputs ofType{.input = bufferOf(own.size() == 1 ? own.front() : at::cat(own))};
        ofType.weight = weights.empty() ? Buffer() : bufferOf(weights[type]);
        ofType.bias = biases.empty() ? Buffer() : bufferOf(biases[type]);
        std::ranges::transform(statistics, std::back_inserter(ofType.moreParameters),
                               [&](const Tensors& each) { return bufferOf(each[type]); });
        // One row has no variance to remember.
        const at::Tensor result =
            torchRowStep(step, ofType, mode == Mode::Learn && ofType.input.rows() < 2 ? Mode::Check : mode);
        own = own.size() == 1 ? Tensors{result} : result.split_with_sizes(ownSizes);
        for (std::size_t index = 0; index < own.size(); ++index) {
            parts[groupsOfType[type][index]] = own[index];
        }
    }
    return parts.size() == 1 ? parts.front() : at::cat(parts);
}

at::Tensor scattered(const at::Tensor& messages, const at::Tensor& targets, std::int64_t rows, Reduction reduction)
{
    const at::Tensor result = at::zeros({rows, messages.size(1)}, messages.options());
    return isExtreme(reduction) ? result.scatter_reduce_(0, targets.unsqueeze(1).expand_as(messages), messages,
                                                         reduction == Reduction::Max ? "amax" : "amin",
                                                         /*include_self=*/false)
                                : result.index_add_(0, targets, messages);
}

at::Tensor softmaxByTarget(const at::Tensor& scores, const at::Tensor& targets, std::int64_t rows)
{
    const at::Tensor powers =
        scores.sub(scattered(scores.detach(), targets, rows, Reduction::Max).index_select(0, targets)).exp();
    return powers.div(scattered(powers, targets, rows, Reduction::Sum).index_select(0, targets));
}

void torchAdamStep(const Problem& problem, const TrainingState& state, const Buffers& gradients)
{
    const c10::AutoGradMode recording(false);
    const Tensors means = tensorsOf(state.means);
    const Tensors steps(gradients.size(), at::scalar_tensor(state.step, means.front().options()));
    Tensors contiguous;
    std::ranges::transform(gradients, std::back_inserter(contiguous),
                           [](const Buffer& gradient) { return tensorOf(gradient).contiguous(); });
    at::_fused_adam_(tensorsOf(state.parameters), contiguous, means, tensorsOf(state.meanSquares), {}, steps,
                     problem.learningRate, AdamSettings::meanDecay, AdamSettings::squareDecay, problem.weightDecay,
                     AdamSettings::epsilon,
                     /*amsgrad=*/false, /*maximize=*/false);
}

void useTorchThreads(int threads)
{
    if (at::get_num_threads() != threads) {
        at::set_num_threads(threads);
    }
}

void seedTorchDropout(std::uint64_t seed, bool onGpu)
{
    at::Generator(at::globalContext().defaultGenerator(onGpu ? at::Device(at::kCUDA, 0) : at::Device(at::kCPU)))
        .set_current_seed(seed);
}

} // namespace gnnscope
