#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace gnnscope {

/// Something that CUPTI saw. Times are nanoseconds on its clock, and zero where it lost them.
struct GpuRecord {
    enum class Kind : std::uint8_t { Call, Kernel, Copy };

    Kind kind = Kind::Call;
    std::int64_t startNs = 0;
    std::int64_t endNs = 0;
    std::uint32_t correlation = 0; ///< the same in a call and in what that started on the device
    std::int64_t bytes = 0;        ///< of a copy
};

/// One pass.
struct GpuTrace {
    std::vector<GpuRecord> records;                  ///< in any order
    std::vector<std::pair<std::int64_t, int>> marks; ///< when the host began each operator, in order
    std::int64_t endNs = 0;                          ///< once it had waited for the device
    std::int64_t dropped = 0;
};

/// Rates and shares run from 0 to 1. One that the hardware could not give is NaN.
struct GpuCounters {
    double l1HitRate = 0;
    double l2HitRate = 0;
    double memoryBytes = 0;
    double occupancy = 0;
    double tensorUse = 0;
    double imbalance = 0;
};

/// Where it may not be used, these throw std::runtime_error with the remedy.
class GpuProfiler {
public:
    using Mark = std::function<void(int)>;
    /// Calls its argument with each operator's number as that begins, and ends by waiting for the device.
    using Pass = std::function<void(const Mark&)>;

    virtual ~GpuProfiler() = default;

    virtual GpuTrace trace(const Pass& pass) = 0;
    /// By operator. It runs the pass as often as the counters need, and that must do the same each time.
    virtual std::map<int, GpuCounters> count(const Pass& pass, int mostMarks) = 0;
};

} // namespace gnnscope
