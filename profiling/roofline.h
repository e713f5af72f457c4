#pragma once

#include "profiling/metric.h"
#include "profiling/study_records.h"

#include <string>

namespace gnnscope {

/// The least time that one roof allows.
struct RoofBound {
    std::string roof;
    double milliseconds = 0;
};

/// Of arithmetic and memory, the one that takes longer.
RoofBound plainBound(double flops, double gigaflops, double bytes, double gigabytes);

/// Over arithmetic, memory and each cache beyond L1, for the simulated bytes that reach it. Rows that miss L2 and hit
/// L3 cost time that memory's roof knows nothing of.
RoofBound tightestBound(const Roofs& roofs, const Readings& readings);

} // namespace gnnscope
