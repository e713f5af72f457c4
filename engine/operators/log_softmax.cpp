// The logarithm of each row's softmax. The row's largest number is taken off first, so that no power overflows.

#include "engine/operators/library.h"

namespace gnnscope {
namespace {

class LogSoftmaxRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 5, 4); }

    bool countsFlopsByConvention() const override { return true; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        Flow& flow = into.flow;
        const int largest = flow.withoutGradient(
            flow.add({.kind = Primitive::Largest, .reads = {site.input, none, none, none}, .width = 1}));
        const int shifted = flow.add(Primitive::Add, site.input, flow.scaled(-1, largest));
        const int total = flow.resized(Primitive::HeadSum, flow.mapped({Mapping::Kind::Exp}, shifted), 1);
        return flow.add(Primitive::Add, shifted, flow.scaled(-1, flow.mapped({Mapping::Kind::Log}, total)));
    }

    PythonText python(const PythonSite& /*site*/) const override { return {"{0}.log_softmax(1)"}; }
};

} // namespace

const RowRules& logSoftmaxRules()
{
    static const LogSoftmaxRules rules;
    return rules;
}

} // namespace gnnscope
