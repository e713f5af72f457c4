// MaxK: each row's largest numbers, and zeros in place of the others. It has kernels only on the CPU.
#include "engine/kernels/cpu/maxk.h"
#include "engine/operators/library.h"

#include <stdexcept>

namespace gnnscope {

namespace {

class MaxKRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 1); }

    bool countsFlopsByConvention() const override { return true; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved.output = call.newResult();
        keepLargest(call.kernels.cpu.context, in(inputs.input), call.step.keep, out(saved.output));
        return saved.output;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        // As through a ReLU, the gradient passes where the result is not zero.
        const Buffer result = call.newInputGradient();
        call.kernels->epilogueBackward(in(gradient), saved.output.data(), result.data(), nullptr);
        return {.input = result};
    }

    int lower(Lowering& /*into*/, const LoweredStep& /*site*/) const override
    {
        throw std::logic_error("MaxK never runs in a region");
    }

    PythonText python(const PythonSite& /*site*/) const override
    {
        throw std::logic_error("maxk does not apply to the frameworks");
    }
};

} // namespace

const RowRules& maxKRules()
{
    static const MaxKRules rules;
    return rules;
}

} // namespace gnnscope
