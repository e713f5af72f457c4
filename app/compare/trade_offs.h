#pragma once

#include "app/compare/training.h"

namespace gnnscope {

/// Adds the trained model's accuracy in each group of nodes and on damaged data, as far as the problem has those.
void judgeModel(const Problem& problem, const Variant& variant, bool withCurves, const Cancellation& cancellation,
                Training& training);

/// Sets the figures of the trade-offs, from one judged training for each seed. The run must have its test accuracy and
/// its energy by then, if it gets any. `targets` has the validation accuracy that each seed is to reach.
void noteTradeOffs(const std::vector<Training>& trainings, std::span<const double> targets, const Tariffs& tariffs,
                   Run& run);

} // namespace gnnscope
