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

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        Flow& flow = into.flow;
        const int largest = flow.withoutGradient(flow.add(Primitive::LargestAtTarget, site.input));
        const int shifted =
            flow.add(Primitive::Add, site.input, flow.add(Primitive::AtTarget, flow.scaled(-1, largest)));
        const int powers = flow.mapped({Mapping::Kind::Exp}, shifted);
        // A total is about 1 or more, unless its node has no edges.
        const int totals = flow.mapped({Mapping::Kind::Clamp, 0.5, 1e30}, flow.add(Primitive::SumAtTarget, powers));
        return flow.add(Primitive::Multiply, powers,
                        flow.add(Primitive::AtTarget, flow.mapped({Mapping::Kind::Reciprocal}, totals)));
    }
};

} // namespace

const OperatorRules& softmaxRules()
{
    static const SoftmaxRules rules;
    return rules;
}

} // namespace gnnscope
