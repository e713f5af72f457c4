#pragma once

#include "engine/graph/graph.h"
#include "engine/kernels/cpu/instruction_set.h"

#include <cstdint>

namespace gnnscope {

class CacheSimulator;
class SpanRecorder;

/// How a kernel is to run.
struct KernelContext {
    InstructionSet instructions = findInstructionSet("best");
    int threads = 1;
    bool balance = false;
    int prefetchLines = 0;
    SpanRecorder* spans = nullptr;
    CacheSimulator* simulator = nullptr; ///< if set, tasks run one after another and report what they touch
};

/// Row after row, without gaps.
template <class Number>
struct MatrixView {
    Number* data = nullptr;
    std::int64_t rows = 0;
    std::int64_t columns = 0;

    Number* row(std::int64_t index) const { return data + (index * columns); }
};

using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

/// A Graph's arrays, wherever they lie.
struct Adjacency {
    const EdgeIndex* offsets = nullptr;
    const NodeId* sources = nullptr;
    const float* weights = nullptr; ///< null if all are 1
};

/// Applied to a result before it is stored: relu(result + bias + addend).
struct Epilogue {
    const float* bias = nullptr;   ///< one row
    const float* addend = nullptr; ///< shaped like the result, and apart from it
    bool relu = false;

    bool empty() const { return bias == nullptr && addend == nullptr && !relu; }
};

/// What an operator needs, however it is carried out.
struct Work {
    double flops = 0;
    double leastBytes = 0;

    Work operator+(const Work& other) const { return {flops + other.flops, leastBytes + other.leastBytes}; }
};

} // namespace gnnscope
