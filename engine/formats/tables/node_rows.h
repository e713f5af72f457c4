#pragma once

#include "engine/formats/bytes/location.h"
#include "engine/formats/text/names.h"
#include "engine/graph/dataset.h"

namespace gnnscope {

/// Finds a node by what the file calls it.
class NodeFinder {
public:
    explicit NodeFinder(const Dataset& dataset);

    std::optional<NodeId> find(std::string_view text) const;

private:
    const NodeIds& m_ids;
    NodeId m_nodes;
    NameTable m_names;
    std::vector<NodeId> m_nodeOfName;
};

// Which row of a side file belongs to each node, or -1. A graph that was read from its edges alone gains the isolated
// nodes that the file describes. What is assumed goes to the data set's notes, and what cannot be told is an
// InputError.

std::vector<int> rowsByPosition(const Location& file, std::int64_t rows, Dataset& dataset);
std::vector<int> rowsById(const Location& file, const std::vector<std::string>& ids, Dataset& dataset);

/// Renumbers nodes that have names, and `order` with them, so that it ascends. Nodes without a row come last.
void putNodesInOrderOfRows(std::vector<int>& order, Dataset& dataset);

/// Also forgets the integers that the old ones were made from.
void replaceFeatures(FloatTable features, Dataset& dataset);

} // namespace gnnscope
