// A function of each number alone.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class MapRules final : public RowRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 2); }

    bool countsFlopsByConvention() const override { return true; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        // An affine function has the same slope everywhere.
        if (call.step.mapping.kind != Mapping::Kind::Affine) {
            saved.input = inputs.input;
        }
        return call.kernels.mapped(call.step.mapping, inputs.input);
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        if (!saved.input.defined()) {
            return {.input = call.kernels.mapped({.scale = call.step.mapping.scale}, gradient)};
        }
        return {.input = call.kernels.mapped(call.step.mapping, saved.input, gradient)};
    }

    PythonText python(const PythonSite& site) const override
    {
        const Mapping& mapping = site.op.mapping;
        const std::string scaled = mapping.scale == 1 ? "{0}" : std::format("{} * {{0}}", mapping.scale);
        const std::string affine = mapping.shift == 0 ? scaled : std::format("{} + {}", scaled, mapping.shift);
        if (const auto* named = std::ranges::find(namedMappings, mapping.kind, &NamedMapping::kind);
            named != namedMappings.end()) {
            return {std::string(named->python)};
        }
        if (mapping.kind == Mapping::Kind::LeakyRelu) {
            return {std::format("functional.leaky_relu({{0}}, {})", mapping.scale)};
        }
        if (mapping.kind == Mapping::Kind::Reciprocal) {
            return {"{0}.reciprocal()"};
        }
        return {mapping.kind == Mapping::Kind::InverseRoot ? "(" + affine + ").rsqrt()" : affine};
    }
};

} // namespace

const RowRules& mapRules()
{
    static const MapRules rules;
    return rules;
}

} // namespace gnnscope
