#include "profiling/cache_simulator.h"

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

void CacheSimulator::countInto(CacheCounts& counts, MissCurve* curve)
{
    m_counts = &counts;
    m_curve = curve;
}

void CacheSimulator::touch(const void* address, std::size_t bytes)
{
    if (bytes == 0) {
        return;
    }
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const std::uint64_t last = (start + bytes - 1) >> m_lineShift;
    const auto nextSampled = [this](std::uint64_t line) {
        return line + std::countr_zero(std::rotr(m_sampledLines, static_cast<int>(line % samplingPeriod)));
    };
    for (std::uint64_t line = nextSampled(start >> m_lineShift); line <= last; line = nextSampled(line + 1)) {
        touchLine(line);
    }
}

void CacheSimulator::touchLine(std::uint64_t line)
{
    if (m_curve != nullptr) {
        m_curve->touch(line);
    }
    for (std::size_t level = 0; level < m_levelCount; ++level) {
        ++m_counts->reached[level];
        if (m_path[level]->touch(line) != CacheModel::miss) {
            return;
        }
    }
    ++m_counts->reached[m_levelCount];
}

} // namespace gnnscope
