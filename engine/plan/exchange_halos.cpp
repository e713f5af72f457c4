#include "engine/plan/plan.h"

#include <algorithm>
#include <map>

// A rank has rows only for its own nodes. Just before edges read a value, a step extends it by the halo's rows. Since
// transform-first has run by then, that is on the narrow side of a transform.

namespace gnnscope {
namespace {

/// Attention also reads the sources' part of the scores, unless those lie on the edges.
std::vector<int Step::*> readsAtSources(const Step& step)
{
    if (!step.readsSourceNodes()) {
        return {};
    }
    if (step.attention && step.third != none) {
        return {&Step::input, &Step::other};
    }
    return {&Step::input};
}

Step movingRowsOf(const Step& reader, int value, const Step& maker, LookUp lookUp)
{
    return {.kind = OperatorKind::Input,
            .operators = {reader.operators.front()},
            .domain = maker.domain,
            .inputDomain = maker.domain,
            .input = value,
            .inputWidth = maker.width,
            .width = maker.width,
            .lookUp = lookUp,
            .inputNeedsGradient = maker.needsBackward,
            .needsBackward = maker.needsBackward};
}

} // namespace

void exchangeHalos(Plan& plan, const Tuning& tuning, int featureWidth)
{
    const std::vector<Step> before = std::exchange(plan.steps, {});
    std::map<int, std::vector<const Step*>> readersAtSources;
    for (const Step& step : before) {
        for (const auto read : readsAtSources(step)) {
            readersAtSources[step.*read].push_back(&step);
        }
    }
    const auto append = [&](const Step& step) {
        plan.steps.push_back(step);
        return static_cast<int>(plan.steps.size());
    };

    // Both go by the numbers that values had before.
    std::vector<int> renumbered{0};
    std::map<int, int> withHalo;
    for (const Step& original : before) {
        Step step = original;
        step.renumberReads([&](int value) { return renumbered[value]; });
        for (const auto read : readsAtSources(original)) {
            const int value = original.*read;
            const std::vector<const Step*>& readers = readersAtSources.at(value);
            const bool onlySummed = std::ranges::all_of(readers, &Step::sumsSources);
            step.overlapsHalo = tuning.ranks.overlap && tuning.walk == Walk() && value > 0 && onlySummed &&
                                readers.size() == 1 && step.inputKeep == 0;
            if (step.overlapsHalo) {
                continue;
            }
            if (!withHalo.contains(value)) {
                const Step maker = value > 0 ? before[value - 1] : Step{.width = featureWidth};
                withHalo[value] = append(
                    movingRowsOf(step, renumbered[value], maker, onlySummed ? LookUp::SummedHalo : LookUp::Halo));
            }
            step.*read = withHalo.at(value);
        }
        int result = append(step);
        if (step.kind == OperatorKind::Aggregate && step.aggregation.relation == Relation::Members) {
            Step combining = movingRowsOf(step, result, step, LookUp::Readout);
            combining.aggregation = step.aggregation;
            result = append(combining);
        }
        renumbered.push_back(result);
    }
}

} // namespace gnnscope
