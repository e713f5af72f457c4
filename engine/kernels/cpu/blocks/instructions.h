#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/kernels/interface/block_operands.h"

namespace gnnscope {

/// The rows of a block that lead into one node.
struct NodeRun {
    std::int32_t begin = 0;
    std::int32_t end = 0;
    NodeId node = 0;
    bool continues = false; ///< an earlier block of the same task has begun the node's result
    bool borrowed = false;  ///< an earlier task has begun it, so this one's part goes to a row of its own
};

/// The rows of sources lie anywhere, so the processor cannot foresee them. Asking for one with each row that is read
/// lets the wait overlap with arithmetic; a whole block's at once would fill the queue to memory and stall.
[[gnu::always_inline]] inline void askAhead(const RowView& rows, std::int64_t row)
{
    constexpr std::int64_t numbersInLine = 16;
    if (rows.ahead > 0) {
        const float* later = rows.base + (rows.index[row + rows.ahead] * rows.stride);
        for (std::int64_t column = 0; column < rows.width; column += numbersInLine) {
            __builtin_prefetch(later + column);
        }
    }
}

/// One instruction on one block.
struct BlockCall {
    const Formula* formula = nullptr;
    std::int64_t rows = 0;
    std::array<RowView, 4> in;
    RowView out;

    const float* packed = nullptr; ///< the weights of a product

    // Of a reduction into the nodes that the edges are ordered by.
    std::span<const NodeRun> runs;
    float* ties = nullptr;
    float* borrowedRow = nullptr; ///< and its ties after it

    // Of a dropout.
    Dropout dropout{0, 0};
    std::int64_t firstRow = 0;
    const EdgeRow* numbers = nullptr;
    const EdgeRow* keys = nullptr;
};

struct BlockKernels {
    void (*run)(const BlockCall& call);
    /// `packed` has room for the weights with their columns rounded up to cache lines.
    void (*packWeights)(ConstMatrix weights, bool transposed, float* packed);
};

BlockKernels blockKernelsFor(const KernelContext& context);

} // namespace gnnscope
