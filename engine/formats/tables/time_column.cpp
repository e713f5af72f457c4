#include "engine/formats/tables/time_column.h"

#include "engine/formats/text/dates.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// Of the pairs that stand `apart` rows from each other and differ, four in five rise.
bool mostlyRises(std::span<const Time> values, std::size_t apart, std::size_t leastRises)
{
    std::size_t rises = 0;
    std::size_t falls = 0;
    for (std::size_t row = apart; row < values.size(); ++row) {
        rises += values[row] > values[row - apart] ? 1 : 0;
        falls += values[row] < values[row - apart] ? 1 : 0;
    }
    return rises >= std::max(leastRises, 4 * falls);
}

bool takesManyValues(std::span<const Time> values)
{
    const std::size_t many = std::clamp<std::size_t>(values.size() / 10, 10, 50);
    std::vector<Time> seen;
    for (auto value = values.begin(); value != values.end() && seen.size() <= many; ++value) {
        if (std::ranges::find(seen, *value) == seen.end()) {
            seen.push_back(*value);
        }
    }
    return seen.size() > many;
}

} // namespace

bool looksLikeUnixTime(const Time& time)
{
    std::int64_t seconds = time.whole;
    while (seconds > std::int64_t{UINT32_MAX}) {
        seconds /= 1000;
    }
    return seconds >= 100'000'000;
}

void TimeColumn::add(std::string_view field, TextTable& table, std::vector<Time>& times)
{
    const std::optional<Time> number = parseExactly(table.plainNumber(field));
    if (number && !m_holdsDates) {
        times.push_back(*number);
        return;
    }
    DateReadings date = (number ? std::nullopt : parseDate(field)).value_or(DateReadings());
    if (m_role == Role::TimeDayFirst) {
        date.monthFirst = date.dayFirst;
    } else if (m_role == Role::TimeMonthFirst) {
        date.dayFirst = date.monthFirst;
    }
    if ((!date.dayFirst && !date.monthFirst) || (!m_holdsDates && !times.empty())) {
        const std::string_view wanted = m_holdsDates ? "a date, as those above are" : "a number, as those above are";
        throw table.error(std::format("the time {} is not {}", inQuotes(field),
                                      times.empty() ? "a number, or a date such as 2024-03-04T10:00:00Z" : wanted));
    }
    m_holdsDates = true;
    m_lacksZone = m_lacksZone || !date.hasZone;
    if (date.dayFirst != date.monthFirst) {
        std::optional<Witness>& witness =
            !date.monthFirst ? m_onlyDayFirst : (date.dayFirst ? m_ambiguous : m_onlyMonthFirst);
        if (!witness) {
            witness = {table.lines().lineNumber(), std::string(field)};
        }
        m_mayBeginWithYear = m_mayBeginWithYear && date.mayBeginWithYear;
        m_ifMonthFirst.emplace_back(times.size(), date.monthFirst.value_or(Time()));
    }
    times.push_back(date.dayFirst.value_or(Time()));
}

std::vector<std::string> TimeColumn::finish(const TextTable& table, std::vector<Time>& times) const
{
    if (m_onlyDayFirst && m_onlyMonthFirst) {
        throw table.lines().errorAt(m_onlyMonthFirst->line,
                                    std::format("{} has the month first, but {} on line {} has the day first",
                                                inQuotes(m_onlyMonthFirst->text), inQuotes(m_onlyDayFirst->text),
                                                m_onlyDayFirst->line));
    }
    const std::optional<Witness>& evidence = m_onlyMonthFirst ? m_onlyMonthFirst : m_onlyDayFirst;
    if (const std::optional<Witness>& doubt = evidence ? evidence : m_ambiguous;
        doubt && (!evidence || m_mayBeginWithYear)) {
        throw table.lines().errorAt(
            doubt->line,
            std::format("the date {} is ambiguous: nothing in the file tells the day from the month{}. Give "
                        "its column the role time-dmy or time-mdy with {}, or save dates as "
                        "2024-03-04",
                        inQuotes(doubt->text), evidence ? " and year" : "", columnsFlag(m_of)));
    }
    std::vector<std::string> assumptions;
    if (evidence) {
        assumptions.push_back(std::format("Dates have the {} first, as {} shows.", m_onlyMonthFirst ? "month" : "day",
                                          inQuotes(evidence->text)));
    }
    if (m_lacksZone) {
        assumptions.emplace_back("Times without a zone are taken for UTC.");
    }
    for (const auto& [row, time] : m_onlyMonthFirst ? std::span(m_ifMonthFirst) : std::span(m_ifMonthFirst).first(0)) {
        times[row] = time;
    }
    return assumptions;
}

std::string_view whyTimes(std::span<const Time> values)
{
    constexpr std::size_t fewestRows = 20;
    // Some files write 0 for a time that is unknown.
    if (20 * std::ranges::count_if(values, looksLikeUnixTime) >= 19 * std::ssize(values)) {
        return "its values look like Unix times";
    }
    // The second test tells a trend from a sawtooth.
    const bool ascends = values.size() >= fewestRows && mostlyRises(values, 1, 1) &&
                         mostlyRises(values, values.size() / 2, values.size() / 4);
    return ascends && takesManyValues(values) ? "it takes many values, which mostly ascend" : "";
}

} // namespace gnnscope
