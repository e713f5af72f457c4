// Some neighbouring columns of each row.

#include "engine/operators/library.h"

#include <format>

namespace gnnscope {
namespace {

class SliceRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 0, 0); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.resized(Primitive::Columns, site.input, site.step.width, site.step.firstColumn);
    }

    PythonText python(const PythonSite& site) const override
    {
        return {std::format("{{0}}[:, {}:{}]", site.op.firstColumn, site.op.firstColumn + site.op.width)};
    }
};

} // namespace

const RowRules& sliceRules()
{
    static const SliceRules rules;
    return rules;
}

} // namespace gnnscope
