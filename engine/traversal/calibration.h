#pragma once

#include "engine/traversal/decision_tree.h"
#include "engine/traversal/level_times.h"

namespace gnnscope {

/// What each candidate would lose on each fully timed level, against the best way on from there, as a share of
/// `wholeMs`. So a candidate also pays for the switches that it makes necessary later.
std::vector<DecisionTree::Example> examplesOf(const LevelTimes& times, Processors processors, double wholeMs);

struct Calibration {
    int threads = 1;
    double seconds = 50; ///< of timing; generating the graphs adds to it
    Gpu* gpu = nullptr;
    /// Gives the memory of one graph's search, which it may free when it is next called.
    std::function<Allocate()> newAllocator;
    std::function<void(const std::string& graph, double share)> onProgress;
};

/// Times every candidate on generated graphs, and trains a tree for the CPU. With a GPU, also one for that and one for
/// both.
std::vector<DecisionTree> calibrate(const Calibration& settings, const Cancellation& cancellation);

} // namespace gnnscope
