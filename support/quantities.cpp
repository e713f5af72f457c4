#include "support/quantities.h"

#include <array>
#include <cmath>
#include <ctime>
#include <format>
#include <span>

namespace gnnscope {
namespace {

std::string scaled(double value, double step, std::span<const std::string_view> units)
{
    std::size_t unit = 0;
    for (; unit + 1 < units.size() && std::abs(value) >= step - 0.5; ++unit) {
        value /= step;
    }
    const bool whole = value == std::round(value);
    return (whole ? std::format("{:.0f}", value) : formatSignificant(value)) + std::string(units[unit]);
}

} // namespace

std::string formatSignificant(double value)
{
    int decimals = 0;
    while (value != 0 && std::abs(value) * std::pow(10, decimals) < 99.95 && decimals < 6) {
        ++decimals;
    }
    return std::format("{:.{}f}", value, decimals);
}

std::string formatMilliseconds(double milliseconds)
{
    if (std::abs(milliseconds) < 0.9995) {
        return formatSignificant(milliseconds * 1e3) + " µs";
    }
    return std::abs(milliseconds) < 999.5 ? formatSignificant(milliseconds) + " ms"
                                          : formatSignificant(milliseconds / 1e3) + " s";
}

std::string formatBytes(double bytes)
{
    return scaled(bytes, 1024, std::to_array<std::string_view>({" B", " KiB", " MiB", " GiB", " TiB"}));
}

std::string formatCount(std::int64_t count)
{
    std::string digits = std::to_string(count);
    const int sign = count < 0 ? 1 : 0;
    for (auto position = std::ssize(digits) - 3; position > sign; position -= 3) {
        digits.insert(position, 1, ',');
    }
    return digits;
}

std::string formatCount(std::int64_t count, std::string_view of)
{
    const std::string_view plural = of.ends_with('s') ? "es" : "s";
    return std::format("{} {}{}", formatCount(count), of, count == 1 ? "" : plural);
}

std::string formatLarge(double value)
{
    return scaled(value, 1000, std::to_array<std::string_view>({"", "k", "M", "G", "T"}));
}

std::string formatShare(double share)
{
    return std::format("{:.1f}%", share * 100);
}

std::string formatRatio(double ratio)
{
    return formatSignificant(ratio) + "×";
}

// std::format's own dates take seconds to compile in each file that uses them.
std::string formatUtc(std::int64_t secondsSince1970)
{
    const std::time_t seconds = secondsSince1970;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    return std::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                       parts.tm_hour, parts.tm_min, parts.tm_sec);
}

} // namespace gnnscope
