#include "profiling/cache_simulator.h"

#include "profiling/access_patterns.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace gnnscope {
namespace {

constexpr int samplingPeriod = MissCurve::fewestSets;
static_assert(samplingPeriod == 64, "one bit of a word stands for each line of a period");

std::int64_t setCount(const CacheLevel& level)
{
    return std::max<std::int64_t>(1, level.bytes / level.lineBytes / level.ways);
}

} // namespace

void CacheCounts::add(std::size_t level)
{
    std::for_each_n(reached.begin(), level + 1, [](std::int64_t& count) { ++count; });
}

void noteHitRates(const CacheCounts& counts, std::size_t levels, Readings& readings)
{
    for (std::size_t level = 0; level < hitRateMetrics().size(); ++level) {
        const Metric& hitRate = *hitRateMetrics()[level];
        if (level >= levels) {
            readings.setUnavailable(hitRate, "There is no such cache.");
        } else if (counts.reached[level] == 0) {
            readings.setUnavailable(hitRate, "No access got this far.");
        } else {
            readings.set(hitRate, 1 - (static_cast<double>(counts.reached[level + 1]) /
                                       static_cast<double>(counts.reached[level])));
        }
    }
}

CacheCounts& CacheCounts::operator+=(const CacheCounts& other)
{
    std::ranges::transform(reached, other.reached, reached.begin(), std::plus());
    return *this;
}

CacheSimulator::CacheSimulator(const std::vector<CacheLevel>& levels, int cores, int oneIn)
    : m_levelCount(std::min(levels.size(), CacheCounts::mostLevels)),
      m_lineShift(std::countr_zero(static_cast<unsigned>(levels.at(0).lineBytes)))
{
    if (!std::has_single_bit(static_cast<unsigned>(oneIn)) || oneIn > sparsestSampling(levels)) {
        throw std::invalid_argument("these caches cannot be sampled at that rate");
    }
    // An odd stride meets every position within a row of 2, 4 or 8 lines equally often.
    for (int taken = 0; taken < samplingPeriod / oneIn; ++taken) {
        m_sampledLines |= std::uint64_t{1} << (taken * (oneIn | 1) % samplingPeriod);
    }
    for (std::size_t level = 0; level < m_levelCount; ++level) {
        m_levels.emplace_back(levels[level].shared ? 1 : cores,
                              CacheModel(setCount(levels[level]), levels[level].ways));
    }
    switchToCore(0);
}

int CacheSimulator::sparsestSampling(const std::vector<CacheLevel>& levels)
{
    // Below four of L1's 64 sets, a few hot rows decide the result.
    constexpr int sparsest = 16;
    const auto keepsSetsApart = [](const CacheLevel& level) { return setCount(level) % samplingPeriod == 0; };
    return std::ranges::all_of(levels, keepsSetsApart) ? sparsest : 1;
}

void CacheSimulator::switchToCore(int core)
{
    for (std::size_t level = 0; level < m_levelCount; ++level) {
        m_path[level] = &m_levels[level][core % m_levels[level].size()];
    }
}

void CacheSimulator::countInto(CacheCounts& counts, AccessPatterns* patterns)
{
    m_counts = &counts;
    m_patterns = patterns;
}

void CacheSimulator::follow(std::int64_t source, std::int64_t target)
{
    if (m_patterns != nullptr) {
        m_patterns->follow(source, target);
    }
}

void CacheSimulator::touch(const void* address, std::size_t bytes, Traffic traffic)
{
    if (bytes == 0) {
        return;
    }
    constexpr int partBits = 6;
    constexpr std::uint64_t lastPart = (1 << partBits) - 1;
    constexpr std::uint64_t allParts = ~std::uint64_t{0};
    // Positions count in 64ths of a line.
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const std::uint64_t from = start << partBits >> m_lineShift;
    const std::uint64_t to = (((start + bytes) << partBits) - 1) >> m_lineShift;
    const auto nextSampled = [this](std::uint64_t line) {
        return line + std::countr_zero(std::rotr(m_sampledLines, static_cast<int>(line % samplingPeriod)));
    };
    for (std::uint64_t line = nextSampled(from >> partBits); line <= to >> partBits; line = nextSampled(line + 1)) {
        const std::uint64_t head = line == from >> partBits ? allParts << (from & lastPart) : allParts;
        const std::uint64_t tail = line == to >> partBits ? allParts >> (lastPart - (to & lastPart)) : allParts;
        touchLine(line, head & tail, traffic);
    }
}

void CacheSimulator::touchLine(std::uint64_t line, std::uint64_t parts, Traffic traffic)
{
    int age = m_path[0]->touch(line);
    const std::uint64_t fresh = m_path[0]->use(line, age, parts);
    std::size_t level = 0;
    while (age == CacheModel::miss && ++level < m_levelCount) {
        age = m_path[level]->touch(line);
    }
    m_counts->add(level);
    if (m_patterns != nullptr) {
        m_patterns->touch(line, traffic, level, std::popcount(fresh) * lineBytes() / 64);
    }
}

} // namespace gnnscope
