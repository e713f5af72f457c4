// Layer norm and batch norm, which differ in whether their statistics run along a row or down a column.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class NormRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        return workOfRows(sizes, direction, 6, 10);
    }

    bool countsFlopsByConvention() const override { return true; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        Kernels& kernels = call.kernels;
        const bool ofBatch = call.step.kind == OperatorKind::BatchNorm;
        const bool recalls = ofBatch && call.mode == Mode::Predict;
        const Buffer negatedMean = recalls ? kernels.mapped({.scale = -1}, inputs.moreParameters[runningMean])
                                           : mean(call, inputs.input, {}, -1);
        const Buffer centred = kernels.combined(Arithmetic::Add, inputs.input, negatedMean);
        const Buffer variance = recalls ? inputs.moreParameters[runningVariance] : mean(call, centred, centred, 1);
        // A batch may have no edges, or one, and then has no variance to remember.
        if (ofBatch && call.mode == Mode::Learn && centred.rows() > 1) {
            const auto rows = static_cast<double>(centred.rows());
            remember(kernels, inputs.moreParameters[runningMean], negatedMean, -1);
            remember(kernels, inputs.moreParameters[runningVariance], variance, rows / (rows - 1));
        }
        const Buffer factors = kernels.mapped({Mapping::Kind::InverseRoot, 1, normEpsilon}, variance);
        kernels->combine(Arithmetic::Multiply, in(centred), in(factors), {}, out(centred));
        saved = {.input = centred, .weight = inputs.weight, .extra = factors};
        return kernels.product(centred, inputs.weight, call.epilogue(inputs));
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        // With n the normalized input and g the gradient before the gain: factor × (g − mean(g) − n × mean(g × n)).
        Kernels& kernels = call.kernels;
        const Buffer beforeGain = kernels.product(gradient, saved.weight);
        const Buffer result =
            kernels.product(saved.input, mean(call, beforeGain, saved.input, -1), {.addend = beforeGain.data()});
        kernels->combine(Arithmetic::Add, in(result), in(mean(call, beforeGain, {}, -1)), {}, out(result));
        kernels->combine(Arithmetic::Multiply, in(result), in(saved.extra), {}, out(result));
        return {.input = result, .weight = kernels.sumsOfColumns(gradient, saved.input)};
    }

    PythonText python(const PythonSite& site) const override
    {
        const std::string_view module = site.op.kind == OperatorKind::LayerNorm ? "LayerNorm" : "BatchNorm1d";
        return {site.member + "({0})", std::format("torch.nn.{}({})", module, site.widthText)};
    }

private:
    /// `sign` times the mean of input × factor.
    static Buffer mean(const StepCall& call, const Buffer& input, const Buffer& factor, double sign)
    {
        if (call.step.kind == OperatorKind::LayerNorm) {
            return call.kernels.sumsOfHeads(input, factor, 1, sign / call.step.width);
        }
        return call.kernels.sumsOfColumns(input, factor, sign / static_cast<double>(input.rows()));
    }

    static void remember(Kernels& kernels, const Buffer& running, const Buffer& ofBatch, double scale)
    {
        kernels->combine(Arithmetic::Add, in(kernels.mapped({.scale = 1 - normMomentum}, running)),
                         in(kernels.mapped({.scale = scale * normMomentum}, ofBatch)), {}, out(running));
    }
};

} // namespace

const RowRules& normRules()
{
    static const NormRules rules;
    return rules;
}

} // namespace gnnscope
