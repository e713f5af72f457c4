// Atomics and a warp's votes. This file is not instrumented, so a thread never gives way within an atomic.
#include <cuda_runtime.h>

#include <algorithm>

namespace {

template <class Number>
Number add(Number* place, Number more)
{
    ++gnnscope::shim::counts.atomicAdds;
    const Number before = *place;
    *place = before + more;
    return before;
}

} // namespace

float atomicAdd(float* place, float more)
{
    return add(place, more);
}

unsigned atomicAdd(unsigned* place, unsigned more)
{
    return add(place, more);
}

unsigned long long atomicAdd(unsigned long long* place, unsigned long long more)
{
    return add(place, more);
}

unsigned atomicOr(unsigned* place, unsigned bits)
{
    const unsigned before = *place;
    *place = before | bits;
    return before;
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's
unsigned __match_any_sync(unsigned mask, unsigned own)
{
    const std::array<std::uint32_t, 32> all = gnnscope::shim::gatherWarp(mask, own);
    unsigned alike = 0;
    for (unsigned lane = 0; lane < all.size(); ++lane) {
        alike |= all[lane] == own ? 1U << lane : 0;
    }
    return alike;
}

unsigned __ballot_sync(unsigned mask, bool own)
{
    const unsigned alike = __match_any_sync(mask, own ? 1 : 0);
    return own ? alike : ~alike;
}

/// Of numbers that are not negative.
int __reduce_max_sync(unsigned mask, int own)
{
    return static_cast<int>(std::ranges::max(gnnscope::shim::gatherWarp(mask, own)));
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
