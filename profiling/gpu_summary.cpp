#include "profiling/gpu_summary.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gnnscope {
namespace {

constexpr std::array<std::pair<const Metric*, double GpuCounters::*>, 6> counterMetrics{
    {{&metric::gpuL1HitRate, &GpuCounters::l1HitRate},
     {&metric::gpuL2HitRate, &GpuCounters::l2HitRate},
     {&metric::gpuMemoryTraffic, &GpuCounters::memoryBytes},
     {&metric::gpuOccupancy, &GpuCounters::occupancy},
     {&metric::gpuTensorUse, &GpuCounters::tensorUse},
     {&metric::gpuImbalance, &GpuCounters::imbalance}}};

void add(Readings& readings, const Metric& metric, double amount)
{
    readings.set(metric, readings.value(metric).value_or(0) + amount);
}

class TraceSummary {
public:
    TraceSummary(const GpuTrace& trace, Run& run) : m_trace(trace), m_run(run), m_beginNs(trace.marks.front().first)
    {
        for (const Metric* sum : {&metric::kernelTime, &metric::busyTime, &metric::kernelCount, &metric::copyTime,
                                  &metric::copiedBytes, &metric::longestGap}) {
            run.metrics.set(*sum, 0);
            std::ranges::for_each(run.operators,
                                  [&](OperatorRecord& op) { op.metrics.byKey.erase(std::string(sum->key)); });
        }
        run.metrics.set(metric::droppedRecords, static_cast<double>(trace.dropped));
        run.rowNames = {"launches", "GPU kernels", "GPU copies"};
        run.spans.clear();
        for (std::size_t index = 0; index < trace.marks.size(); ++index) {
            const auto [startNs, op] = trace.marks[index];
            const std::int64_t endNs = index + 1 < trace.marks.size() ? trace.marks[index + 1].first : trace.endNs;
            run.spans.push_back({op, Span::operatorRow, startNs - m_beginNs, endNs - startNs});
        }
    }

    void addRecords()
    {
        std::vector<GpuRecord> records = m_trace.records;
        std::ranges::sort(records, {}, &GpuRecord::startNs);
        // Where the runtime's call and the driver's are both recorded, the first holds the second.
        std::map<std::uint32_t, GpuRecord> calls;
        for (const GpuRecord& record : records) {
            if (record.kind == GpuRecord::Kind::Call) {
                calls.try_emplace(record.correlation, record);
            }
        }
        for (const GpuRecord& record : records) {
            const auto call = calls.find(record.correlation);
            const bool called = call != calls.end();
            if (record.kind == GpuRecord::Kind::Call || (called ? call->second : record).startNs < m_beginNs) {
                continue;
            }
            if (!called || record.startNs == 0 || record.endNs < record.startNs) {
                add(m_run.metrics, metric::droppedRecords, 1);
            } else {
                addWork(call->second, record);
            }
        }
        m_run.metrics.set(metric::idleTime, static_cast<double>(m_trace.endNs - m_beginNs - m_workedNs) / 1e6);
        noteGap(m_trace.endNs);
    }

private:
    void addWork(const GpuRecord& call, const GpuRecord& work)
    {
        const int op =
            std::prev(std::ranges::upper_bound(m_trace.marks, call.startNs, {}, &std::pair<std::int64_t, int>::first))
                ->second;
        for (const GpuRecord* each : {&call, &work}) {
            m_run.spans.push_back(
                {op, static_cast<int>(each->kind), each->startNs - m_beginNs, each->endNs - each->startNs});
        }
        const bool isKernel = work.kind == GpuRecord::Kind::Kernel;
        for (Readings* readings : {&m_run.metrics, &m_run.operators.at(op).metrics}) {
            add(*readings, isKernel ? metric::kernelTime : metric::copyTime,
                static_cast<double>(work.endNs - work.startNs) / 1e6);
            add(*readings, isKernel ? metric::kernelCount : metric::copiedBytes,
                isKernel ? 1 : static_cast<double>(work.bytes));
        }
        if (isKernel) {
            add(m_run.metrics, metric::busyTime, static_cast<double>(extend(m_busyUntil, work)) / 1e6);
        }
        noteGap(work.startNs);
        m_workedNs += extend(m_workedUntil, work);
    }

    /// How much of the record lies past `until`, which then moves to its end.
    static std::int64_t extend(std::int64_t& until, const GpuRecord& record)
    {
        const std::int64_t from = std::max(record.startNs, until);
        until = std::max(record.endNs, until);
        return until - from;
    }

    void noteGap(std::int64_t endNs)
    {
        m_run.metrics.set(metric::longestGap, std::max(m_run.metrics.value(metric::longestGap).value_or(0),
                                                       static_cast<double>(endNs - m_workedUntil) / 1e6));
    }

    const GpuTrace& m_trace;
    Run& m_run;
    std::int64_t m_beginNs;
    std::int64_t m_busyUntil = m_beginNs;   ///< with kernels
    std::int64_t m_workedUntil = m_beginNs; ///< with kernels or copies
    std::int64_t m_workedNs = 0;
};

} // namespace

void summariseGpuTrace(const GpuTrace& trace, Run& run)
{
    if (trace.marks.empty() || std::ranges::count(trace.records, GpuRecord::Kind::Kernel, &GpuRecord::kind) == 0) {
        markGpuTraceUnavailable("CUPTI recorded no kernel.", run.metrics);
        return;
    }
    TraceSummary(trace, run).addRecords();
    keepFirstSpans(run.spans);
}

void markGpuTraceUnavailable(const std::string& reason, Readings& readings)
{
    for (const Metric* shown : {&metric::kernelTime, &metric::busyTime, &metric::idleTime, &metric::copyTime}) {
        readings.setUnavailable(*shown, reason);
    }
}

void noteGpuCounters(const GpuCounters& counters, Readings& readings)
{
    for (const auto& [shown, member] : counterMetrics) {
        std::isfinite(counters.*member) ? readings.set(*shown, counters.*member)
                                        : readings.setUnavailable(*shown, "The GPU counted nothing for it.");
    }
}

void markGpuCountersUnavailable(const std::string& reason, Readings& readings)
{
    for (const Metric* shown : std::views::keys(counterMetrics)) {
        readings.setUnavailable(*shown, reason);
    }
}

} // namespace gnnscope
