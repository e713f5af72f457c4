#pragma once

#include <string>
#include <vector>

namespace gnnscope {

struct PlannedStep {
    std::string name; ///< of the operator that it does, or does a part of
    std::string shape;
    bool continues = false; ///< it runs together with the step before
    bool inCache = false;   ///< its result is never stored whole

    bool operator==(const PlannedStep&) const = default;
};

/// A variant's plan once one more of the compiler's passes has been applied.
struct PlanStage {
    std::string pass;  ///< empty for the plan before any
    bool taken = true; ///< otherwise the variant has it off, and this is its whole plan with that pass on
    std::vector<PlannedStep> steps;
    // Counted only for a pass over the whole graph, and otherwise 0.
    double flops = 0;
    double leastBytes = 0;
    double edgeBytes = 0; ///< of the rows that are stored for edges
};

} // namespace gnnscope
