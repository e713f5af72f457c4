#include "storage/trace_events.h"

#include "profiling/records_json.h"
#include "support/errors.h"
#include "support/json.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// From microseconds as the file spells them.
std::optional<std::int64_t> nanosecondsIn(std::string_view text)
{
    constexpr double latest = 4e15;
    const std::optional<double> rounded = parseNumber<double>(text);
    if (!rounded || !(std::abs(*rounded) < latest)) {
        return std::nullopt;
    }
    const std::size_t point = std::min(text.find('.'), text.size());
    const std::optional<std::int64_t> whole = parseNumber<std::int64_t>(text.substr(0, point));
    if (!whole || text.find_first_of("eE-") != std::string_view::npos) {
        return std::llround(*rounded * 1e3);
    }
    return (*whole * 1000) + std::llround(1e3 * parseNumber<double>("0" + std::string(text.substr(point))).value_or(0));
}

/// Keeps the plain fields of each event as text, a few of its arguments, and nothing else of the file.
// NOLINTBEGIN(readability-identifier-naming): the library's names
class EventReader final : public nlohmann::json_sax<nlohmann::json> {
public:
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool number_integer(number_integer_t value) override { return take(std::to_string(value)); }
    bool number_unsigned(number_unsigned_t value) override { return take(std::to_string(value)); }
    bool number_float(number_float_t /*value*/, const string_t& text) override { return take(text); }
    bool string(string_t& text) override { return take(text); }

    bool key(string_t& name) override
    {
        m_key = name;
        m_section = m_depth == 1 ? name : m_section;
        return true;
    }

    bool start_array(std::size_t /*size*/) override
    {
        if (m_depth == 0 || (m_depth == 1 && m_section == "traceEvents")) {
            m_eventDepth = m_depth + 2;
            hasEvents = true;
        }
        ++m_depth;
        if (isInShape()) {
            m_shapes.emplace_back();
        }
        return true;
    }

    bool end_array() override
    {
        m_eventDepth = m_depth-- == m_eventDepth - 1 ? -1 : m_eventDepth;
        return true;
    }

    bool start_object(std::size_t /*size*/) override
    {
        ++m_depth;
        return true;
    }

