#include "storage/trace_events.h"

#include "support/errors.h"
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

/// Keeps the plain fields of each event as text, and nothing else of the file.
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
    bool take(const std::string& text)
    {
        if (m_depth == m_eventDepth) {
            m_fields[m_key] = text;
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
    std::map<std::pair<std::string, std::string>, std::vector<TraceSpan>> m_open;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

TraceEvents parseTrace(std::string_view json, const std::string& file)
{
    EventReader reader;
    if (!nlohmann::json::sax_parse(json, &reader)) {
        throw InputError(std::format(
            "{}: line {}: {}", file, 1 + std::ranges::count(json.substr(0, reader.faultAt), '\n'),
            reader.hasEvents && reader.faultAt >= json.size() ? "the trace is cut short"
                                                              : "this is not JSON, as a profiler's trace is"));
    }
    if (reader.events.spans.empty()) {
        throw InputError(file + (reader.hasEvents ? ": the trace has no events with a duration"
                                                  : ": this is JSON, but it has no traceEvents"));
    }
    return reader.finish();
}

} // namespace gnnscope
