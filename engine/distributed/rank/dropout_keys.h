#pragma once

#include "engine/distributed/job.h"

namespace gnnscope {

/// What dropout knows each of a part's rows by, so that its masks do not depend on the cut. For nodes and edges it is
/// the row's number in the whole graph, which gives the masks of one process. For the pairs of a typed model, and the
/// edges in their order, it is a hash of the node and the relation.
std::vector<EdgeRow> dropoutKeysOf(const Problem& problem, const RankPart& part, Domain domain);

} // namespace gnnscope
