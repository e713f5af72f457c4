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

/// Some work of one kind that a plan does for an operator. All is counted.
struct WorkItem {
    int operatorIndex = 0;
    std::string kind; ///< one of profiling/work_kinds.h, which says what the sizes mean
    double rows = 0;
    int width = 0;
    int depth = 0;

    bool operator==(const WorkItem&) const = default;
};

/// The plan of a variant on the CPU, which need not have run. Findings estimate its time from this.
struct PlannedWork {
    std::string variant;
    std::vector<WorkItem> items;
};

} // namespace gnnscope
