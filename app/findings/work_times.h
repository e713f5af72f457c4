#pragma once

#include "app/findings/subject.h"

namespace gnnscope {

/// Which rows an aggregation finds in cache.
enum class Locality : std::uint8_t {
    AsItIs,
    Grouped,   ///< after reorder=community
    HubsFirst, ///< after reorder=degree
    InCache,   ///< in a small batch
};

/// What counted work would take on the tuned CPU kernels, from the machine's roofs and the graph's shape.
double workMs(const Subject& subject, const Roofs& roofs, const WorkItem& item, Locality locality = Locality::AsItIs);

} // namespace gnnscope
