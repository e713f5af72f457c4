#pragma once

#include "engine/graph/node_order.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace gnnscope {

enum class Layout : std::uint8_t { RowMajor, ColumnMajor, Blocked };
enum class SamplerKind : std::uint8_t { Neighbour, Cluster, Saint, Sign };
enum class CachePolicy : std::uint8_t { Random, Lru, Degree, Presample, BestStatic, Belady };

// By the enumerations' values.
inline constexpr std::array<std::string_view, 4> samplerNames{"neighbour", "cluster", "saint", "sign"};
inline constexpr std::array<std::string_view, 6> policyNames{"random",    "lru",         "degree",
                                                             "presample", "best-static", "belady"};

/// How a sum or mean over neighbours walks through memory.
struct Walk {
    static constexpr int sizedByCache = -1;

    int tileRows = 0;     ///< the sources in one edge tile; 0 for no tiles
    int blockColumns = 0; ///< the columns in one pass over the edges; 0 for all
    Layout layout = Layout::RowMajor;
    int indexBytes = 4;
    bool bfloat16 = false;

    bool operator==(const Walk&) const = default;
};

/// How a sum or mean over neighbours is reshaped for tensor cores.
struct Tiling {
    std::optional<double> leastFill; ///< below which the tiles are not used; absent for no tiles
    bool clustersRows = false;
    bool balancesBlocks = false;
    bool skipsZeros = false;

    bool operator==(const Tiling&) const = default;
};

struct StreamTuning {
    bool dedup = false;
    std::int64_t memoCapacity = 0;
    bool timeTable = false;
    bool foldProjections = false;
    bool fuseEncoding = false;
    bool preload = false;

    bool operator==(const StreamTuning&) const = default;
};

enum class SearchStrategy : std::uint8_t { Push, Bucket, Pull, Heuristic, Learned };

struct SearchTuning {
    SearchStrategy strategy = SearchStrategy::Push;
    std::map<int, std::string> forced; ///< kernels by level, which overrule the strategy
    bool hubsFirst = false;

    bool operator==(const SearchTuning&) const = default;
};

enum class HaloFormat : std::uint8_t { Float32, Bfloat16, Int8 };

struct RankTuning {
    int count = 0; ///< 0 for one process without MPI
    std::string partition = "metis";
    bool overlap = false;
    int remoteCachePercent = 0;
    HaloFormat haloFormat = HaloFormat::Float32;
    bool staleHalos = false;
    int boundaryPercent = 100;

    bool operator==(const RankTuning&) const = default;
};

/// What the optimizations of a variant add up to. The planner, the back ends and the kernels read it; with these
/// defaults, everything is off.
struct Tuning {
    std::string instructionSet = "scalar"; ///< or "best", or one of instructionSets()
    bool balance = false;
    int prefetchLines = 0;
    bool fuse = false;
    bool fuseAttention = false;
    bool hoist = false;
    bool fuseEdges = false;
    bool fuseNodes = false;
    bool recompute = false;
    std::optional<std::int64_t> fuseTransformFrom; ///< the bytes of a value from which it is done
    bool transformFirst = false;
    bool reuseBuffers = false;
    NodeOrder order = NodeOrder::File;
    Walk walk;
    Tiling tiling;
    bool cusparse = false;
    bool cudaGraphs = false;
    bool mixedPrecision = false;
    double sparseUpTo = -1; ///< features with at most this share of numbers that are not zero are stored sparse
    int maxK = 0;
    bool groupRelations = false;
    bool compactPairs = false;

    SamplerKind sampler = SamplerKind::Neighbour;
    bool fuseGather = false;
    bool pipeline = false;
    std::optional<CachePolicy> featureCache;
    int cachePercent = 10;
    bool cacheQuota = false;
    std::optional<double> privacyEpsilon;

    StreamTuning stream;
    SearchTuning search;
    RankTuning ranks;

    bool csrInput = false;
    bool cachesNorm = false;
    bool compile = false;
    bool autocast = false;
    bool gpu = false;

    /// Without the optimizations that do nothing but rewrite the plan.
    Tuning withoutRewrites() const
    {
        Tuning rest = *this;
        rest.fuse = rest.fuseAttention = rest.fuseEdges = rest.fuseNodes = false;
        rest.hoist = rest.recompute = rest.transformFirst = false;
        rest.fuseTransformFrom.reset();
        rest.sparseUpTo = -1;
        return rest;
    }

    bool operator==(const Tuning&) const = default;
};

} // namespace gnnscope
