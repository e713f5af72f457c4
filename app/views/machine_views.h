#pragma once

#include "app/views/chart.h"

#include <span>

namespace gnnscope {

/// Groups the comparisons of one graph, model, task and list of variants, and keeps the latest of each machine. A
/// machine is an imported workspace, a host or this one. Groups of one are left out.
std::vector<std::vector<Comparison>> sharedExperiments(const std::vector<Comparison>& oldestFirst);

namespace view {

Chart acrossMachines(std::span<const Comparison> group);

} // namespace view
} // namespace gnnscope
