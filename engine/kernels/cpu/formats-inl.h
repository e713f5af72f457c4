// Rows that may be in bfloat16. Highway includes this once for each instruction set.
#if defined(GNNSCOPE_FORMATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNSCOPE_FORMATS_INL_H
#undef GNNSCOPE_FORMATS_INL_H
#else
#define GNNSCOPE_FORMATS_INL_H
#endif

#include "engine/kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {

inline constexpr hn::Rebind<hwy::bfloat16_t, Floats> halves;

HWY_INLINE Vector loadUpTo(const hwy::bfloat16_t* from, std::int64_t count)
{
    return hn::PromoteTo(floats, count >= lanes ? hn::LoadU(halves, from) : hn::LoadN(halves, from, count));
}

/// Rounds to the nearest.
HWY_INLINE void storeUpTo(Vector value, hwy::bfloat16_t* to, std::int64_t count)
{
    count >= lanes ? hn::StoreU(hn::DemoteTo(halves, value), halves, to)
                   : hn::StoreN(hn::DemoteTo(halves, value), halves, to, count);
}

/// As loadUpTo(), from the number at `place` on.
HWY_INLINE Vector loadAs(NumberFormat format, const float* numbers, std::int64_t place, std::int64_t count)
{
    return format == NumberFormat::Bfloat16 ? loadUpTo(reinterpret_cast<const hwy::bfloat16_t*>(numbers) + place, count)
                                            : loadUpTo(numbers + place, count);
}

HWY_INLINE void storeAs(NumberFormat format, Vector value, float* numbers, std::int64_t place, std::int64_t count,
                        bool streams = false)
{
    if (format == NumberFormat::Float32) {
        storeOrStream(value, numbers + place, count, streams);
        return;
    }
    hwy::bfloat16_t* to = reinterpret_cast<hwy::bfloat16_t*>(numbers) + place;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    if (streams) {
        const hn::RebindToUnsigned<decltype(halves)> bits;
        hn::Stream(hn::BitCast(bits, hn::DemoteTo(halves, value)), bits, reinterpret_cast<std::uint16_t*>(to));
        return;
    }
#endif
    storeUpTo(value, to, count);
}

/// Whether a result needs storeInFormat().
HWY_INLINE bool mixesFormats(const Epilogue& epilogue, const Matrix& output)
{
    return output.inBfloat16() || epilogue.addendFormat == NumberFormat::Bfloat16;
}

/// Takes `count` numbers through the epilogue into a row of the output, from `column` on. Any of the three matrices may
/// be in bfloat16.
template <class Probe>
HWY_INLINE void storeInFormat(const float* numbers, NumberFormat format, const Epilogue epilogue, const Matrix output,
                              std::int64_t row, std::int64_t column, std::int64_t count, bool streams, Probe probe)
{
    const std::int64_t start = (row * output.columns) + column;
    for (std::int64_t done = 0; done < count; done += lanes) {
        const std::int64_t left = count - done;
        Vector value = loadAs(format, numbers, done, left);
        if (epilogue.bias != nullptr) {
            value = hn::Add(value, loadUpTo(epilogue.bias + column + done, left));
        }
        if (epilogue.addend != nullptr) {
            value = hn::Add(value, loadAs(epilogue.addendFormat, epilogue.addend, start + done, left));
        }
        storeAs(output.format, epilogue.relu ? hn::ZeroIfNegative(value) : value, output.data, start + done, left,
                streams);
    }
    if (epilogue.addend != nullptr) {
        probe.touch(epilogue.addend + roomOf(start, epilogue.addendFormat), roomOf(count, epilogue.addendFormat),
                    Traffic::Output);
    }
    probe.touch(output.data + roomOf(start, output.format), roomOf(count, output.format));
}

} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
