#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What a run on several ranks leaves behind, and what is estimated for one.
namespace gnnscope {

/// A part's halo is the other parts' nodes whose rows it reads.
struct Partitioning {
    std::string method;
    int parts = 0; ///< 0 in older records, where the what-if has it
    std::int64_t cutEdges = 0;
    std::int64_t haloNodes = 0; ///< of all parts together
    std::int64_t largestHalo = 0;
    std::int64_t mostNodes = 0; ///< in one part
    std::int64_t mostEdges = 0;
};

/// Every moment of a rank's pass belongs to one of these.
enum class RankPhase : std::uint8_t { Compute, Pack, Wait, AllReduce };
inline constexpr std::array<std::string_view, 4> rankPhaseNames{"compute", "pack", "wait", "all-reduce"};

struct PhaseSpan {
    RankPhase phase = RankPhase::Compute;
    double startMs = 0;
    double lengthMs = 0;
};

/// One process of a distributed run, in one pass.
struct RankFigures {
    std::string host;
    int threads = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
    std::int64_t haloNodes = 0;
    std::array<double, rankPhaseNames.size()> phaseMs{};
    std::vector<PhaseSpan> spans;
    std::vector<std::int64_t> bytesTo; ///< each other rank, without the all-reduces
    std::int64_t peakBytes = 0;
    std::int64_t residentBytes = 0; ///< of the whole process, at its peak

    double millisecondsIn(RankPhase phase) const { return phaseMs.at(static_cast<std::size_t>(phase)); }
};

/// The estimated time of one pass on so many ranks.
struct ScalingPoint {
    int ranks = 0;
    double computeMs = 0;
    double withoutOverlapMs = 0;
    double withOverlapMs = 0;
};

} // namespace gnnscope
