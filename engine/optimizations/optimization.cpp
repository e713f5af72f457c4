#include "engine/optimizations/optimization.h"

#include "support/text.h"

namespace gnnscope {

std::string_view Optimization::whyNot(const Backend& backend) const
{
    if (backend.isFramework()) {
        return backend.implementation == Implementation::Pyg ? whyNotInPyg : whyNotInDgl;
    }
    if (backend.onGpu) {
        return whyNotInCuda;
    }
    return backend.implementation == Implementation::OwnKernels ? whyNotInEngine : whyNotInTorch;
}

std::string_view Optimization::whyNotFor(std::string_view task) const
{
    return isOneOf(task, tasks) ? "" : whyNotInOtherTasks;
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
                                 fuseAttention(),
                                 transformFirst(),
                                 reorder(),
                                 prefetch(),
                                 reuseBuffers(),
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
                                 precision(),
                                 maxK(),
                                 sampler(),
                                 fuseGather(),
                                 pipeline(),
                                 featureCache(),
                                 cachePercent(),
                                 csr(),
                                 compile(),
                                 gpu()};
    return all;
}

} // namespace gnnscope
