#include "profiling/records_json.h"
#include "storage/traces.h"
#include "support/json.h"

#include <nlohmann/json.hpp>

#include <format>
#include <set>

namespace gnnscope {
namespace {

std::string_view categoryOf(const Run& run, const Span& span)
{
    const OperatorRecord& op = run.operators[span.operatorIndex];
    if (op.metrics.value(metric::kernelTime)) {
        return "kernel";
    }
    // A thread's tasks repeat the time of their operator.
    return (run.imported ? op.name.ends_with(" (annotation)") : span.row != Span::operatorRow) ? "user_annotation"
                                                                                               : "cpu_op";
}

} // namespace

std::string exportTrace(const Run& run)
{
    using nlohmann::json;
    const auto named = [](const char* what, int thread, const std::string& name) {
        return json{{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", thread}, {"args", {{"name", name}}}};
    };
    json events{named("process_name", 0, run.variant)};
    std::set<int> rows;
    for (const Span& span : run.spans) {
        const int thread = span.row + 2;
        if (rows.insert(span.row).second) {
            const std::string own =
                span.row == Span::operatorRow ? "operators" : std::format("thread {}", span.row + 1);
            events.push_back(
                named("thread_name", thread,
                      span.row >= 0 && span.row < std::ssize(run.rowNames) ? run.rowNames[span.row] : own));
        }
        events.push_back({{"ph", "X"},
                          {"name", run.operators[span.operatorIndex].name},
                          {"cat", categoryOf(run, span)},
                          {"pid", 1},
                          {"tid", thread},
                          {"ts", static_cast<double>(span.startNs) / 1e3},
                          {"dur", static_cast<double>(span.durationNs) / 1e3}});
    }
    return jsonText({{"traceEvents", events}, {"displayTimeUnit", "ms"}}) + '\n';
}

} // namespace gnnscope
