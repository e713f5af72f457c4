#include "app/findings/gain.h"

#include "support/quantities.h"

#include <algorithm>
#include <format>

namespace gnnscope {

Gain amdahl(double share, const Gain& ofPart)
{
    // Operators that are timed apart can add up to the whole, but something always remains.
    constexpr double leastLeft = 0.001;
    const double part = std::clamp(share, 0.0, 1.0);
    const auto whole = [&](double gain) { return 1 / std::max(leastLeft, 1 - part + (part / gain)); };
    return {whole(ofPart.likely), whole(ofPart.low), whole(ofPart.high)};
}

Gain gainOfPart(double partMs, double leftMs)
{
    if (partMs <= 0 || leftMs <= 0) {
        return partMs <= 0 ? Gain() : partRemoved;
    }
    // An estimated time is good to about this factor. A small saving may not come at all, or be twice as large.
    constexpr double error = 1.5;
    const double savedMs = std::max(0.0, partMs - leftMs);
    return {.likely = partMs / leftMs,
            .low = partMs / std::min(leftMs * error, leftMs + savedMs),
            .high = partMs / std::max(leftMs / error, leftMs - savedMs)};
}

std::string gainText(const std::optional<Gain>& gain)
{
    return gain ? std::format("{} ({} to {})", formatRatio(gain->likely), formatRatio(gain->low),
                              formatRatio(gain->high))
                : "not estimated";
}

std::string gainSentence(const std::optional<Gain>& gain)
{
    return gain ? "Estimated gain " + gainText(gain) : "Its gain is not estimated";
}

} // namespace gnnscope
