#include "engine/backends/kernel_calls.h"

namespace gnnscope {
namespace {

/// `sign` times the mean of input × factor: along each row for a layer norm, and down each column for a batch norm.
at::Tensor meanFor(Kernels& calls, const Step& step, const at::Tensor& input, const at::Tensor& factor, double sign)
{
    return step.kind == OperatorKind::LayerNorm
               ? calls.sumsOfHeads(input, factor, 1, sign / step.width)
               : calls.sumsOfColumns(input, factor, sign / static_cast<double>(input.size(0)));
}

void remember(Kernels& calls, const at::Tensor& running, const at::Tensor& ofBatch, double scale)
{
    calls->combine(Arithmetic::Add, in(calls.mapped({.scale = 1 - normMomentum}, running)),
                   in(calls.mapped({.scale = scale * normMomentum}, ofBatch)), {}, out(running));
}

at::Tensor normForward(Kernels& calls, const Step& step, const StepInputs& inputs, const Epilogue& epilogue, Mode mode,
                       Saved& saved)
{
    const bool ofBatch = step.kind == OperatorKind::BatchNorm;
    const bool recalls = ofBatch && mode == Mode::Predict;
    const at::Tensor negatedMean =
        recalls ? calls.mapped({.scale = -1}, inputs.runningMean) : meanFor(calls, step, inputs.input, {}, -1);
    const at::Tensor centred = calls.combined(Arithmetic::Add, inputs.input, negatedMean);
    const at::Tensor variance = recalls ? inputs.runningVariance : meanFor(calls, step, centred, centred, 1);
    if (ofBatch && mode == Mode::Learn) {
        const auto rows = static_cast<double>(centred.size(0));
        remember(calls, inputs.runningMean, negatedMean, -1);
        remember(calls, inputs.runningVariance, variance, rows / (rows - 1));
    }
    const at::Tensor factors = calls.mapped({Mapping::Kind::InverseRoot, 1, normEpsilon}, variance);
    calls->combine(Arithmetic::Multiply, in(centred), in(factors), {}, out(centred));
    saved = {.input = centred, .weight = inputs.weight, .extra = factors};
    return calls.product(centred, inputs.weight, epilogue);
}

/// With n the normalized input and g the gradient before the gain: factor × (g − mean(g) − n × mean(g × n)).
StepGradients normBackward(Kernels& calls, const Step& step, const at::Tensor& gradient, const Saved& saved)
{
    const at::Tensor beforeGain = calls.product(gradient, saved.weight);
    const at::Tensor result = calls.product(saved.input, meanFor(calls, step, beforeGain, saved.input, -1),
                                            {.addend = numbersOf(beforeGain)});
    calls->combine(Arithmetic::Add, in(result), in(meanFor(calls, step, beforeGain, {}, -1)), {}, out(result));
    calls->combine(Arithmetic::Multiply, in(result), in(saved.extra), {}, out(result));
    return {.input = result, .weight = calls.sumsOfColumns(gradient, saved.input)};
}

/// Of the second term, which may have one number for each head.
at::Tensor gradientOfOther(Kernels& calls, const at::Tensor& gradient, const at::Tensor& factor, std::int64_t width)
{
    return width == gradient.size(1) ? calls.product(gradient, factor) : calls.sumsOfHeads(gradient, factor, width);
}

at::Tensor sliceOf(Kernels& calls, const at::Tensor& input, std::int64_t from, std::int64_t count)
{
    at::Tensor slice = newMatrix(input.size(0), count);
    calls->moveColumns(in(input), {.from = from, .count = count}, {}, out(slice));
    return slice;
}

} // namespace

at::Tensor rowStepForward(Kernels& calls, const Step& step, const StepInputs& inputs, const Epilogue& epilogue,
                          Mode mode, Saved& saved)
{
    switch (step.kind) {
    case OperatorKind::Add:
        saved.other = inputs.other;
        return calls.combined(Arithmetic::Add, inputs.input, inputs.other);
    case OperatorKind::Multiply:
        saved = {.input = inputs.input, .other = inputs.other};
        return calls.product(inputs.input, inputs.other, epilogue);
    case OperatorKind::Map:
        saved.input = step.mapping.kind == Mapping::Kind::Affine ? at::Tensor() : inputs.input;
        return calls.mapped(step.mapping, inputs.input);
    case OperatorKind::HeadScore:
        saved = {.input = inputs.input, .weight = inputs.weight};
        return calls.sumsOfHeads(inputs.input, inputs.weight, step.width);
    case OperatorKind::HeadSum:
        return calls.sumsOfHeads(inputs.input, {}, step.width);
    case OperatorKind::LayerNorm:
    case OperatorKind::BatchNorm:
        return normForward(calls, step, inputs, epilogue, mode, saved);
    default:
        break;
    }
    at::Tensor result = newMatrix(inputs.input.size(0), step.width);
    if (step.kind == OperatorKind::Concatenate) {
        calls->moveColumns(in(inputs.input), {.count = step.inputWidth}, {}, out(result));
        calls->moveColumns(in(inputs.other), {.to = step.inputWidth, .count = step.width - step.inputWidth}, {},
                           out(result));
    } else {
        const int heads = step.inputWidth / step.width;
        calls->moveColumns(in(inputs.input),
                           {.count = step.width, .parts = heads, .scale = 1 / static_cast<float>(heads)}, epilogue,
                           out(result));
    }
    return result;
}

StepGradients rowStepBackward(Kernels& calls, const Step& step, const at::Tensor& gradient, const Saved& saved)
{
    switch (step.kind) {
    case OperatorKind::Add:
        return {.input = gradient, .other = calls.sumsOfHeads(gradient, {}, saved.other.size(1))};
    case OperatorKind::Multiply:
        return {.input = step.inputNeedsGradient ? calls.product(gradient, saved.other) : at::Tensor(),
                .other = step.otherNeedsGradient ? gradientOfOther(calls, gradient, saved.input, saved.other.size(1))
                                                 : at::Tensor()};
    case OperatorKind::Map:
        return {.input = saved.input.defined() ? calls.mapped(step.mapping, saved.input, gradient)
                                               : calls.mapped({.scale = step.mapping.scale}, gradient)};
    case OperatorKind::HeadScore:
        return {.input = step.inputNeedsGradient ? calls.product(gradient, saved.weight) : at::Tensor(),
                .weight = calls.sumsOfColumns(saved.input, gradient)};
    case OperatorKind::HeadSum: {
        const at::Tensor zeros = newMatrix(1, step.inputWidth);
        calls->fillWithZeros(out(zeros));
        return {.input = calls.combined(Arithmetic::Add, gradient, zeros)};
    }
    case OperatorKind::Concatenate:
        return {.input = sliceOf(calls, gradient, 0, step.inputWidth),
                .other = sliceOf(calls, gradient, step.inputWidth, step.width - step.inputWidth)};
    case OperatorKind::HeadMean: {
        const at::Tensor result = newMatrix(gradient.size(0), step.inputWidth);
        const float share = static_cast<float>(step.width) / static_cast<float>(step.inputWidth);
        for (int to = 0; to < step.inputWidth; to += step.width) {
            calls->moveColumns(in(gradient), {.to = to, .count = step.width, .scale = share}, {}, out(result));
        }
        return {.input = result};
    }
    default:
        return normBackward(calls, step, gradient, saved);
    }
}

} // namespace gnnscope