    bool end_object() override
    {
        if (m_depth-- == m_eventDepth) {
            finishEvent();
            m_fields.clear();
            m_shapes.clear();
        }
        return true;
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override
    {
        faultAt = position;
        return false;
    }

    TraceEvents finish()
    {
        for (const auto& [row, open] : m_open) {
            events.unused["damaged"] += std::ssize(open);
        }
        std::erase_if(events.unused, [](const auto& entry) { return entry.second == 0; });
        return std::move(events);
    }

    TraceEvents events;
    bool hasEvents = false;
    std::size_t faultAt = 0;

private:
    bool isInShape() const { return m_eventDepth > 0 && m_depth == m_eventDepth + 3 && m_key == "Input Dims"; }

    bool take(const std::string& text)
    {
        const bool isArgument = m_eventDepth > 0 && m_depth == m_eventDepth + 1;
        if (m_depth == m_eventDepth || (isArgument && (m_key == "correlation" || m_key == "Sequence number"))) {
            m_fields[m_key] = text;
        } else if (isInShape() && !m_shapes.empty()) {
            m_shapes.back().push_back(parseNumber<std::int64_t>(text).value_or(0));
        } else if (m_section == "deviceProperties" && m_key == "name" && events.device.empty()) {
            events.device = text;
        }
        return true;
    }

    void finishEvent()
    {
        const std::string phase = m_fields["ph"];
        const std::optional<std::int64_t> start = nanosecondsIn(m_fields["ts"]);
        TraceSpan span{m_fields["name"], lowercase(m_fields["cat"]), m_fields["pid"],
                       m_fields["tid"],  start.value_or(0),          nanosecondsIn(m_fields["dur"]).value_or(-1)};
        span.correlation = parseNumber<std::int64_t>(m_fields["correlation"]).value_or(-1);
        span.sequence = parseNumber<std::int64_t>(m_fields["Sequence number"]).value_or(-1);
        span.shapes.assign(m_shapes.begin(), m_shapes.begin() + std::min<std::ptrdiff_t>(2, std::ssize(m_shapes)));
        std::vector<TraceSpan>& open = m_open[{span.process, span.thread}];
        if (phase == "B" && start) {
            open.push_back(std::move(span));
        } else if (phase == "E" && start && !open.empty() && *start >= open.back().startNs) {
            open.back().durationNs = *start - open.back().startNs;
            events.spans.push_back(std::move(open.back()));
            open.pop_back();
        } else if (phase == "X" && start && span.durationNs >= 0) {
            events.spans.push_back(std::move(span));
        } else if (phase != "M") {
            static const std::map<std::string, std::string> kinds{
                {"s", "flow"},    {"t", "flow"},    {"f", "flow"},    {"i", "instant"}, {"I", "instant"},
                {"C", "counter"}, {"X", "damaged"}, {"B", "damaged"}, {"E", "damaged"}, {"", "damaged"}};
            ++events.unused[kinds.contains(phase) ? kinds.at(phase) : "other"];
        }
    }

    int m_depth = 0;
    int m_eventDepth = -1;
    std::string m_section; ///< the latest key of the outermost object
    std::string m_key;
    std::map<std::string, std::string> m_fields;
    std::vector<std::vector<std::int64_t>> m_shapes;
    std::map<std::pair<std::string, std::string>, std::vector<TraceSpan>> m_open;
};
// NOLINTEND(readability-identifier-naming)

/// Just past the quote that closes the text which opens at `start`, or npos. It is the first quote that the end of a
/// key or a value follows, so that a quote within a name, or a backslash at its end, does not mislead.
std::size_t endOfText(std::string_view json, std::size_t start)
{
    const auto nextMark = [&](std::size_t after) {
        const std::size_t place = json.find_first_not_of(" \t\r\n", after + 1);
        return std::pair(place, place < json.size() ? json[place] : '}');
    };
    for (std::size_t quote = json.find('"', start + 1); quote < json.size(); quote = json.find('"', quote + 1)) {
        const auto [place, mark] = nextMark(quote);
        const bool closesPlainly = json[quote - 1] != '\\' && std::string_view(":,}]").find(mark) != std::string::npos;
        if (closesPlainly || (mark == ',' && nextMark(place).second == '"')) {
            return quote + 1;
        }
    }
    return std::string_view::npos;
}

/// The profiler has written names unescaped: paths from Windows, quotes, and bytes that are no text. Each such name is
/// taken letter for letter.
std::string withMendedTexts(std::string_view json, std::int64_t& mended)
{
    std::string result;
    std::size_t done = 0;
    for (std::size_t start = json.find('"'); start < json.size(); start = json.find('"', done)) {
        const std::size_t end = endOfText(json, start);
        if (end == std::string_view::npos) {
            break;
        }
        result += json.substr(done, start - done);
        if (const std::string_view text = json.substr(start, end - start); nlohmann::json::accept(text)) {
            result += text;
        } else {
            result += jsonText(text.substr(1, text.size() - 2));
            ++mended;
        }
        done = end;
    }
    return result.append(json.substr(done));
}

/// The profiler now and then gives an event the time 0, or another that is days from the rest.
void dropStrays(TraceEvents& events)
{
    constexpr double secondNs = 1e9;
    constexpr double dayNs = 86'400 * secondNs;
    std::vector<std::int64_t> starts;
    std::ranges::transform(events.spans, std::back_inserter(starts), &TraceSpan::startNs);
    std::ranges::sort(starts);
    const auto middle = static_cast<double>(starts[starts.size() / 2]);
    // A trace may really start at 0, and then its next event follows soon.
    const auto firstLater = std::ranges::upper_bound(starts, 0);
    const bool zeroIsStray = firstLater != starts.end() &&
                             static_cast<double>(*firstLater) >
                                 std::max(10 * secondNs, 100 * static_cast<double>(starts.back() - *firstLater));
    const std::size_t strays = std::erase_if(events.spans, [&](const TraceSpan& span) {
        if (zeroIsStray && middle <= 0) {
            return span.startNs <= 0;
        }
        return (zeroIsStray && span.startNs <= 0) || std::abs(static_cast<double>(span.startNs) - middle) > dayNs;
    });
    if (strays > 0) {
        events.unused["wrongly timed"] += static_cast<std::int64_t>(strays);
    }
}

} // namespace

TracePlace TraceSpan::place() const
{
    if (category == "kernel") {
        return TracePlace::Kernel;
    }
    if (category == "gpu_memcpy" || category == "gpu_memset" || category == "memcpy" || category == "memset") {
        return TracePlace::Copy;
    }
    // Annotations and waits sit on the GPU's rows too, and are no work of it.
    const bool annotates = category == "user_annotation" || category == "gpu_user_annotation" ||
                           category == "cuda_sync" || category == "python_function" || name.starts_with("ProfilerStep");
    return annotates ? TracePlace::Annotation : TracePlace::Host;
}

bool TraceSpan::isOnGpu() const
{
    const TracePlace where = place();
    return where == TracePlace::Kernel || where == TracePlace::Copy || category == "gpu_user_annotation" ||
           category == "cuda_sync";
}

TraceEvents parseTrace(std::string_view json, const std::string& file)
{
    EventReader reader;
    if (!nlohmann::json::sax_parse(json, &reader)) {
        const std::size_t faultAt = reader.faultAt;
        const bool isTrace = reader.hasEvents;
        reader = {};
        if (!isTrace || faultAt >= json.size() ||
            !nlohmann::json::sax_parse(withMendedTexts(json, reader.events.mendedTexts), &reader)) {
            throw InputError(std::format("{}: line {}: {}", file, 1 + std::ranges::count(json.substr(0, faultAt), '\n'),
                                         isTrace && faultAt >= json.size()
                                             ? "the trace is cut short"
                                             : "this is not JSON, as a profiler's trace is"));
        }
    }
    if (reader.events.spans.empty()) {
        throw InputError(file + (reader.hasEvents ? ": the trace has no events with a duration"
                                                  : ": this is JSON, but it has no traceEvents"));
    }
    dropStrays(reader.events);
    return reader.finish();
}

} // namespace gnnscope
