// A learned row for each kind of thing, which a whole number names.

#include "engine/operators/library.h"

#include <format>

namespace gnnscope {
namespace {

class EmbeddingRules final : public LoweredRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return workOfRows(sizes, direction, 0, 1); }

    bool countsFlopsByConvention() const override { return false; }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        return into.flow.add(Primitive::LookUp, into.weights(site.step.weight, site.step.tableRows, site.step.width),
                             site.input);
    }

    PythonText python(const PythonSite& site) const override
    {
        return {site.member + "({0}[:, 0].long())",
                std::format("torch.nn.Embedding({}, {})", site.op.tableRows, site.widthText)};
    }
};

} // namespace

const RowRules& embeddingRules()
{
    static const EmbeddingRules rules;
    return rules;
}

} // namespace gnnscope
