// A bias, a ReLU or an addition that no step before it took in. Each is then a step with nothing but an epilogue.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class BiasRules : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        return direction == Direction::Forward ? workOfRows(sizes, direction, 0, 0) : Work();
    }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& /*saved*/) const override
    {
        Buffer result = call.newResult();
        call.kernels->pointwise(in(inputs.input), call.epilogue(inputs), out(result));
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& /*saved*/) const override
    {
        return {.input = call.inputNeedsGradient ? gradient : Buffer()};
    }

    int lower(Lowering& /*into*/, const LoweredStep& site) const override { return site.input; }

    PythonText python(const PythonSite& site) const override
    {
        return {"{0} + " + site.member, std::format("torch.nn.Parameter(torch.zeros({}))", site.widthText)};
    }
};

class ReluRules final : public BiasRules {
public:
    PythonText python(const PythonSite& /*site*/) const override { return {"{0}.relu()"}; }
};

} // namespace

const RowRules& biasRules()
{
    static const BiasRules rules;
    return rules;
}

const RowRules& reluRules()
{
    static const ReluRules rules;
    return rules;
}

} // namespace gnnscope
