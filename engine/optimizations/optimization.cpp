#include "engine/optimizations/optimization.h"

namespace gnnscope {

std::string_view Optimization::whyNot(const Backend& backend) const
{
    if (backend.isFramework()) {
        return backend.implementation == Implementation::Pyg ? whyNotInPyg : whyNotInDgl;
    }
    return backend.implementation == Implementation::OwnKernels ? whyNotInEngine : whyNotInTorch;
}

std::string_view Optimization::usualValue(const Backend& backend) const
{
    const bool on = backend.implementation == Implementation::OwnKernels ? backend.tuned && onWhenTuned : onInTorch;
    return on && whyNot(backend).empty() ? choices.front().value : switchedOff;
}

std::span<const Optimization> allOptimizations()
{
    using namespace optimization;
    static const std::vector all{simd(),    balance(),  fuse(),         fuseAttention(), transformFirst(),
                                 reorder(), prefetch(), reuseBuffers(), csr(),           compile(),
                                 gpu()};
    return all;
}

} // namespace gnnscope
