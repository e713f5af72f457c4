#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

enum class TracePlace : std::uint8_t { Host, Kernel, Copy, Annotation };

/// Something that took time on one row of a trace.
struct TraceSpan {
    std::string name;
    std::string category; ///< in lower case
    std::string process;
    std::string thread;
    std::int64_t startNs = 0;
    std::int64_t durationNs = 0;
    std::int64_t correlation = -1;                 ///< which a kernel or a copy shares with its launch
    std::int64_t sequence = -1;                    ///< which a node of autograd shares with the operator that made it
    std::vector<std::vector<std::int64_t>> shapes; ///< of its first two inputs

    std::int64_t endNs() const { return startNs + durationNs; }
    TracePlace place() const;
    bool isOnGpu() const;
};

inline double millisecondsOf(std::int64_t nanoseconds)
{
    return static_cast<double>(nanoseconds) / 1e6;
}

struct TraceEvents {
    std::vector<TraceSpan> spans;
    std::map<std::string, std::int64_t> unused; ///< how many events of each other kind there were
    std::int64_t mendedTexts = 0;               ///< that were not valid JSON
    std::string device;                         ///< the first GPU's name
};

/// Reads the Chrome trace format, as an object with `traceEvents` or a bare array. Times keep their nanoseconds, which
/// a double would lose. Throws InputError, naming `file`, if it is not such a trace.
TraceEvents parseTrace(std::string_view json, const std::string& file);

} // namespace gnnscope
