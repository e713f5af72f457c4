#include "engine/kernels/cpu/subnormals.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace gnnscope {
namespace {

#ifdef __x86_64__
/// MXCSR's "flush to zero" and "denormals are zero".
constexpr std::uint64_t flushingBits = 0x8040;

std::uint64_t floatingPointMode()
{
    return _mm_getcsr();
}

void setFloatingPointMode(std::uint64_t mode)
{
    _mm_setcsr(static_cast<unsigned>(mode));
}
#else
/// The bit FZ of Arm's FPCR.
constexpr std::uint64_t flushingBits = 1 << 24;

std::uint64_t floatingPointMode()
{
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void setFloatingPointMode(std::uint64_t mode)
{
    asm volatile("msr fpcr, %0" : : "r"(mode));
}
#endif

void setModeOfTeam(int threads, std::uint64_t mode)
{
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        setFloatingPointMode(mode);
    }
    // LLVM's runtime gives the calling thread its mode back as a region ends.
    setFloatingPointMode(mode);
}

} // namespace

SubnormalsAsZero::SubnormalsAsZero() : m_modeBefore(floatingPointMode())
{
    setFloatingPointMode(m_modeBefore | flushingBits);
}

SubnormalsAsZero::~SubnormalsAsZero()
{
    setFloatingPointMode(m_modeBefore);
}

SubnormalsAsZeroInTeam::SubnormalsAsZeroInTeam(int threads) : m_threads(threads), m_modeBefore(floatingPointMode())
{
    setModeOfTeam(m_threads, m_modeBefore | flushingBits);
}

SubnormalsAsZeroInTeam::~SubnormalsAsZeroInTeam()
{
    setModeOfTeam(m_threads, m_modeBefore);
}

} // namespace gnnscope
