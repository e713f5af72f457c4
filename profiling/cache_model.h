#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gnnscope {

/// One set-associative cache that evicts the least recently used line. It holds line numbers, not addresses.
class CacheModel {
public:
    static constexpr int miss = -1;

    CacheModel(std::int64_t sets, int ways);

    /// Makes the line its set's most recent. Returns how many lines of the set were more recent, or `miss`.
    int touch(std::uint64_t line)
    {
        const std::uint64_t set = m_setsArePowerOfTwo ? line & (m_sets - 1) : line % m_sets;
        std::uint64_t* ways = &m_lines[set * m_ways];
        std::uint64_t displaced = line;
        for (int age = 0; age < m_ways; ++age) {
            std::swap(displaced, ways[age]);
            if (displaced == line) {
                return age;
            }
        }
        return miss;
    }

    /// After touch() gave that age: notes that these 64ths of the line are used. Returns those that are new since the
    /// line came in.
    std::uint64_t use(std::uint64_t line, int age, std::uint64_t parts);

private:
    std::uint64_t m_sets;
    bool m_setsArePowerOfTwo;
    int m_ways;
    std::vector<std::uint64_t> m_lines; ///< set by set, the most recent first
    std::vector<std::uint64_t> m_used;  ///< likewise, once use() is called
};

struct MissCurvePoint {
    std::int64_t cacheBytes = 0;
    double missRate = 0;
};

/// Runs one stream of accesses through single caches of doubling sizes, all at once.
class MissCurve {
public:
    /// Every size has a multiple of this many sets.
    static constexpr int fewestSets = 64;

    explicit MissCurve(int lineBytes);

    void touch(std::uint64_t line);
    /// Empties the caches, and keeps the counts.
    void flush() { ++m_generation; }
    /// Empty if nothing was touched.
    std::vector<MissCurvePoint> points() const;

private:
    struct Size {
        std::int64_t bytes;
        CacheModel cache;
        std::int64_t misses = 0;
    };

    std::vector<Size> m_sizes;
    std::int64_t m_accesses = 0;
    std::uint64_t m_generation = 0;
};

} // namespace gnnscope
