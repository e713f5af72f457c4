#pragma once

#include "engine/ir/step.h"
#include "engine/optimizations/tuning.h"

#include <span>

// How one row of a halo travels.

namespace gnnscope {

/// Whether the step exchanges a halo in each pass. That of the features is fetched only once.
inline bool exchangesHalo(const Step& step)
{
    return step.overlapsHalo || (step.fetchesHalo() && step.input > 0);
}

inline bool isOnlySummed(const Step& step)
{
    return step.overlapsHalo || step.lookUp == LookUp::SummedHalo;
}

/// Rows that a sum rounds to bfloat16 anyway travel as that.
HaloFormat haloFormatOf(const Step& step, const Tuning& tuning);

std::int64_t bytesOfHaloRow(HaloFormat format, std::int64_t width);

void packHaloRow(HaloFormat format, std::span<const float> row, std::byte* packed);
/// Adds the packed row times `scale`.
void addHaloRow(HaloFormat format, const std::byte* packed, float scale, std::span<float> row);

} // namespace gnnscope
