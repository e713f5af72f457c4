#include "engine/optimizations/optimization.h"

#include "support/text.h"

namespace gnnscope {

std::string_view Optimization::whyNot(const Backend& backend) const
{
    if (backend.isFramework()) {
        return backend.implementation == Implementation::Pyg ? whyNotInPyg : whyNotInDgl;
    }
    if (backend.onGpu && !backend.onBoth) {
        return whyNotInCuda;
    }
    return backend.implementation == Implementation::OwnKernels ? whyNotInEngine : whyNotInTorch;
}

std::string_view Optimization::whyNotFor(std::string_view task) const
{
    if (isOneOf(task, tasks)) {
        return "";
    }
    return task == "bfs" && name != "ranks" ? "A search runs no model." : whyNotInOtherTasks;
}

std::string_view Optimization::usualValue(const Backend& backend) const
{
    const bool on = backend.implementation == Implementation::OwnKernels ? backend.tuned && onWhenTuned : onInTorch;
    return on && whyNot(backend).empty() ? choices.front().value : switchedOff;
}

int optimization::numberIn(std::string_view value)
{
    return parseNumber<int>(value).value_or(0);
}

std::span<const Optimization> allOptimizations()
{
    using namespace optimization;
    static const std::vector all{simd(),
                                 balance(),
                                 fuse(),
                                 hoist(),
                                 fuseEdges(),
                                 fuseNodes(),
                                 fuseAttention(),
                                 fuseTransform(),
                                 transformFirst(),
                                 reorder(),
                                 prefetch(),
                                 reuseBuffers(),
                                 recompute(),
                                 sparseFeatures(),
                                 edgeTiling(),
                                 featureBlocking(),
                                 layout(),
                                 indexWidth(),
                                 tiles(),
                                 rowClusters(),
                                 balanceBlocks(),
                                 skipZeroWarps(),
                                 cusparse(),
                                 cudaGraphs(),
                                 precision(),
                                 maxK(),
                                 groupRelations(),
                                 compactPairs(),
                                 sampler(),
                                 fuseGather(),
                                 pipeline(),
                                 featureCache(),
                                 cachePercent(),
                                 cacheQuota(),
                                 privacy(),
                                 dedup(),
                                 memoize(),
                                 timeTable(),
                                 foldProjections(),
                                 fuseEncoding(),
                                 preload(),
                                 bfs(),
                                 hubsFirst(),
                                 force(),
                                 ranks(),
                                 partitionMethod(),
                                 overlap(),
                                 remoteCache(),
                                 haloPrecision(),
                                 staleHalos(),
                                 boundarySampling(),
                                 csr(),
                                 cacheNorm(),
                                 compile(),
                                 autocast(),
                                 gpu()};
    return all;
}

} // namespace gnnscope
