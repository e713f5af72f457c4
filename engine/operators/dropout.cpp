// Dropout. The seed decides what is dropped, so the backward pass drops the same and no mask is stored.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class DropoutRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 1); }

    bool countsFlopsByConvention() const override { return true; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        if (into.mode != Mode::Learn) {
            return site.input;
        }
        return into.flow.add({.kind = Primitive::Dropout,
                              .reads = {site.input, none, none, none},
                              .first = site.step.operators.front(),
                              .dropRate = site.step.dropRate});
    }

    PythonText python(const PythonSite& site) const override
    {
        return {std::format("functional.dropout({{0}}, {}, self.training)", site.op.dropRate)};
    }
};

} // namespace

const RowRules& dropoutRules()
{
    static const DropoutRules rules;
    return rules;
}

} // namespace gnnscope
