#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What a temporal model's run leaves behind, beside the rest of its Run. All is counted, in one pass.
namespace gnnscope {

/// The (node, time) pairs of one stage, over all batches.
struct StageCounts {
    std::int64_t requested = 0;
    std::int64_t distinct = 0; ///< within their batches
    std::int64_t recalled = 0; ///< of those, from the memo table
    std::int64_t computed = 0;
    std::int64_t edges = 0;
    bool nodesAlone = false; ///< its values do not depend on the time
};

/// Of the batches since the point before.
struct MemoPoint {
    std::int64_t events = 0; ///< so far
    double hitRate = 0;
    std::int64_t entries = 0;
};

/// A pair that a stage was asked for, in a picture of one batch.
struct DrawnPair {
    enum class Fate : std::uint8_t { New, Repeat, Recalled };

    int stage = 0;
    int parent = -1; ///< the pair of the stage above that asked for it
    std::string label;
    Fate fate = Fate::New;
};

struct StreamFigures {
    std::vector<StageCounts> stages; ///< from the deepest
    std::vector<MemoPoint> memo;
    /// Edges by age: bin i has those below 10^((i + 1) / 2), and not in an earlier bin.
    std::vector<std::int64_t> ages;
    std::int64_t tableRange = 0;
    std::vector<DrawnPair> drawn;
};

} // namespace gnnscope
