#pragma once

#include "engine/plan/objective.h"
#include "profiling/records.h"

namespace gnnscope {

/// The nodes, divided into groups whose accuracies and cache hits are compared. A group may be empty.
struct NodeGroups {
    std::vector<std::string> names;
    std::vector<int> ofNode;

    /// With their names and sizes.
    std::vector<GroupFigures> emptyFigures() const;
};

/// As `workload.groups` says. Throws InputError if the data has no such grouping.
NodeGroups groupNodes(const Dataset& dataset, const Workload& workload);

/// The figures of each group, with its accuracy on the test part. `predicted` has each node's class.
std::vector<GroupFigures> accuracyByGroup(const NodeGroups& groups, const Labels& labels,
                                          std::span<const int> predicted);

/// The lowest accuracy among the groups that have enough test nodes.
std::optional<double> worstAccuracy(std::span<const GroupFigures> groups);

} // namespace gnnscope
