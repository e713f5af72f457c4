// The product of rows with a learned matrix. Sparse features are a block from columns to nodes, so that their product
// is a sum over rows of the weights.
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/operators/library.h"

#include <cmath>
#include <format>

namespace gnnscope {

namespace {

class TransformRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        const Step& step = sizes.step;
        Work product = transformWork(sizes.rows, step.inputWidth, step.width);
        if (step.sparseInput) {
            const std::int64_t stored =
                std::llround(sizes.featureDensity * static_cast<double>(sizes.rows * step.inputWidth));
            product = aggregateWork(sizes.rows, stored, step.width, true) +
                      pointwiseWork(step.inputWidth - sizes.rows, step.width, 0, 1);
        }
        // Backward, there is one product for the weights and one for the input.
        return direction == Direction::Backward && step.inputNeedsGradient ? product + product : product;
    }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        Buffer result = call.newResult();
        saved.weight = inputs.weight;
        if (call.step.sparseInput) {
            call.kernels->aggregateSum(call.block.incoming, in(inputs.weight), call.epilogue(inputs), out(result));
        } else {
            saved.input = inputs.input;
            call.kernels->transform(in(inputs.input), in(inputs.weight), call.epilogue(inputs), out(result));
        }
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        StepGradients result;
        if (call.inputNeedsGradient) {
            result.input = call.newInputGradient();
            call.kernels->transformBackward(in(gradient), in(saved.weight), out(result.input));
        }
        result.weight = call.kernels.device.allocateLike(saved.weight);
        if (call.step.sparseInput) {
            call.kernels->aggregateSum(call.block.outgoing, in(gradient), {}, out(result.weight));
        } else {
            call.kernels->weightGradient(in(saved.input), in(gradient), out(result.weight));
        }
        return result;
    }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.product(site.input, into.weights(site.step.weight, site.step.inputWidth, site.step.width));
    }

    PythonText python(const PythonSite& site) const override
    {
        if (site.op.isMatmul) {
            return {"{0} @ " + site.member,
                    std::format("torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty({}, {})))",
                                site.inputWidthText, site.widthText)};
        }
        return {site.member + "({0})", std::format("torch.nn.Linear({}, {}{})", site.innerWidthText, site.widthText,
                                                   site.biased ? "" : ", bias=False")};
    }
};

} // namespace

const RowRules& transformRules()
{
    static const TransformRules rules;
    return rules;
}

} // namespace gnnscope
