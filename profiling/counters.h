#pragma once

#include "profiling/metric.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace gnnscope {

/// A hybrid processor has a counting unit for each kind of core, and an event counts on only the one that it names.
/// These are the event's codes for all of them, or else the one code.
std::vector<std::uint64_t> eventOnEveryCore(std::uint32_t type, std::uint64_t event,
                                            const std::filesystem::path& units = "/sys/bus/event_source/devices");

/// What the system tells of one counter.
struct CounterState {
    std::uint64_t count = 0;
    std::uint64_t enabledNs = 0;
    std::uint64_t runningNs = 0;
};

/// One thread's count, from its counter on each kind of core. Where events took turns on a counter, it is scaled up.
double countOfThread(const std::vector<CounterState>& states);

/// One event of perf_event_open, counted in user space on every thread that this process has now.
class EventCounter {
public:
    EventCounter(std::uint32_t type, std::uint64_t event);
    ~EventCounter();
    EventCounter(const EventCounter&) = delete;
    EventCounter& operator=(const EventCounter&) = delete;

    /// Since it was made, or the reason and the remedy.
    Reading read() const;

private:
    std::vector<std::vector<int>> m_files; ///< by thread and kind of core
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
