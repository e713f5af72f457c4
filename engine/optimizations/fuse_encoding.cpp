#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::fuseEncoding()
{
    return {
        .name = "fuse-encoding",
        .label = "Fuse gather and encoding",
        .section = "Streams",
        .explanation = "Where projections are folded, the attention kernel gathers each edge's source and features and "
                       "encodes its age itself, so that no row is stored for an edge.",
        .whyNotInTorch = "This needs an attention kernel of our own.",
        .tasks = "stream",
        .whyNotInOtherTasks = needsStream,
        .apply = [](Tuning& tuning, std::string_view) { tuning.stream.fuseEncoding = true; },
    };
}

} // namespace gnnscope
