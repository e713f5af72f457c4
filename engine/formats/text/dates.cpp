// By hand, because no library gives the same results: strptime reads 14-03-24 as the year 14 and has no fractions of a
// second, and std::chrono::parse needs GCC 14, which the servers that scripts/build-offline is for often lack.
#include "engine/formats/text/dates.h"

#include "engine/formats/text/numbers.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace gnnscope {
namespace {

/// Takes pieces off the front of a text in lower case.
class Scanner {
public:
    explicit Scanner(std::string_view text) : m_rest(text) {}

    std::string_view rest() const { return m_rest; }

    std::string_view take(std::string_view letters, std::size_t most = std::string_view::npos)
    {
        const std::string_view taken = m_rest.substr(0, std::min(most, m_rest.find_first_not_of(letters)));
        m_rest.remove_prefix(taken.size());
        return taken;
    }

    std::string_view digits(std::size_t most = std::string_view::npos) { return take("0123456789", most); }
    std::string_view word() { return take("abcdefghijklmnopqrstuvwxyz"); }

    bool accept(std::string_view text)
    {
        const bool found = m_rest.starts_with(text);
        m_rest.remove_prefix(found ? text.size() : 0);
        return found;
    }

private:
    std::string_view m_rest;
};

int numberOf(std::string_view digits)
{
    return digits.size() <= 4 ? parseNumber<int>(digits).value_or(-1) : -1;
}

/// From 1; 0 for another word.
int monthNamed(std::string_view word)
{
    constexpr auto names =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                         "september", "october", "november", "december"});
    const auto* found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
    return word.size() >= 3 && found != names.end() ? static_cast<int>(found - names.begin()) + 1 : 0;
}

struct DayParts {
    std::vector<std::string_view> numbers;
    int namedMonth = 0;
    bool dotted = false;
};

std::optional<DayParts> scanDay(Scanner& scanner)
{
    DayParts parts;
    while (parts.numbers.size() + (parts.namedMonth > 0 ? 1 : 0) < 3) {
        parts.dotted = scanner.take(" ,-/.").starts_with('.');
        const std::string_view digits = scanner.digits();
        const std::string_view word = digits.empty() ? scanner.word() : "";
        if (digits.size() == 8 && parts.numbers.empty()) {
            return DayParts{{digits.substr(0, 4), digits.substr(4, 2), digits.substr(6)}};
        }
        if (!digits.empty()) {
            parts.numbers.push_back(digits);
        } else if (parts.namedMonth == 0 && monthNamed(word) > 0) {
            parts.namedMonth = monthNamed(word);
        } else if (word.empty() || !isOneOf(word.substr(0, 3), "mon tue wed thu fri sat sun st nd rd th")) {
            return std::nullopt;
        }
    }
    return parts;
}

/// Seconds since midnight.
std::optional<Time> scanClock(Scanner& scanner)
{
    scanner.take(" ,t_");
    const std::string_view hours = scanner.digits(2);
    if (hours.empty()) {
        return Time{};
    }
    std::array<int, 2> smaller{};
    for (int& value : smaller) {
        scanner.accept(":");
        value = std::max(0, numberOf(scanner.digits(2)));
    }
    const bool hasFraction = scanner.accept(".") || scanner.accept(",");
    const double fraction = hasFraction ? parseNumber<double>("0." + std::string(scanner.digits())).value_or(0) : 0;
    scanner.take(" ");
    int hour = numberOf(hours);
    if (const bool afternoon = scanner.accept("pm"); afternoon || scanner.accept("am")) {
        hour = hour <= 12 ? (hour % 12) + (afternoon ? 12 : 0) : 99;
    }
    const bool valid = hour <= 24 && smaller[0] < 60 && smaller[1] <= 60;
    return valid ? std::optional(Time{(((hour * 60) + smaller[0]) * 60) + smaller[1], fraction}) : std::nullopt;
}

/// Seconds ahead of UTC.
std::optional<int> scanZone(Scanner& scanner)
{
    scanner.take(" ");
    const bool named = scanner.accept("z") || scanner.accept("utc") || scanner.accept("gmt");
    const std::string_view sign = scanner.take("+-", 1);
    if (sign.empty()) {
        return named ? std::optional(0) : std::nullopt;
    }
    const int hours = std::max(0, numberOf(scanner.digits(2)));
    scanner.accept(":");
    return ((hours * 60) + std::max(0, numberOf(scanner.digits(2)))) * (sign == "-" ? -60 : 60);
}

std::optional<Time> timeOn(std::string_view yearDigits, int month, int day, Time clock)
{
    namespace chrono = std::chrono;
    // POSIX's rule for two digits.
    int year = numberOf(yearDigits);
    year += yearDigits.size() == 2 ? (year < 69 ? 2000 : 1900) : 0;
    const chrono::year_month_day date(chrono::year(year), chrono::month(std::clamp(month, 0, 13)),
                                      chrono::day(std::clamp(day, 0, 32)));
    if ((yearDigits.size() != 2 && yearDigits.size() != 4) || !date.ok()) {
        return std::nullopt;
    }
    const std::int64_t whole = chrono::sys_seconds(chrono::sys_days(date)).time_since_epoch().count() + clock.whole;
    return whole < 0 && clock.fraction > 0 ? Time{whole + 1, clock.fraction - 1} : Time{whole, clock.fraction};
}

} // namespace

std::optional<DateReadings> parseDate(std::string_view text)
{
    constexpr std::size_t longestDate = 64;
    const std::string lower = lowercase(text.substr(0, longestDate));
    Scanner scanner(lower);
    const std::optional<DayParts> day = scanDay(scanner);
    std::optional<Time> clock = scanClock(scanner);
    const std::optional<int> zone = scanZone(scanner);
    if (!day || !clock || !scanner.rest().empty() || text.size() > longestDate) {
        return std::nullopt;
    }
    clock->whole -= zone.value_or(0);

    const std::vector<std::string_view>& numbers = day->numbers;
    const bool yearFirst = numbers[0].size() == 4;
    DateReadings readings{.hasZone = zone.has_value()};
    if (day->namedMonth > 0) {
        readings.dayFirst = readings.monthFirst =
            timeOn(numbers[yearFirst ? 0 : 1], day->namedMonth, numberOf(numbers[yearFirst ? 1 : 0]), *clock);
    } else if (yearFirst) {
        readings.dayFirst = readings.monthFirst =
            timeOn(numbers[0], numberOf(numbers[1]), numberOf(numbers[2]), *clock);
    } else {
        readings.dayFirst = timeOn(numbers[2], numberOf(numbers[1]), numberOf(numbers[0]), *clock);
        // No country that writes dates with dots puts the month first.
        readings.monthFirst =
            day->dotted ? readings.dayFirst : timeOn(numbers[2], numberOf(numbers[0]), numberOf(numbers[1]), *clock);
        readings.mayBeginWithYear = !day->dotted && numbers[2].size() == 2 &&
                                    timeOn(numbers[0], numberOf(numbers[1]), numberOf(numbers[2]), {});
    }
    return readings.dayFirst || readings.monthFirst ? std::optional(readings) : std::nullopt;
}

} // namespace gnnscope
