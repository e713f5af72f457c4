// Operators on the heads of a row, each of which has its own neighbouring columns.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

std::string unflattened(int heads)
{
    return std::format("{{0}}.unflatten(1, ({}, -1))", heads);
}

class HeadScoreRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 2, 3); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        const int learned = into.learnedRow(site.step.weight, site.step.inputWidth, site.space);
        return into.flow.resized(Primitive::HeadSum, into.flow.add(Primitive::Multiply, site.input, learned),
                                 site.step.width);
    }

    PythonText python(const PythonSite& site) const override
    {
        return {std::format("({} * {}).sum(2)", unflattened(site.op.width), site.member),
                std::format("torch.nn.Parameter(0.1 * torch.randn(1, {}, {}))", site.widthText, site.innerWidthText)};
    }
};

class HeadSumRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 0); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.resized(Primitive::HeadSum, site.input, site.step.width);
    }

    PythonText python(const PythonSite& site) const override { return {unflattened(site.op.width) + ".sum(2)"}; }
};

class HeadMeanRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 1); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.scaled(1.0 * site.step.width / site.step.inputWidth,
                                into.flow.resized(Primitive::Fold, site.input, site.step.width));
    }

    PythonText python(const PythonSite& site) const override
    {
        return {unflattened(site.inputWidth / site.op.width) + ".mean(1)"};
    }
};

} // namespace

const RowRules& headScoreRules()
{
    static const HeadScoreRules rules;
    return rules;
}

const RowRules& headSumRules()
{
    static const HeadSumRules rules;
    return rules;
}

const RowRules& headMeanRules()
{
    static const HeadMeanRules rules;
    return rules;
}

} // namespace gnnscope
