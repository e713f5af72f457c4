#pragma once

#include "profiling/cache_simulator.h"

#include <cstdint>

namespace gnnscope {

// A loop nest is a template over its probe, and tells it what it reads and writes. So the simulator sees the accesses
// of the very code that is timed, and the timed code pays nothing for that.

struct NoProbe {
    template <class Item>
    void touch(const Item* /*first*/, std::int64_t /*count*/) const
    {
    }
};

struct CacheProbe {
    CacheSimulator* simulator;

    template <class Item>
    void touch(const Item* first, std::int64_t count) const
    {
        simulator->touch(first, count * sizeof(Item));
    }
};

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
