// Helpers that every kernel shares. Highway includes this once for each instruction set, hence the toggled guard.
#if defined(GNNSCOPE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_VECTORS_INL_H
#undef GNNSCOPE_VECTORS_INL_H
#else
#define GNNSCOPE_VECTORS_INL_H
#endif

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/cpu/probe.h"

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats floats;
inline constexpr std::int64_t lanes = hn::MaxLanes(floats);

/// Reads `count` numbers, or a whole vector if there are that many. The other lanes are zero.
HWY_INLINE Vector loadUpTo(const float* from, std::int64_t count)
{
    return count >= lanes ? hn::LoadU(floats, from) : hn::LoadN(floats, from, count);
}

HWY_INLINE void storeUpTo(Vector value, float* to, std::int64_t count)
{
    if (count >= lanes) {
        hn::StoreU(value, floats, to);
    } else {
        hn::StoreN(value, floats, to, count);
    }
}

/// `streams` needs whole, aligned vectors, and hwy::FlushStream() at the end of the task.
HWY_INLINE void storeOrStream(Vector value, float* to, std::int64_t count, bool streams)
{
    if (streams && lanes > 1) {
        hn::Stream(value, floats, to);
    } else {
        storeUpTo(value, to, count);
    }
}

/// For the `count` numbers at `column` of the row that starts `rowStart` numbers into the result.
HWY_INLINE Vector applyEpilogue(const Epilogue& epilogue, Vector value, std::int64_t rowStart, std::int64_t column,
                                std::int64_t count)
{
    if (epilogue.bias != nullptr) {
        value = hn::Add(value, loadUpTo(epilogue.bias + column, count));
    }
    if (epilogue.addend != nullptr) {
        value = hn::Add(value, loadUpTo(epilogue.addend + rowStart + column, count));
    }
    return epilogue.relu ? hn::ZeroIfNegative(value) : value;
}

/// The same for some vectors of one row, which it then stores. Each lies at `columnOf(index)`, and the last holds
/// `lastCount` numbers. A choice is made once for all of them: made for each, it would be most of a kernel's code.
template <std::size_t vectors, class ColumnOf>
HWY_INLINE void storeThroughEpilogue(std::array<Vector, vectors> values, const Epilogue& epilogue, float* result,
                                     std::int64_t rowStart, ColumnOf columnOf, std::int64_t lastCount, bool streams)
{
    const auto countOf = [lastCount](std::size_t index) { return index + 1 < vectors ? lanes : lastCount; };
    if (epilogue.bias != nullptr) {
        HWY_UNROLL(8)
        for (std::size_t index = 0; index < vectors; ++index) {
            values[index] = hn::Add(values[index], loadUpTo(epilogue.bias + columnOf(index), countOf(index)));
        }
    }
    if (epilogue.addend != nullptr) {
        HWY_UNROLL(8)
        for (std::size_t index = 0; index < vectors; ++index) {
            values[index] =
                hn::Add(values[index], loadUpTo(epilogue.addend + rowStart + columnOf(index), countOf(index)));
        }
    }
    if (epilogue.relu) {
        HWY_UNROLL(8)
        for (std::size_t index = 0; index < vectors; ++index) {
            values[index] = hn::ZeroIfNegative(values[index]);
        }
    }
    if (streams && lanes > 1) {
        HWY_UNROLL(8)
        for (std::size_t index = 0; index < vectors; ++index) {
            hn::Stream(values[index], floats, result + rowStart + columnOf(index));
        }
        return;
    }
    HWY_UNROLL(8)
    for (std::size_t index = 0; index < vectors; ++index) {
        storeUpTo(values[index], result + rowStart + columnOf(index), countOf(index));
    }
}

/// Reports the write of `count` numbers and the read of their addend. The bias is left out: its few lines never leave
/// L1, and whether a sample of the sets happened to hold them would sway the hit rate.
template <class Probe>
HWY_INLINE void touchResult(Probe probe, const Epilogue& epilogue, const float* result, std::int64_t rowStart,
                            std::int64_t column, std::int64_t count)
{
    if (epilogue.addend != nullptr) {
        probe.touch(epilogue.addend + rowStart + column, count, Traffic::Output);
    }
    probe.touch(result + rowStart + column, count, Traffic::Output);
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
