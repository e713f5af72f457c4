#include "profiling/cache_model.h"

#include <algorithm>
#include <bit>

namespace gnnscope {

CacheModel::CacheModel(std::int64_t sets, int ways)
    : m_sets(sets),
      m_setsArePowerOfTwo(std::has_single_bit(m_sets)),
      m_ways(ways),
      m_lines(m_sets * ways, ~std::uint64_t{0})
{
}

std::uint64_t CacheModel::use(std::uint64_t line, int age, std::uint64_t parts)
{
    m_used.resize(m_lines.size());
    std::uint64_t* ways = &m_used[(m_setsArePowerOfTwo ? line & (m_sets - 1) : line % m_sets) * m_ways];
    const std::uint64_t before = age == miss ? 0 : ways[age];
    std::shift_right(ways, ways + (age == miss ? m_ways : age + 1), 1);
    ways[0] = before | parts;
    return parts & ~before;
}

MissCurve::MissCurve(int lineBytes)
{
    constexpr std::int64_t smallestBytes = 16 << 10;
    constexpr std::int64_t largestBytes = 128 << 20;
    constexpr std::int64_t usualWays = 8;
    for (std::int64_t bytes = smallestBytes; bytes <= largestBytes; bytes *= 2) {
        const std::int64_t lines = bytes / lineBytes;
        const std::int64_t ways = std::clamp<std::int64_t>(lines / fewestSets, 1, usualWays);
        m_sizes.push_back({.bytes = bytes, .cache = CacheModel(lines / ways, static_cast<int>(ways))});
    }
}

void MissCurve::touch(std::uint64_t line)
{
    // Addresses leave the top bits of a line number free. A new generation there makes every held line a stranger.
    constexpr int generationShift = 48;
    line ^= m_generation << generationShift;
    ++m_accesses;
    for (Size& size : m_sizes) {
        const int age = size.cache.touch(line);
        if (age == 0) {
            // A larger cache only splits this set further, so the line is the most recent there too.
            return;
        }
        size.misses += age == CacheModel::miss ? 1 : 0;
    }
}

std::vector<MissCurvePoint> MissCurve::points() const
{
    std::vector<MissCurvePoint> points;
    if (m_accesses > 0) {
        for (const Size& size : m_sizes) {
            points.push_back({.cacheBytes = size.bytes,
                              .missRate = static_cast<double>(size.misses) / static_cast<double>(m_accesses)});
        }
    }
    return points;
}

} // namespace gnnscope
