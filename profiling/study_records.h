#pragma once

#include "profiling/statistics.h"
#include <optional>
#include <string>
#include <vector>

// What a comparison holds beside its runs when it serves a larger question.
namespace gnnscope {

/// The most that a machine can do with that many threads. All is measured.
struct Roofs {
    int threads = 0;
    double gigaflops = 0;
    std::vector<double> cacheGigabytes; ///< a second, from L1 outward
    double memoryGigabytes = 0;
    double faultMicroseconds = 0; ///< to get one page from the system, with all threads doing so
    double gpuGigaflops = 0;      ///< 0 without a GPU
    double gpuGigabytes = 0;
};

/// One optimization of a variant that was taken apart. The first step has none, and the last step's variant is the
/// whole.
struct AblationStep {
    std::string optimization;
    std::string variant; ///< with it and those before it
    double milliseconds = 0;
    std::optional<Speedup> added;   ///< over the step before
    std::optional<Speedup> removed; ///< of the whole, over the whole without it
};

/// A variant that the tuner timed.
struct TuningTrial {
    std::string variant;
    double milliseconds = 0; ///< of a pass, scaled by its rival's so that the machine's drift cancels
    double prepareMs = 0;
    int samples = 0;
    std::optional<double> error; ///< if it changes results
    std::string outcome;
};

struct SweepPoint {
    std::string sweep; ///< a digest of the experiment, which finds its other points
    std::string title;
    int index = 0;
    int count = 0;
    std::vector<std::pair<std::string, std::string>> coordinates; ///< each axis and its value here
};

} // namespace gnnscope
