#pragma once

#include <cstdint>

namespace gnnscope {

/// As perf_event_open names it.
struct PerfEvent {
    std::uint32_t type = 0;
    std::uint64_t code = 0;

    /// Whether the processor counts it, and not the system.
    bool isOfProcessor() const;
};

enum class HardwareEvent : std::uint8_t {
    L1Reads,
    L1ReadMisses,
    LastLevelAccesses,
    LastLevelMisses,
    Instructions,
    Cycles
};

PerfEvent perfEventOf(HardwareEvent event);

/// Starts counting in one thread's user space. Returns a file that gives the count, the time enabled and the time
/// running, or -1 with errno set.
int openPerfEvent(const PerfEvent& event, int thread);

} // namespace gnnscope
