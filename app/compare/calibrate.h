#pragma once

#include "app/compare/workbench.h"
#include "engine/traversal/decision_tree.h"

namespace gnnscope {

inline constexpr double usualCalibrationSeconds = 50;

/// Trains this machine's trees for that many threads, or one for each core, and stores them. It includes a GPU if there
/// is one.
std::vector<DecisionTree> calibrateAndStore(int threads, double seconds, const Cancellation& cancellation,
                                            const Workbench::OnProgress& onProgress);

} // namespace gnnscope
