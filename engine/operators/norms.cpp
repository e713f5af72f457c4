// Layer norm and batch norm, which differ in whether their statistics run along a row or down a column.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class NormRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        return workOfRows(sizes, direction, 6, 10);
    }

    bool countsFlopsByConvention() const override { return true; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        const Step& step = site.step;
        const int normalized =
            step.kind == OperatorKind::LayerNorm ? alongRows(into.flow, site) : downColumns(into, site);
        return into.flow.add(Primitive::Multiply, normalized, into.learnedRow(step.weight, step.width, site.space));
    }

    PythonText python(const PythonSite& site) const override
    {
        const std::string_view module = site.op.kind == OperatorKind::LayerNorm ? "LayerNorm" : "BatchNorm1d";
        return {site.member + "({0})", std::format("torch.nn.{}({})", module, site.widthText)};
    }

private:
    static int alongRows(Flow& flow, const LoweredStep& site)
    {
        const double share = 1.0 / site.step.width;
        const int centred =
            flow.add(Primitive::Add, site.input, flow.scaled(-share, flow.resized(Primitive::HeadSum, site.input, 1)));
        const int squares = flow.resized(Primitive::HeadSum, flow.add(Primitive::Multiply, centred, centred), 1);
        return flow.add(Primitive::Multiply, centred,
                        flow.mapped({Mapping::Kind::InverseRoot, share, normEpsilon}, squares));
    }

    /// The variance is taken of the centred rows, in a pass of its own, since the mean of the squares would cancel.
    static int downColumns(Lowering& into, const LoweredStep& site)
    {
        Flow& flow = into.flow;
        const auto running = [&](int which) {
            return into.weights(site.step.moreParameters[which], 1, site.step.width, false);
        };
        const auto meanOf = [&](int rows) {
            return flow.add(Primitive::Multiply, flow.add(Primitive::ColumnSum, rows), into.rowCountFactor(0));
        };
        const bool recalls = into.mode == Mode::Predict;
        const int mean = recalls ? running(runningMean) : meanOf(site.input);
        const int centred = flow.add(Primitive::Add, site.input, flow.everywhere(flow.scaled(-1, mean), site.space));
        const int variance =
            recalls ? running(runningVariance) : meanOf(flow.add(Primitive::Multiply, centred, centred));
        const auto remember = [&](int which, int ofBatch) {
            const int kept = flow.scaled(1 - normMomentum, running(which));
            into.statistics.push_back(
                {site.step.moreParameters[which], flow.add(Primitive::Add, kept, flow.scaled(normMomentum, ofBatch))});
        };
        if (into.mode == Mode::Learn) {
            remember(runningMean, mean);
            remember(runningVariance, flow.add(Primitive::Multiply, variance, into.rowCountFactor(1)));
        }
        const int factors = flow.mapped({Mapping::Kind::InverseRoot, 1, normEpsilon}, variance);
        return flow.add(Primitive::Multiply, centred, flow.everywhere(factors, site.space));
    }
};

} // namespace

const RowRules& normRules()
{
    static const NormRules rules;
    return rules;
}

} // namespace gnnscope
