// The columns of two terms, side by side.
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class ConcatenateRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 0, 0); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.add(
            {.kind = Primitive::Join, .reads = {site.input, site.other, none, none}, .width = site.step.width});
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
