#pragma once

#include "app/views/views.h"

namespace gnnscope {

/// A phase, a layer, a module, a kind of operator, or one operator, with what it cost in each run.
struct HotSpot {
    struct Cost {
        bool present = false; ///< the run has such an operator
        double milliseconds = 0;
        double noiseMs = 0;
        double flops = 0;
        double conventionalFlops = 0;
        double bytes = 0;
        std::string fusedInto; ///< of one operator
    };

    std::string name;
    std::string fullName;          ///< which tells it from all others
    std::string operatorName;      ///< empty for a group
    std::size_t order = 0;         ///< in a pass
    std::vector<Cost> costs;       ///< by run
    std::vector<HotSpot> children; ///< the selected run's slowest first
};

struct OperatorGroups {
    HotSpot root;
    std::vector<double> wholeMs; ///< of each run, before the filter
};

/// The operators of all runs as one tree, grouped and filtered as the focus says. Of a trace it holds one mean step.
OperatorGroups groupOperators(const Comparison& comparison, const Focus& focus);

/// "Aggregation", "Matrix multiplication" and so on.
std::span<const std::string_view> operatorKinds();

} // namespace gnnscope
