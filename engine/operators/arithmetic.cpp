// The sum and the product of two terms, number by number. The second may have one number for each head of the first.
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class AddRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 0); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved.other = inputs.other;
        return call.kernels.combined(Arithmetic::Add, inputs.input, inputs.other);
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        return {.input = gradient, .other = call.kernels.sumsOfHeads(gradient, {}, saved.other.columns())};
    }

    PythonText python(const PythonSite& /*site*/) const override { return {"{0} + {1}"}; }
};

class MultiplyRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 2); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved = {.input = inputs.input, .other = inputs.other};
        return call.kernels.product(inputs.input, inputs.other, call.epilogue(inputs));
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        StepGradients result;
        if (call.inputNeedsGradient) {
            result.input = call.kernels.product(gradient, saved.other);
        }
        if (call.step.otherNeedsGradient) {
            const std::int64_t heads = saved.other.columns();
            result.other = heads == gradient.columns() ? call.kernels.product(gradient, saved.input)
                                                       : call.kernels.sumsOfHeads(gradient, saved.input, heads);
        }
        return result;
    }

    PythonText python(const PythonSite& site) const override
    {
        if (site.otherWidth == site.op.width || site.otherWidth == 1) {
            return {"{0} * {1}"};
        }
        return {"({0}.unflatten(1, ({1}.size(1), -1)) * {1}[:, :, None]).flatten(1)"};
    }
};

} // namespace

const RowRules& addRules()
{
    static const AddRules rules;
    return rules;
}

const RowRules& multiplyRules()
{
    static const MultiplyRules rules;
    return rules;
}

} // namespace gnnscope
