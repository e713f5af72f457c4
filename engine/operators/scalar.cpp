// One learned number, or a few, in every row.

#include "engine/operators/library.h"

#include <format>

namespace gnnscope {
namespace {

class ScalarRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 0, 0); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.everywhere(into.weights(site.step.weight, 1, site.step.width, !site.step.weightIsFixed),
                                    site.space);
    }

    PythonText python(const PythonSite& site) const override
    {
        return {site.member + ".expand({0}.size(0), -1)",
                std::format("torch.nn.Parameter(torch.full((1,{}), {}, dtype=torch.float32){})",
                            site.op.width > 1 ? std::format(" {}", site.op.width) : "", site.op.start,
                            site.op.fixed ? ", requires_grad=False" : "")};
    }
};

} // namespace

const RowRules& scalarRules()
{
    static const ScalarRules rules;
    return rules;
}

} // namespace gnnscope
