#include "profiling/counters.h"

#include "profiling/span_recorder.h"
#include "support/linux/perf_events.h"
#include "support/linux/this_process.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <ranges>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

template <class Value>
std::optional<Value> valueIn(const fs::path& file)
{
    Value value{};
    return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

/// Two events that are counted in the same pass.
struct Quotient {
    const Metric* metric;
    HardwareEvent above;
    HardwareEvent below;
};

// A share is one minus its quotient.
constexpr auto quotients = std::to_array<Quotient>({
    {&metric::countedL1HitRate, HardwareEvent::L1ReadMisses, HardwareEvent::L1Reads},
    {&metric::countedLastHitRate, HardwareEvent::LastLevelMisses, HardwareEvent::LastLevelAccesses},
    {&metric::instructionsPerCycle, HardwareEvent::Instructions, HardwareEvent::Cycles},
});

void measure(const Quotient& quotient, const std::function<void()>& pass, Readings& readings)
{
    const auto counterOf = [](HardwareEvent event) {
        return EventCounter(perfEventOf(event).type, perfEventOf(event).code);
    };
    const EventCounter above = counterOf(quotient.above);
    const EventCounter below = counterOf(quotient.below);
    if (above.read().value && below.read().value) {
        pass();
    }
    const Reading top = above.read();
    const Reading bottom = below.read();
    if (!top.value || !bottom.value) {
        readings.setUnavailable(*quotient.metric, top.value ? bottom.reason : top.reason);
    } else if (*bottom.value == 0) {
        readings.setUnavailable(*quotient.metric, "The counter stayed at zero. Another profiler may hold it.");
    } else {
        const double ratio = *top.value / *bottom.value;
        readings.set(*quotient.metric, quotient.metric->unit == Unit::Share ? std::max(0.0, 1 - ratio) : ratio);
    }
}

} // namespace

std::vector<std::uint64_t> eventOnEveryCore(std::uint32_t type, std::uint64_t event, const fs::path& units)
{
    // The upper half of a hardware event's code names the unit.
    constexpr int unitShift = 32;
    std::vector<std::uint64_t> codes;
    for (const char* kind : {"cpu_core", "cpu_atom", "cpu_lowpower"}) {
        const std::optional<std::uint64_t> unit = valueIn<std::uint64_t>(units / kind / "type");
        if (unit && PerfEvent{type, event}.isOfProcessor()) {
            codes.push_back(event | (*unit << unitShift));
        }
    }
    return codes.empty() ? std::vector{event} : codes;
}

double countOfThread(const std::vector<CounterState>& states)
{
    // Each counter rests while the thread is on another kind of core, so only their time together can fall short.
    CounterState total;
    for (const CounterState& state : states) {
        total = {total.count + state.count, std::max(total.enabledNs, state.enabledNs),
                 total.runningNs + state.runningNs};
    }
    if (total.runningNs == 0) {
        return 0;
    }
    return static_cast<double>(total.count) *
           std::max(1.0, static_cast<double>(total.enabledNs) / static_cast<double>(total.runningNs));
}

EventCounter::EventCounter(std::uint32_t type, std::uint64_t event)
{
    const std::vector<std::uint64_t> codes = eventOnEveryCore(type, event);
    for (const int thread : threadsOfThisProcess()) {
        std::vector<int>& files = m_files.emplace_back();
        for (const std::uint64_t code : codes) {
            const int file = openPerfEvent({type, code}, thread);
            if (file >= 0) {
                files.push_back(file);
            } else if (errno != ESRCH) {
                m_error = errno;
            }
        }
    }
}

EventCounter::~EventCounter()
{
    std::ranges::for_each(m_files | std::views::join, close);
}

Reading EventCounter::read() const
{
    if (m_error == EACCES || m_error == EPERM) {
        return {.reason = "The system forbids hardware counters. Allow them with: sudo sysctl "
                          "kernel.perf_event_paranoid=2. A container also needs --cap-add PERFMON."};
    }
    if (m_error != 0 && !std::ranges::empty(m_files.front())) {
        return {.reason = "Only one kind of this processor's cores has this counter, so it would miss the work of the "
                          "others."};
    }
    if (m_error != 0) {
        return {.reason = "This machine shows no such hardware counter. Run outside the virtual machine, or turn on "
                          "its virtual performance counters."};
    }
    double total = 0;
    for (const std::vector<int>& files : m_files) {
        std::vector<CounterState> states;
        for (const int file : files) {
            if (CounterState state; ::read(file, &state, sizeof state) == sizeof state) {
                states.push_back(state);
            }
        }
        total += countOfThread(states);
    }
    return {.value = total};
}

EnergyMeter::EnergyMeter(const fs::path& powercap)
{
    std::error_code absent;
    for (const fs::directory_entry& zone : fs::directory_iterator(powercap, absent)) {
        // Other zones are parts of a package, or the same package through another interface.
        if (zone.path().filename().string().starts_with("intel-rapl:") &&
            valueIn<std::string>(zone.path() / "name").value_or("").starts_with("package")) {
            m_packages.emplace_back(zone.path(), valueIn<double>(zone.path() / "energy_uj"));
        }
    }
}

Reading EnergyMeter::read() const
{
    if (m_packages.empty()) {
        return {.reason =
                    "This machine shows no RAPL energy counter. Run outside the virtual machine, on Intel or AMD."};
    }
    double microjoules = 0;
    for (const auto& [zone, first] : m_packages) {
        const std::optional<double> now = valueIn<double>(zone / "energy_uj");
        if (!first || !now) {
            return {.reason = "Only root may read the energy counter. Allow it with: sudo chmod a+r " +
                              (zone / "energy_uj").string()};
        }
        microjoules += *now - *first + (*now < *first ? valueIn<double>(zone / "max_energy_range_uj").value_or(0) : 0);
    }
    return {.value = microjoules / 1e6};
}

void measureHardware(const std::function<void()>& pass, Readings& readings)
{
    for (const Quotient& quotient : quotients) {
        measure(quotient, pass, readings);
    }
    // The counter moves only about once a millisecond, and the power takes longer to settle.
    constexpr double shortestMs = 1000;
    const EnergyMeter meter;
    if (const Reading first = meter.read(); !first.value) {
        readings.setUnavailable(metric::energy, first.reason);
        return;
    }
    int passes = 0;
    for (const Stopwatch elapsed; elapsed.milliseconds() < shortestMs; ++passes) {
        pass();
    }
    if (const double joules = meter.read().value.value_or(0); joules > 0) {
        readings.set(metric::energy, joules / passes);
    } else {
        readings.setUnavailable(metric::energy, "The energy counter did not move. Run outside the virtual machine.");
    }
}

void markHardwareUnavailable(const std::string& reason, Readings& readings)
{
    for (const Quotient& quotient : quotients) {
        readings.setUnavailable(*quotient.metric, reason);
    }
    readings.setUnavailable(metric::energy, reason);
}

} // namespace gnnscope
