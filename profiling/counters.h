#pragma once

#include "profiling/metric.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace gnnscope {

/// One event of perf_event_open, counted in user space on every thread that this process has now.
class EventCounter {
public:
    EventCounter(std::uint32_t type, std::uint64_t event);
    ~EventCounter();
    EventCounter(const EventCounter&) = delete;
    EventCounter& operator=(const EventCounter&) = delete;

    /// Since it was made, or the reason and the remedy. Where events took turns on a counter, it is scaled up.
    Reading read() const;

private:
    std::vector<int> m_files;
    int m_error = 0;
};

/// The energy of the processor packages, from RAPL. It includes whatever else the machine does.
class EnergyMeter {
public:
    explicit EnergyMeter(const std::filesystem::path& powercap = "/sys/class/powercap");

    /// Joules since it was made, or the reason and the remedy.
    Reading read() const;

private:
    std::vector<std::pair<std::filesystem::path, std::optional<double>>> m_packages; ///< with their first counts
};

/// Sets the counters' metrics and the energy. Runs `pass` only if there is something to read.
void measureHardware(const std::function<void()>& pass, Readings& readings);
void markHardwareUnavailable(const std::string& reason, Readings& readings);

} // namespace gnnscope
