#pragma once

#include "engine/kernels/interface/search.h"

#include <array>
#include <string_view>

namespace gnnscope {

/// Where the frontier is, and in which form. A change of it has a cost.
enum class Whereabouts : std::uint8_t { List, Bitmap, Gpu };
inline constexpr int whereaboutsCount = 3;

/// A kernel that can take a level.
struct Candidate {
    std::string_view name;
    SearchMethod method;
    bool onGpu = false;

    /// Of the frontier that it leaves.
    constexpr Whereabouts leaves() const
    {
        if (onGpu) {
            return Whereabouts::Gpu;
        }
        return method == SearchMethod::Pull ? Whereabouts::Bitmap : Whereabouts::List;
    }
};

inline constexpr auto candidates = std::to_array<Candidate>({{"serial", SearchMethod::Serial},
                                                             {"push", SearchMethod::Push},
                                                             {"bucket", SearchMethod::Bucket},
                                                             {"pull", SearchMethod::Pull},
                                                             {"gpu-push", SearchMethod::Push, true},
                                                             {"gpu-bucket", SearchMethod::Bucket, true},
                                                             {"gpu-pull", SearchMethod::Pull, true}});
inline constexpr int cpuCandidates = 4;

constexpr int candidateFor(SearchMethod method, bool onGpu)
{
    const auto number = static_cast<int>(method);
    return onGpu ? cpuCandidates + std::max(0, number - 1) : number;
}

enum class Processors : std::uint8_t { Cpu, Gpu, Both };

/// The first candidate and the one after the last.
constexpr std::pair<int, int> candidatesOn(Processors processors)
{
    return {processors == Processors::Gpu ? cpuCandidates : 0,
            processors == Processors::Cpu ? cpuCandidates : static_cast<int>(candidates.size())};
}

/// All that a choice may look at. It is kept up to date as the search goes, so nothing is counted for it.
struct SearchState {
    int level = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
    float skew = 0; ///< the largest degree over the mean
    std::int64_t frontier = 0;
    std::int64_t frontierEdges = 0;
    std::int64_t frontierBefore = 0;
    std::int64_t unvisited = 0;      ///< of the nodes that have an edge into them
    std::int64_t unvisitedEdges = 0; ///< out of unvisited nodes
    int previous = 0;                ///< the candidate that took the level before

    Whereabouts whereabouts() const { return candidates[previous].leaves(); }
};

} // namespace gnnscope
