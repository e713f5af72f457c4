#include "engine/kernels/cpu/pointwise.h"
#include "engine/operators/library.h"

#include <stdexcept>

namespace gnnscope {

const RowRules& rowRulesOf(OperatorKind kind)
{
    switch (kind) {
    case OperatorKind::Transform:
        return transformRules();
    case OperatorKind::Bias:
        return biasRules();
    case OperatorKind::Add:
        return addRules();
    case OperatorKind::Multiply:
        return multiplyRules();
    case OperatorKind::Relu:
        return reluRules();
    case OperatorKind::MaxK:
        return maxKRules();
    case OperatorKind::Map:
        return mapRules();
    case OperatorKind::Dropout:
        return dropoutRules();
    case OperatorKind::Concatenate:
        return concatenateRules();
    case OperatorKind::HeadScore:
        return headScoreRules();
    case OperatorKind::HeadSum:
        return headSumRules();
    case OperatorKind::HeadMean:
        return headMeanRules();
    case OperatorKind::LayerNorm:
    case OperatorKind::BatchNorm:
        return normRules();
    case OperatorKind::Slice:
        return sliceRules();
    case OperatorKind::LogSoftmax:
        return logSoftmaxRules();
    case OperatorKind::Scalar:
        return scalarRules();
    case OperatorKind::Embedding:
        return embeddingRules();
    case OperatorKind::Aggregate:
    case OperatorKind::Softmax:
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Stored:
    case OperatorKind::Elapsed:
    case OperatorKind::TimeEncoding:
        break;
    }
    throw std::logic_error("this operator does not work on rows alone");
}

const OperatorRules& rulesOf(const Step& step)
{
    if (step.attention) {
        return attentionRules();
    }
    if (step.kind == OperatorKind::Aggregate) {
        return step.takesExtreme() ? extremeRules() : sumRules();
    }
    if (step.kind == OperatorKind::Softmax) {
        return softmaxRules();
    }
    if (step.isGrouped() && step.hasOwnKernel()) {
        return groupedRules();
    }
    return step.isEpilogueAlone() ? biasRules() : rowRulesOf(step.kind);
}

Buffer LoweredRules::forward(const StepCall& /*call*/, const StepInputs& /*inputs*/, Saved& /*saved*/) const
{
    throw std::logic_error("the planner left an operator without a kernel outside any region");
}

StepGradients LoweredRules::backward(const StepCall& /*call*/, const Buffer& /*gradient*/, const Saved& /*saved*/) const
{
    throw std::logic_error("the planner left an operator without a kernel outside any region");
}

int lowerStep(Lowering& into, const LoweredStep& site, int addend)
{
    const Step& step = site.step;
    int result = rulesOf(step).lower(into, site);
    if (step.bias != none) {
        result = into.flow.add(Primitive::Add, result, into.learnedRow(step.bias, step.width, site.space));
    }
    if (addend != none) {
        result = into.flow.add(Primitive::Add, result, addend);
    }
    if (step.relu) {
        result = into.flow.add(Primitive::Relu, result);
        into.noteKink(step, result);
    }
    return result;
}

Buffer runForward(const StepCall& call, const StepInputs& inputs, Saved& saved)
{
    Buffer result = rulesOf(call.step).forward(call, inputs, saved);
    if (call.step.relu) {
        saved.output = result;
    }
    return result;
}

StepGradients runBackward(const StepCall& call, const Buffer& gradient, const Saved& saved)
{
    const Step& step = call.step;
    Device& device = call.kernels.device;
    const Buffer masked = step.relu && gradient.isShared() ? device.allocateLike(gradient) : gradient;
    const Buffer ofBias = step.bias != none && !step.isGrouped() ? device.allocate(1, step.width) : Buffer();
    if (step.relu || ofBias.defined()) {
        call.kernels->epilogueBackward(in(gradient), step.relu ? saved.output.data() : nullptr, masked.data(),
                                       ofBias.data());
    }
    StepGradients result = rulesOf(step).backward(call, masked, saved);
    if (ofBias.defined()) {
        result.bias = ofBias;
    }
    if (step.addend != none) {
        result.addend = masked;
    }
    return result;
}

Work workOfRows(const StepSizes& sizes, Direction direction, int flopsForward, int flopsBackward)
{
    const Step& step = sizes.step;
    const int flops = direction == Direction::Forward ? flopsForward : flopsBackward;
    return pointwiseWork(sizes.rows, std::max(step.inputWidth, step.width), flops, 0) +
           pointwiseWork(sizes.rows, step.inputWidth + sizes.otherWidth + step.width, 0, 1);
}

} // namespace gnnscope
