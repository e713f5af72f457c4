#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// Merges the repeats of each edge, whose features add up, and may drop the self loops. It says how many of each.
void simplifyAsPygDoes(Dataset& dataset, bool dropsLoops);

} // namespace gnnscope
