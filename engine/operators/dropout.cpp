// Dropout. The seed decides what is dropped, so the backward pass drops the same and no mask is stored.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class DropoutRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 1); }

    bool countsFlopsByConvention() const override { return true; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& /*saved*/) const override
    {
        Buffer result = call.newResult();
        call.kernels->dropout(in(inputs.input), call.step.dropRate, call.seed, out(result));
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& /*saved*/) const override
    {
        const Buffer result = call.newInputGradient();
        call.kernels->dropout(in(gradient), call.step.dropRate, call.seed, out(result));
        return {.input = result};
    }

    PythonText python(const PythonSite& site) const override
    {
        return {std::format("functional.dropout({{0}}, {}, self.training)", site.op.dropRate)};
    }
};

} // namespace

const RowRules& dropoutRules()
{
    static const DropoutRules rules;
    return rules;
}

} // namespace gnnscope
