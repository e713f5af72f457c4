#pragma once

#include "engine/kernels/cpu/instruction_set.h"
#include "engine/kernels/interface/operands.h"

#include <cstdint>
#include <map>
#include <set>

namespace gnnscope {

class CacheSimulator;
class SpanRecorder;

/// The rows at which one task ended and the next began, by the number of rows that were shared out.
using TaskCuts = std::map<std::int64_t, std::set<std::int64_t>>;

/// How a kernel is to run.
struct KernelContext {
    InstructionSet instructions = findInstructionSet("best");
    int threads = 1;
    bool balance = false;
    int prefetchLines = 0;
    SpanRecorder* spans = nullptr;
    CacheSimulator* simulator = nullptr; ///< if set, tasks run one after another and report what they touch
    TaskCuts* cuts = nullptr;            ///< if set, it is told where the tasks meet, so that the check can look there
};

/// What an operator needs, however it is carried out.
struct Work {
    double flops = 0;
    double leastBytes = 0;
    double conventionalFlops = 0; ///< those among `flops` that have no exact count

    Work operator+(const Work& other) const
    {
        return {flops + other.flops, leastBytes + other.leastBytes, conventionalFlops + other.conventionalFlops};
    }
    Work byConvention() const { return {flops, leastBytes, flops}; }
};

} // namespace gnnscope
