#include "engine/plan/mixed_precision.h"

#include <algorithm>

namespace gnnscope {
namespace {

bool takesBfloat16(const Step& step, const Tuning& tuning)
{
    // Any other walk may add to its result in several turns, and each of those would round.
    const bool sumsInOneGo =
        step.sumsNeighbours() && step.inputKeep == 0 && tuning.walk == Walk() && !tuning.tiling.leastFill;
    return step.region == none && !step.isGrouped() &&
           (sumsInOneGo || step.kind == OperatorKind::Transform || step.isEpilogueAlone());
}

} // namespace

void mixPrecision(Plan& plan, const Model& model, const Tuning& tuning, const DataFacts& facts)
{
    // The features of a batch are gathered anew in each pass, as float32.
    std::vector<bool> rounded{facts.nodes > 0 && model.sizes.features % 2 == 0};
    for (const Step& step : plan.steps) {
        rounded.push_back(takesBfloat16(step, tuning) && step.width % 2 == 0);
    }
    rounded.back() = false;
    for (const Step& step : plan.steps) {
        for (const int read : step.reads()) {
            rounded[read] = rounded[read] && takesBfloat16(step, tuning);
        }
    }
    const auto formatOf = [&](int value) {
        return value != none && rounded[value] ? NumberFormat::Bfloat16 : NumberFormat::Float32;
    };
    plan.featureFormat = formatOf(0);
    int value = 0;
    for (Step& step : plan.steps) {
        step.format = formatOf(++value);
        step.inputFormat = formatOf(step.input);
    }
}

} // namespace gnnscope
