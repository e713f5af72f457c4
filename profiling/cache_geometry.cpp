#include "profiling/cache_geometry.h"

#include "profiling/cache_simulator.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr std::int64_t largestCache = 1 << 30;
constexpr int mostWays = 64;

/// Zero if it is none.
std::int64_t bytesIn(std::string_view text)
{
    const std::size_t unitStart = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string_view unit = trimmed(text.substr(unitStart));
    const int power =
        isOneOf(unit, "k kb kib") ? 10 : (isOneOf(unit, "m mb mib") ? 20 : (isOneOf(unit, "g gb gib") ? 30 : 0));
    const double bytes = std::ldexp(parseNumber<double>(text.substr(0, unitStart)).value_or(0), power);
    return (power > 0 || unit.empty() || unit == "b") && bytes <= largestCache ? std::llround(bytes) : 0;
}

CacheLevel parseLevel(std::string_view text)
{
    constexpr int usualWays = 8;
    const std::vector<std::string_view> parts = split(text, '/');
    const std::int64_t ways = parts.size() == 1 ? usualWays : parseNumber<std::int64_t>(trimmed(parts[1])).value_or(0);
    const std::int64_t bytes = bytesIn(trimmed(parts[0]));
    if (parts.size() > 2 || bytes == 0 || ways < 1 || ways > mostWays) {
        throw InputError(std::format("--caches: {} is not SIZE/WAYS, such as 32K/8, with at most 1G and {} ways",
                                     inQuotes(text), mostWays));
    }
    return {.bytes = bytes, .ways = static_cast<int>(ways)};
}

} // namespace

std::span<const CachePreset> cachePresets()
{
    // Sizes are the makers'. Where they give no associativity, as for the GPUs and Apple's L2, it is assumed.
    static constexpr auto all = std::to_array<CachePreset>({
        {"skylake", "Intel Skylake, desktop", "32K/8,256K/4,8M/16,line=64"},
        {"raptor-lake", "Intel Raptor Lake, P-core", "48K/12,2M/16,36M/12,line=64"},
        {"zen3", "AMD Zen 3", "32K/8,512K/8,32M/16,line=64"},
        {"zen5", "AMD Zen 5", "48K/12,1M/16,32M/16,line=64"},
        {"apple-m1", "Apple M1, P-core", "128K/8,12M/12,line=128"},
        {"raspberry-pi5", "Raspberry Pi 5", "64K/4,512K/8,2M/16,line=64"},
        {"a100", "NVIDIA A100", "192K/4,40M/16,line=128"},
        {"h100", "NVIDIA H100", "256K/4,50M/16,line=128"},
    });
    return all;
}

std::vector<CacheLevel> parseCaches(std::string_view text)
{
    const std::string lower = lowercase(trimmed(text));
    if (const auto preset = std::ranges::find(cachePresets(), lower, &CachePreset::name);
        preset != cachePresets().end()) {
        return parseCaches(preset->geometry);
    }
    if (lower.empty() || (std::isdigit(static_cast<unsigned char>(lower.front())) == 0 && !lower.starts_with("line"))) {
        throw InputError("--caches: " + unknownName("preset", lower, namesOf(cachePresets())));
    }
    std::vector<CacheLevel> levels;
    std::int64_t lineBytes = 64;
    for (const std::string_view part : split(lower, ',')) {
        if (const Assignment assignment = parseAssignment(part); assignment.name == "line") {
            lineBytes = bytesIn(assignment.value.value_or(""));
        } else {
            levels.push_back(parseLevel(part));
        }
    }
    if (lineBytes < 16 || lineBytes > 1024 || !std::has_single_bit(static_cast<std::uint64_t>(lineBytes))) {
        throw InputError("--caches: a line has 16, 32, 64 and so on up to 1024 bytes");
    }
    if (levels.empty() || levels.size() > CacheCounts::mostLevels) {
        throw InputError("--caches: give one to three levels, such as 32K/8,1M/16,32M/16");
    }
    for (CacheLevel& level : levels) {
        level.lineBytes = static_cast<int>(lineBytes);
        if (level.bytes < lineBytes * level.ways) {
            throw InputError(
                std::format("--caches: {} bytes do not hold {} ways of {} bytes", level.bytes, level.ways, lineBytes));
        }
    }
    levels.back().shared = levels.size() > 1;
    return levels;
}

std::string cachesText(const std::vector<CacheLevel>& levels)
{
    std::string text;
    for (const CacheLevel& level : levels) {
        const bool inMebibytes = level.bytes % (1 << 20) == 0;
        text += std::format("{}{}/{},", std::ldexp(level.bytes, inMebibytes ? -20 : -10), inMebibytes ? 'M' : 'K',
                            level.ways);
    }
    return levels.empty() ? text : std::format("{}line={}", text, levels.front().lineBytes);
}

} // namespace gnnscope
