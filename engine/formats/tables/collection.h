#pragma once

// Tables whose column `graph` says which graph of a collection each row belongs to. Ids may then restart in each.

#include "engine/formats/bytes/location.h"
#include "engine/graph/dataset.h"

namespace gnnscope {

/// `7` for `7.0` and `07`, and any other id as it is.
std::string plainId(std::string_view id);
/// "GRAPH:ID"
std::string qualifiedId(std::string_view graph, std::string_view id);
/// Gives every node such an id, unless it has one.
void qualifyIds(Dataset& dataset);

/// Makes a node of each pair of a graph and an id that the edges have. `graphOf` is by edge, and counts in the data
/// set's `graphIds`.
void separateGraphs(const std::vector<int>& graphOf, EdgeList& edges, Dataset& dataset);

/// From a table of nodes, of which node i has row `order[i]`. Throws InputError if an edge would join two graphs.
void assignGraphs(const Location& file, const std::vector<std::string>& graphs, const std::vector<int>& order,
                  Dataset& dataset);

} // namespace gnnscope
