#pragma once

#include "engine/kernels/interface/operands.h"

#include <span>

namespace gnnscope {

/// A matrix of weighted sums that is stored and walked in a way of its own, such as in tiles.
class PreparedSum {
public:
    virtual ~PreparedSum() = default;

    virtual void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) = 0;
};

/// The edges that one step follows, from a set of sources to a set of targets, which need not be the same. It owns
/// nothing, and has only the forms that its step needs.
struct Block {
    std::int64_t targets = 0;
    std::int64_t edges = 0;
    Adjacency incoming;                     ///< a row for each target
    Adjacency outgoing;                     ///< a row for each source, for the backward pass
    const EdgeRow* outgoingEdges = nullptr; ///< the place in `incoming` of each edge of `outgoing`
    PreparedSum* sum = nullptr;             ///< stands for `incoming`, if it is there
    PreparedSum* transposedSum = nullptr;   ///< and for `outgoing`
    /// Of the result's rows, for a step with weights for each type, or one that sums into target pairs.
    std::span<const RowGroup> groups;
    bool groupsTogether = true; ///< in one kernel, and not one after another
};

} // namespace gnnscope
