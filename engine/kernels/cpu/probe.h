#pragma once

#include "profiling/cache_simulator.h"

#include <cstdint>

namespace gnnscope {

// A loop nest is a template over its probe, and tells it what it reads and writes. So the simulator sees the accesses
// of the very code that is timed, and the timed code pays nothing for that.

/// Unless a kernel says otherwise: whole numbers are indices, what it may write is output, and the rest is features.
template <class Item>
inline constexpr Traffic usualTraffic =
    std::is_integral_v<Item> ? Traffic::Indices : (std::is_const_v<Item> ? Traffic::Features : Traffic::Output);

struct NoProbe {
    template <class Item>
    void touch(Item* /*first*/, std::int64_t /*count*/, Traffic /*traffic*/ = {}) const
    {
    }
    void follow(std::int64_t /*source*/, std::int64_t /*target*/) const {}
};

struct CacheProbe {
    CacheSimulator* simulator;

    template <class Item>
    void touch(Item* first, std::int64_t count, Traffic traffic = usualTraffic<Item>) const
    {
        simulator->touch(first, count * sizeof(Item), traffic);
    }
    void follow(std::int64_t source, std::int64_t target) const { simulator->follow(source, target); }
};

template <class Probe>
inline constexpr bool isSimulated = std::is_same_v<Probe, CacheProbe>;

} // namespace gnnscope

/// Defines `entry`, which Highway compiles for each instruction set, to run the loop nest `loops` with the right probe.
#define GNNSCOPE_PROBED_ENTRY(entry, loops, Job)                                                                       \
    void entry(const Job& job, const TaskRange& range)                                                                 \
    {                                                                                                                  \
        if (range.simulator != nullptr) {                                                                              \
            loops(job, range, CacheProbe{range.simulator});                                                            \
        } else {                                                                                                       \
            loops(job, range, NoProbe{});                                                                              \
        }                                                                                                              \
    }
