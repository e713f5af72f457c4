#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::reuseBuffers()
{
    return {
        .name = "reuse-buffers",
        .label = "Reuse buffers",
        .section = "Memory and cache",
        .explanation = "Keeps freed buffers for the next pass, on huge pages where the system allows. Otherwise the "
                       "system maps and clears each large buffer anew, one page fault for every 4 KiB. In PyG and DGL "
                       "it tunes malloc to do that.",
        .whyNotInPyg = "",
        .tasks = "infer train minibatch stream bfs",
        .apply = [](Tuning& tuning, std::string_view) { tuning.reuseBuffers = true; },
    };
}

} // namespace gnnscope
