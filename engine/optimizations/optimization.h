#pragma once

#include "engine/optimizations/backend.h"
#include "engine/optimizations/tuning.h"

#include <span>
#include <string_view>
#include <vector>

namespace gnnscope {

inline constexpr std::string_view switchedOff = "off";

/// The one declaration of an optimization. Flags, `list optimizations` and the window's panel all derive from it.
struct Optimization {
    struct Choice {
        std::string_view value;
        std::string_view label;
    };

    std::string_view name; ///< used in variants and stored: never rename one
    std::string_view label;
    std::string_view section; ///< the heading in the panel
    std::string_view explanation;
    std::vector<Choice> choices{{"on", "On"}}; ///< besides "off"; a bare name means the first
    std::pair<int, int> numbers{1, 0};         ///< the whole numbers that are values too, from the first to the second
    std::string_view offValue = switchedOff;   ///< another name for "off", which says what holds then
    bool onWhenTuned = true;
    bool onInTorch = false;
    // Each is empty if those back ends can take it.
    std::string_view whyNotInEngine;
    std::string_view whyNotInCuda = whyNotInEngine;
    std::string_view whyNotInTorch;
    std::string_view whyNotInPyg = "A framework runs the code that it has.";
    std::string_view whyNotInDgl = whyNotInPyg;
    std::string_view tasks = "infer train minibatch"; ///< as workKind() gives them
    std::string_view whyNotInOtherTasks = "This is for models on a static graph.";
    std::string_view needs;    ///< another optimization, without which this one does nothing
    bool advanced = false;     ///< the window shows it only on request
    bool rewritesPlan = false; ///< so that findings can estimate its gain from the two plans

    bool changesResults = false; ///< beyond rounding
    bool exactOnCpu = false;     ///< all the same
    bool tunable = true;         ///< false if it poses another question, and is no way to answer this one sooner
    /// For values that cannot be listed. Returns one's shortest spelling, or throws InputError.
    std::string (*readValue)(std::string_view value) = nullptr;
    /// Not called for "off".
    void (*apply)(Tuning& tuning, std::string_view value) = nullptr;

    /// Empty if it applies.
    std::string_view whyNot(const Backend& backend) const;
    std::string_view whyNotFor(std::string_view task) const;
    bool changesResultsOn(const Backend& backend) const { return changesResults && (backend.onGpu || !exactOnCpu); }
    std::string_view usualValue(const Backend& backend) const;
};

/// In the order of the panel.
std::span<const Optimization> allOptimizations();
/// Throws InputError.
const Optimization& findOptimization(std::string_view name);

namespace optimization {

inline constexpr std::string_view loopsAreFixed = "The loops of libtorch cannot be changed.";
inline constexpr std::string_view cpuOnly = "Only the CPU's kernels have this.";
inline constexpr std::string_view tilesTakeLong = "Reshaping would take longer than a batch does.";
inline constexpr std::string_view needsBatches = "This is for the task minibatch.";

inline constexpr std::string_view needsStream = "This is for temporal models.";
inline constexpr std::string_view needsSearch = "This is for the task bfs.";
inline constexpr std::string_view ranksAreOurs = "Only our own CPU kernels run on ranks.";

/// Of a value that is known to be a number.
int numberIn(std::string_view value);
/// The value of `force`, by level, and back.
std::map<int, std::string> forcedKernels(std::string_view value);
std::string forcedText(const std::map<int, std::string>& forced);

// Each is defined in the file of its name, and listed in allOptimizations().
Optimization simd();
Optimization balance();
Optimization fuse();
Optimization hoist();
Optimization fuseEdges();
Optimization fuseNodes();
Optimization recompute();
Optimization fuseAttention();
Optimization fuseTransform();
Optimization transformFirst();
Optimization groupRelations();
Optimization compactPairs();
Optimization reorder();
Optimization prefetch();
Optimization reuseBuffers();
Optimization edgeTiling();
Optimization featureBlocking();
Optimization layout();
Optimization indexWidth();
Optimization sparseFeatures();
Optimization tiles();
Optimization rowClusters();
Optimization balanceBlocks();
Optimization skipZeroWarps();
Optimization cusparse();
Optimization cudaGraphs();
Optimization precision();
Optimization maxK();
Optimization sampler();
Optimization fuseGather();
Optimization pipeline();
Optimization featureCache();
Optimization cachePercent();
Optimization cacheQuota();
Optimization privacy();
Optimization dedup();
Optimization memoize();
Optimization timeTable();
Optimization foldProjections();
Optimization fuseEncoding();
Optimization preload();
Optimization bfs();
Optimization force();
Optimization hubsFirst();
Optimization ranks();
Optimization partitionMethod();
Optimization overlap();
Optimization remoteCache();
Optimization haloPrecision();
Optimization staleHalos();
Optimization boundarySampling();
Optimization csr();
Optimization cacheNorm();
Optimization compile();
Optimization autocast();
Optimization gpu();

} // namespace optimization

} // namespace gnnscope
