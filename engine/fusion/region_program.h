#pragma once

#include "engine/fusion/schedule.h"
#include "engine/operators/lowering.h"

namespace gnnscope {

/// A region's steps as loops over blocks, forward and backward.
struct RegionProgram {
    Lowering lowered;
    Schedule loops;

    // By value.
    std::vector<Binding> inputs;
    std::vector<Binding> outputs;
    std::vector<Binding> ofOutputs; ///< the gradients that arrive
    std::vector<Binding> ofInputs;

    std::vector<Binding> ofParameters;
    std::vector<Binding> choices; ///< by operator: a bit for each number, set where its slope is 1 or its edge won
};

struct RegionUse {
    Mode mode = Mode::Predict;
    bool bySource = false;
    bool showsChoices = false; ///< for the check

    auto operator<=>(const RegionUse&) const = default;
};

/// `steps` are the whole plan's.
RegionProgram compileRegion(std::span<const Step> steps, const Region& region, int featureWidth, const RegionUse& use);

} // namespace gnnscope
