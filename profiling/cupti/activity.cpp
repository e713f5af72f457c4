// Kernels, copies and the calls that started them, from CUPTI's activity buffers.
#include "profiling/cupti/cupti_parts.h"

#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace gnnscope {
namespace {

// CUPTI_ACTIVITY_KIND_KERNEL would make kernels wait for each other. Libraries launch through the driver.
constexpr std::array tracedKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                 CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};

// CUPTI's callbacks take no argument of ours, and come on a thread of its own.
std::mutex collectedMutex;
GpuTrace collected;

void CUPTIAPI giveBuffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* mostRecords)
{
    constexpr std::size_t bufferBytes = 8 << 20;
    *buffer = static_cast<std::uint8_t*>(std::malloc(bufferBytes));
    *bytes = *buffer != nullptr ? bufferBytes : 0;
    *mostRecords = 0;
}

void CUPTIAPI takeBuffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*bytes*/,
                         std::size_t usedBytes)
{
    const std::scoped_lock lock(collectedMutex);
    CUpti_Activity* activity = nullptr;
    while (cuptiActivityGetNextRecord(buffer, usedBytes, &activity) == CUPTI_SUCCESS) {
        if (const std::optional<GpuRecord> record = recordOf(*activity)) {
            collected.records.push_back(*record);
        }
    }
    if (std::size_t dropped = 0; cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS) {
        collected.dropped += static_cast<std::int64_t>(dropped);
    }
    std::free(buffer);
}

/// Ends the tracing, and hands over all that is in the buffers.
GpuTrace stopTracing()
{
    for (const CUpti_ActivityKind kind : tracedKinds) {
        cuptiActivityDisable(kind);
    }
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const std::scoped_lock lock(collectedMutex);
    return std::exchange(collected, {});
}

std::int64_t nowNs()
{
    std::uint64_t now = 0;
    checkCupti(cuptiGetTimestamp(&now));
    return static_cast<std::int64_t>(now);
}

template <class Activity>
GpuRecord timesOf(GpuRecord::Kind kind, const CUpti_Activity& any)
{
    const auto& activity = reinterpret_cast<const Activity&>(any);
    return {kind, static_cast<std::int64_t>(activity.start), static_cast<std::int64_t>(activity.end),
            activity.correlationId};
}

} // namespace

std::optional<GpuRecord> recordOf(const CUpti_Activity& activity)
{
    switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return timesOf<CUpti_ActivityKernel10>(GpuRecord::Kind::Kernel, activity);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return timesOf<CUpti_ActivityMemset4>(GpuRecord::Kind::Copy, activity);
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
        GpuRecord copy = timesOf<CUpti_ActivityMemcpy6>(GpuRecord::Kind::Copy, activity);
        copy.bytes = static_cast<std::int64_t>(reinterpret_cast<const CUpti_ActivityMemcpy6&>(activity).bytes);
        return copy;
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
        return timesOf<CUpti_ActivityAPI>(GpuRecord::Kind::Call, activity);
    default:
        return std::nullopt;
    }
}

GpuTrace traceActivity(const GpuProfiler::Pass& pass)
{
    std::vector<std::pair<std::int64_t, int>> marks;
    std::int64_t endNs = 0;
    try {
        checkCupti(cuptiActivityRegisterCallbacks(giveBuffer, takeBuffer));
        for (const CUpti_ActivityKind kind : tracedKinds) {
            checkCupti(cuptiActivityEnable(kind));
        }
        // The first traced launches set CUPTI up, and take long. Their records lie before the first mark.
        pass([](int) {});
        pass([&](int index) { marks.emplace_back(nowNs(), index); });
        endNs = nowNs();
    } catch (...) {
        stopTracing();
        throw;
    }
    GpuTrace trace = stopTracing();
    trace.marks = std::move(marks);
    trace.endNs = endNs;
    return trace;
}

} // namespace gnnscope
