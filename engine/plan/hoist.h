#pragma once

#include "engine/plan/plan.h"

namespace gnnscope {

/// A model that computes the same as another, with less work on edges.
struct HoistedModel {
    Model model;
    std::vector<int> origins; ///< by operator: the original's that it does a part of
    std::vector<int> equals;  ///< by operator: the original's that has the same value, or none
    std::vector<DerivedWeights> derived;
};

/// Nothing if no work can be saved.
std::optional<HoistedModel> hoist(const Model& model, double edgesPerNode);

/// Makes a plan of the hoisted model name the original's operators.
void referToOriginal(const HoistedModel& hoisted, Plan& plan);

} // namespace gnnscope
