// The softmax of each column over the edges into each target.
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class SoftmaxRules final : public OperatorRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 5, 4); }

    bool countsFlopsByConvention() const override { return true; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved.output = call.newResult();
        call.kernels->edgeSoftmax(call.block.incoming, call.block.targets, in(inputs.input), out(saved.output));
        return saved.output;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        const Buffer result = call.newInputGradient();
        call.kernels->edgeSoftmaxBackward(call.block.incoming, call.block.targets, in(saved.output), in(gradient),
                                          out(result));
        return {.input = result};
    }
};

} // namespace

const OperatorRules& softmaxRules()
{
    static const SoftmaxRules rules;
    return rules;
}

} // namespace gnnscope
