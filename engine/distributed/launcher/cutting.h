#pragma once

#include "engine/distributed/job.h"

namespace gnnscope {

/// Which rank gets each node.
struct Cut {
    std::string method;
    bool isStored = false; ///< it is that of the folder of parts
    Ownership ownership;
};

/// A folder of parts keeps its own, if it has as many and the variant names no other method.
Cut cutFor(const Problem& problem, const Tuning& tuning);

/// Writes the job, and each rank's part.
void writeJob(const Problem& problem, const Variant& variant, const Ownership& ownership, const JobFolder& folder);

} // namespace gnnscope
