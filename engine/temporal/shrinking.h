#pragma once

#include "engine/temporal/batch.h"

#include <unordered_map>

// The two steps that leave a stage fewer rows to compute, after TGOpt (Wang and Mendis, 2023). Each changes the stage's
// `rowOf`, which is all that it takes to restore the result.
namespace gnnscope {

/// Keeps the first of each (node, time) pair, or with `nodesAlone` of each node.
void removeRepeats(StageRows& stage, bool nodesAlone);

/// The keys of one stage's results from earlier batches. When it is full, the oldest goes.
class MemoKeys {
public:
    explicit MemoKeys(std::int64_t capacity) : m_capacity(capacity) {}

    /// Takes the known pairs out of the stage, and gives slots to the others. Recalled slots must be read before the
    /// stored ones are written, since they may be the same.
    void recall(StageRows& stage);
    std::int64_t size() const { return std::ssize(m_keys); }

private:
    std::int64_t m_capacity;
    std::unordered_map<std::uint64_t, NodeId> m_slots;
    std::vector<std::uint64_t> m_keys; ///< by slot
    std::int64_t m_stored = 0;
};

} // namespace gnnscope
