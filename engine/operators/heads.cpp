// Operators on the heads of a row, each of which has its own neighbouring columns.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

std::string unflattened(int heads)
{
    return std::format("{{0}}.unflatten(1, ({}, -1))", heads);
}

class HeadScoreRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 2, 3); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved = {.input = inputs.input, .weight = inputs.weight};
        return call.kernels.sumsOfHeads(inputs.input, inputs.weight, call.step.width);
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        StepGradients result;
        // Scores are narrow and their input is wide, so a gradient of its own would be most of this step's traffic.
        // Unlike other kernels, combine() can take its output as the addend.
        const Buffer* soFar = call.ofInput;
        if (soFar != nullptr && soFar->defined() && !soFar->isShared() && soFar->rows() == gradient.rows()) {
            call.kernels->combine(Arithmetic::Multiply, in(gradient), in(saved.weight), {.addend = soFar->data()},
                                  out(*soFar));
        } else if (call.inputNeedsGradient) {
            result.input = call.kernels.product(gradient, saved.weight);
        }
        result.weight = call.kernels.sumsOfColumns(saved.input, gradient);
        return result;
    }

    PythonText python(const PythonSite& site) const override
    {
        return {std::format("({} * {}).sum(2)", unflattened(site.op.width), site.member),
                std::format("torch.nn.Parameter(0.1 * torch.randn(1, {}, {}))", site.widthText, site.innerWidthText)};
    }
};

class HeadSumRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 0); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& /*saved*/) const override
    {
        return call.kernels.sumsOfHeads(inputs.input, {}, call.step.width);
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& /*saved*/) const override
    {
        // Adding to a row of zeros repeats each head's number across its columns.
        return {.input = call.kernels.combined(Arithmetic::Add, gradient, call.kernels.zeros(1, call.step.inputWidth))};
    }

    PythonText python(const PythonSite& site) const override { return {unflattened(site.op.width) + ".sum(2)"}; }
};

class HeadMeanRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 1); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& /*saved*/) const override
    {
        const int heads = call.step.inputWidth / call.step.width;
        Buffer result = call.newResult();
        call.kernels->moveColumns(in(inputs.input),
                                  {.count = call.step.width, .parts = heads, .scale = 1 / static_cast<float>(heads)},
                                  call.epilogue(inputs), out(result));
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& /*saved*/) const override
    {
        const Step& step = call.step;
        const Buffer result = call.newInputGradient();
        const float share = static_cast<float>(step.width) / static_cast<float>(step.inputWidth);
        for (int to = 0; to < step.inputWidth; to += step.width) {
            call.kernels->moveColumns(in(gradient), {.to = to, .count = step.width, .scale = share}, {}, out(result));
        }
        return {.input = result};
    }

    PythonText python(const PythonSite& site) const override
    {
        return {unflattened(site.inputWidth / site.op.width) + ".mean(1)"};
    }
};

} // namespace

const RowRules& headScoreRules()
{
    static const HeadScoreRules rules;
    return rules;
}

const RowRules& headSumRules()
{
    static const HeadSumRules rules;
    return rules;
}

const RowRules& headMeanRules()
{
    static const HeadMeanRules rules;
    return rules;
}

} // namespace gnnscope
