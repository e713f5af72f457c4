#pragma once

#include "engine/ir/block_loop.h"

#include <map>

namespace gnnscope {

/// The instructions that write the `outputs` to memory. `inMemory` has what earlier loops wrote, and gets these too.
/// `ties` gives the formula of each extreme's ties, where those are needed.
BlockLoop writeLoop(const Flow& flow, const std::vector<int>& outputs, const std::map<int, int>& ties,
                    std::vector<bool>& inMemory);

} // namespace gnnscope
