#include "profiling/roofline.h"

#include <algorithm>
#include <format>

namespace gnnscope {

RoofBound plainBound(double flops, double gigaflops, double bytes, double gigabytes)
{
    return std::ranges::max(RoofBound{"arithmetic", flops / gigaflops / 1e6},
                            RoofBound{"memory", bytes / gigabytes / 1e6}, {}, &RoofBound::milliseconds);
}

RoofBound tightestBound(const Roofs& roofs, const Readings& readings)
{
    double bytes = readings.value(metric::memoryTraffic).value_or(0);
    RoofBound tightest =
        plainBound(readings.value(metric::flops).value_or(0), roofs.gigaflops, bytes, roofs.memoryGigabytes);
    for (std::size_t level = std::min(roofs.cacheGigabytes.size(), hitRateMetrics().size()); level > 1; --level) {
        // What reached a level follows from what missed it, unless nothing did.
        const double missed = 1 - readings.value(*hitRateMetrics()[level - 1]).value_or(1);
        if (missed <= 0) {
            break;
        }
        bytes /= missed;
        const double milliseconds = bytes / roofs.cacheGigabytes[level - 1] / 1e6;
        if (milliseconds > tightest.milliseconds) {
            tightest = {std::format("L{}", level), milliseconds};
        }
    }
    return tightest;
}

} // namespace gnnscope
