#include "support/linux/perf_events.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace gnnscope {

bool PerfEvent::isOfProcessor() const
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

PerfEvent perfEventOf(HardwareEvent event)
{
    constexpr std::uint64_t readsOfL1 = PERF_COUNT_HW_CACHE_L1D | (PERF_COUNT_HW_CACHE_OP_READ << 8);
    constexpr auto events = std::to_array<PerfEvent>({
        {PERF_TYPE_HW_CACHE, readsOfL1 | (PERF_COUNT_HW_CACHE_RESULT_ACCESS << 16)},
        {PERF_TYPE_HW_CACHE, readsOfL1 | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    });
    return events.at(static_cast<std::size_t>(event));
}

int openPerfEvent(const PerfEvent& event, int thread)
{
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = event.type;
    attributes.config = event.code;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.exclude_kernel = 1;
    attributes.exclude_hv = 1;
    return static_cast<int>(syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

} // namespace gnnscope
