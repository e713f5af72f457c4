#pragma once

#include "profiling/cache_model.h"
#include "profiling/machine.h"
#include "profiling/metric.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gnnscope {

class AccessPatterns;

/// What an access is for.
enum class Traffic : std::uint8_t { Features, Indices, Output };

struct CacheCounts {
    static constexpr std::size_t mostLevels = 3;

    /// reached[i] accesses got as far as level i. Those past the last level went to memory.
    std::array<std::int64_t, mostLevels + 1> reached{};

    /// One access that this level served.
    void add(std::size_t level);
    CacheCounts& operator+=(const CacheCounts& other);
};

void noteHitRates(const CacheCounts& counts, std::size_t levels, Readings& readings);

/// A hierarchy of set-associative caches, private to a core or shared as on the machine. An access is one line touched
/// by one read or write of a row or tile; a write allocates, and a miss fills every level on its way.
///
/// To be quick on a long pass it can follow a sample of the sets. Sets never affect each other, so the sampled ones
/// behave exactly as in a full simulation, reuse over long distances included, which sampling in time would lose.
class CacheSimulator {
public:
    /// Follows one set in `oneIn`, a power of two that is at most sparsestSampling(levels).
    CacheSimulator(const std::vector<CacheLevel>& levels, int cores, int oneIn);

    static int sparsestSampling(const std::vector<CacheLevel>& levels);

    std::size_t levelCount() const { return m_levelCount; }
    int lineBytes() const { return 1 << m_lineShift; }

    void switchToCore(int core);
    /// Later accesses add to `counts`, and also go to `patterns` if given. Both must outlive them.
    void countInto(CacheCounts& counts, AccessPatterns* patterns);
    void touch(const void* address, std::size_t bytes, Traffic traffic = Traffic::Features);
    /// The accesses from here on are for this edge.
    void follow(std::int64_t source, std::int64_t target);

private:
    void touchLine(std::uint64_t line, std::uint64_t parts, Traffic traffic);

    std::size_t m_levelCount;
    int m_lineShift;
    std::uint64_t m_sampledLines = 0;              ///< bit i: lines whose number is i modulo 64 are followed
    std::vector<std::vector<CacheModel>> m_levels; ///< one cache for each core, or one for all
    std::array<CacheModel*, CacheCounts::mostLevels> m_path{};
    CacheCounts* m_counts = nullptr;
    AccessPatterns* m_patterns = nullptr;
};

} // namespace gnnscope
