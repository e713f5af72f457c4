// Scores, their softmax and the weighted sum in one walk over the edges. Only training stores anything for an edge:
// its share for each head.
#include "engine/kernels/cpu/attention.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class AttentionRules final : public OperatorRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        const Step& step = sizes.step;
        // With the mean of the heads, the result is narrower than the values.
        return attentionWork(step.attention.value_or(Attention()), sizes.nodes, sizes.edges, step.inputWidth,
                             sizes.otherWidth, direction == Direction::Backward) +
               pointwiseWork(sizes.nodes, step.width - step.inputWidth, 0, 1) +
               pointwiseWork(sizes.inputRows - sizes.nodes,
                             step.inputWidth + (step.third != none ? sizes.otherWidth : 0), 0, 1);
    }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        Buffer result = call.newResult();
        saved = {inputs.input, inputs.other, inputs.third, inputs.weight};
        saved.edgeKeys = inputs.edgeKeys;
        const AttentionInputs operands = operandsOf(call, saved);
        if (call.step.needsBackward && call.mode != Mode::Predict) {
            saved.extra = call.kernels.device.allocate(call.block.edges, operands.how.heads);
        }
        call.kernels->attend(operands, call.epilogue(inputs), saved.extra.data(), out(result));
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        Device& device = call.kernels.device;
        const StepGradients result{device.allocateLike(saved.input), device.allocateLike(saved.other),
                                   device.allocateLike(saved.third), device.allocateLike(saved.weight)};
        const Buffer ofScores = saved.third.defined() ? device.allocateLike(saved.extra) : result.other;
        call.kernels->attendBackward(
            operandsOf(call, saved), saved.extra.data(), in(gradient), call.block.outgoing, call.block.outgoingEdges,
            {ofScores.data(), out(result.input), out(result.other), out(result.third), result.weight.data()});
        return result;
    }

    int lower(Lowering& /*into*/, const LoweredStep& /*site*/) const override
    {
        throw std::logic_error("fused attention never runs in a region");
    }

private:
    static AttentionInputs operandsOf(const StepCall& call, const Saved& saved)
    {
        return {.how = call.step.attention.value_or(Attention()),
                .graph = call.block.incoming,
                .values = in(saved.input),
                .atSource = in(saved.other),
                .atTarget = in(saved.third),
                .learned = saved.weight.data(),
                .dropRate = call.mode == Mode::Learn ? call.step.dropRate : 0,
                .seed = call.seed,
                .edges = call.block.edges,
                .edgeKeys = saved.edgeKeys.as<EdgeRow>()};
    }
};

} // namespace

const OperatorRules& attentionRules()
{
    static const AttentionRules rules;
    return rules;
}

} // namespace gnnscope
