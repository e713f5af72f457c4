// The columns of two terms, side by side.
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class ConcatenateRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 0, 0); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& /*saved*/) const override
    {
        const Step& step = call.step;
        Buffer result = call.newResult();
        call.kernels->moveColumns(in(inputs.input), {.count = step.inputWidth}, {}, out(result));
        call.kernels->moveColumns(in(inputs.other), {.to = step.inputWidth, .count = step.width - step.inputWidth}, {},
                                  out(result));
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& /*saved*/) const override
    {
        const Step& step = call.step;
        return {.input = call.kernels.columnsOf(gradient, 0, step.inputWidth),
                .other = call.kernels.columnsOf(gradient, step.inputWidth, step.width - step.inputWidth)};
    }

    PythonText python(const PythonSite& /*site*/) const override { return {"torch.cat([{0}, {1}], 1)"}; }
};

} // namespace

const RowRules& concatenateRules()
{
    static const ConcatenateRules rules;
    return rules;
}

} // namespace gnnscope
