#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/schema.h"
#include "profiling/records.h"

namespace gnnscope {

/// What the nodes of a type without features get.
enum class Featureless : std::uint8_t { Learned, Seeded };

/// The types' tables as one table each, padded with zeros to the widest. It has no labels of nodes yet, unless the data
/// has one node type. Throws InputError.
Dataset flattened(const Dataset& typed, Featureless featureless, const Workload& workload,
                  std::vector<std::string>& notes);

/// Labels the flat data set's nodes of that type, with seeded classes if it has none.
void labelNodeType(const Dataset& typed, int type, const Workload& workload, Dataset& flat,
                   std::vector<std::string>& notes);

/// Gives each relation another, with every edge reversed.
void addInverseRelations(Dataset& flat);

/// Makes a plain graph a flat data set with one node type and one relation.
void addOnlyType(Dataset& plain);

Schema schemaOf(const Dataset& flat);

std::string nameOf(const EdgeType& type, const Types& types);

/// By SOURCE/RELATION/TARGET, or all those with that relation.
std::vector<int> edgeTypesNamed(const Types& types, std::string_view name);

std::vector<std::string> edgeTypeNames(const Types& types);

inline bool holdsTriples(const Dataset& dataset)
{
    return dataset.format == "triples";
}

} // namespace gnnscope
