#pragma once

#include "engine/kernels/cpu/instruction_set.h"
#include "engine/kernels/interface/operands.h"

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

/// What an operator needs, however it is carried out.
struct Work {
    double flops = 0;
    double leastBytes = 0;

    Work operator+(const Work& other) const { return {flops + other.flops, leastBytes + other.leastBytes}; }
};

} // namespace gnnscope
