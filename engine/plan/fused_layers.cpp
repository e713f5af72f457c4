#include "engine/plan/fused_layers.h"

#include <algorithm>
#include <span>

namespace gnnscope {
namespace {

/// A transform needs only its own row of what it reads, so it can follow a sum at once, whatever that is.
bool canFollow(const Step& step)
{
    return step.kind == OperatorKind::Transform && step.domain == Domain::Nodes && !step.sparseInput &&
           step.region == none && !step.isGrouped();
}

/// `rest` are the steps after its layer.
bool mustBeStored(const Step& step, int value, std::span<const Step> layer, std::span<const Step> rest)
{
    // A ReLU's backward pass reads its result, and a transform's its input.
    return (step.needsBackward && step.relu) || &step == &layer.back() ||
           std::ranges::any_of(layer, [&](const Step& each) { return each.needsBackward && each.input == value; }) ||
           std::ranges::any_of(rest, [&](const Step& each) { return std::ranges::count(each.reads(), value) > 0; });
}

} // namespace

void fuseLayers(Plan& plan, const Tuning& tuning, std::int64_t nodes)
{
    // Any other walk finishes no row until it has been through all of them, or reads a copy of the input.
    if (!tuning.fuseTransformFrom || nodes == 0 || tuning.walk != Walk() || tuning.tiling.leastFill) {
        return;
    }
    for (auto sum = plan.steps.begin(); sum != plan.steps.end(); ++sum) {
        if (!sum->sumsNeighbours() || sum->inputKeep > 0 || sum->overlapsHalo) {
            continue;
        }
        const auto end = std::find_if_not(sum + 1, plan.steps.end(), canFollow);
        const std::span layer(sum, end);
        const std::int64_t widest = std::ranges::max(layer, {}, &Step::inputWidth).inputWidth;
        if (layer.size() == 1 || nodes * widest * std::int64_t{sizeof(float)} < *tuning.fuseTransformFrom) {
            continue;
        }
        for (auto step = sum; step != end; ++step) {
            step->fusedBefore = step != sum;
            step->fusedAfter = static_cast<int>(end - step) - 1;
            const int value = static_cast<int>(step - plan.steps.begin()) + 1;
            step->transient = !mustBeStored(*step, value, layer, {end, plan.steps.end()});
        }
    }
}

} // namespace gnnscope
