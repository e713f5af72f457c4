// A function of each number alone.
#include "engine/operators/library.h"

#include <format>

namespace gnnscope {

namespace {

class MapRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 1, 2); }

    bool countsFlopsByConvention() const override { return true; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        const int result = into.flow.mapped(site.step.mapping, site.input);
        if (site.step.mapping.hasKink()) {
            into.noteKink(site.step, result);
        }
        return result;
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
        if (mapping.kind == Mapping::Kind::Clamp) {
            return {std::format("{{0}}.clamp({}, {})", mapping.scale, mapping.shift)};
        }
        if (mapping.kind == Mapping::Kind::Deviation) {
            return {std::format("{{0}}.clamp(min={0}).sqrt().masked_fill({{0}} <= {0}, 0)", leastVariance)};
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
