#pragma once

#include "engine/kernels/cpu/kernel.h"

namespace gnnscope {

/// As aggregateSum(), from the tiles of graph/tiles.h. It multiplies each tile whole, zeros and all, as a tensor core
/// would, but in float32. So a number that is not finite spreads to the other rows of its strip.
void aggregateTiles(const KernelContext& context, const TileArrays& tiles, ConstMatrix input, const Epilogue& epilogue,
                    Matrix output);

} // namespace gnnscope
