#include "engine/optimizations/optimization.h"

namespace gnnscope {

std::string_view Optimization::whyNot(const Backend& backend) const
{
    return backend.implementation == Implementation::OwnKernels ? "" : whyNotInTorch;
}

std::string_view Optimization::usualValue(const Backend& backend) const
{
    const bool on = backend.implementation == Implementation::OwnKernels ? backend.tuned && onWhenTuned : onInTorch;
    return on ? choices.front().value : switchedOff;
}

std::span<const Optimization> allOptimizations()
{
    using namespace optimization;
    static const std::vector all{simd(), balance(), fuse(), transformFirst(), reorder(), prefetch(), reuseBuffers()};
    return all;
}

} // namespace gnnscope
