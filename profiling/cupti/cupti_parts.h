#pragma once

#include "profiling/gpu_records.h"

#include <cupti.h>
#include <cupti_profiler_host.h>

#include <memory>
#include <optional>

namespace gnnscope {

/// Throws std::runtime_error, with the remedy where there is one.
void checkCupti(CUptiResult result);

// activity.cpp

/// Nothing for a kind that we have no use for.
std::optional<GpuRecord> recordOf(const CUpti_Activity& activity);
GpuTrace traceActivity(const GpuProfiler::Pass& pass);

// range_counters.cpp

/// Our counters, as one chip collects them. Making it needs no GPU.
class CounterSetup {
public:
    /// `available` is CUPTI's image of the counters that the context may use, or null for all of the chip's.
    CounterSetup(const char* chip, const std::uint8_t* available);

    const std::vector<const char*>& names() const { return m_names; }
    const std::vector<std::uint8_t>& image() const { return m_image; }
    GpuCounters evaluate(const std::vector<std::uint8_t>& data, std::size_t range);

private:
    std::shared_ptr<CUpti_Profiler_Host_Object> m_host;
    std::vector<const char*> m_names;
    std::vector<std::uint8_t> m_image;
};

std::map<int, GpuCounters> countRanges(const GpuProfiler::Pass& pass, int mostMarks);

} // namespace gnnscope
