#pragma once

#include "engine/ir/model.h"

namespace gnnscope {

// As a model is written, a value inside `with per_relation` has a row for every node and every relation. Three steps
// turn that into operators on the pairs that matter.

/// The model as it runs on `model.sizes.schema`, or on one type and one relation if it names types and the data has
/// none. One that neither names types nor gets a copy for each stays as it is, without a schema. Throws ModelError.
Model withTypes(Model model, std::string_view file);

/// Marks what PyG's to_hetero would copy: a layer that passes messages for each relation, and any other weights for
/// each node type.
void markCopiesOfLayers(Model& model);

/// Sums over the relations wherever a marked layer's result leaves it.
Model withSumsAfterLayers(const Model& model);

/// Puts each operator on the rows that its readers need: nodes, source pairs, target pairs, or edges in either order.
Model placedOnPairs(const Model& model, std::string_view file);

/// Gives each parameter that goes by type a block of rows for each type. The operators must have their places.
void stackParameters(Model& model);

} // namespace gnnscope
