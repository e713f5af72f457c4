// The sum and the product of two terms, number by number. The second may have one number for each head of the first.
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

class AddRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 0); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.add(Primitive::Add, site.input, site.other);
    }

    PythonText python(const PythonSite& /*site*/) const override { return {"{0} + {1}"}; }
};

class MultiplyRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 2); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.add(Primitive::Multiply, site.input, site.other);
    }

    PythonText python(const PythonSite& site) const override
    {
        if (site.otherWidth == site.op.width || site.otherWidth == 1) {
            return {"{0} * {1}"};
        }
        return {"({0}.unflatten(1, ({1}.size(1), -1)) * {1}[:, :, None]).flatten(1)"};
    }
};

} // namespace

const RowRules& addRules()
{
    static const AddRules rules;
    return rules;
}

const RowRules& multiplyRules()
{
    static const MultiplyRules rules;
    return rules;
}

} // namespace gnnscope
