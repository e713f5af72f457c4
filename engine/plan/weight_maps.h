#pragma once

#include "engine/ir/model.h"
#include "engine/ir/step.h"

namespace gnnscope {

// Weights that a typed model's step takes in another arrangement than they are trained in.

/// For each node type, the sum over the relations that end in it.
DerivedWeights summedByTargetType(const Model& model, const Operator& op);

/// For each type, one matrix with the heads' own along its diagonal. A head is too narrow to fill a kernel's registers,
/// so the product with the zeros costs little more than reading the rows does.
DerivedWeights blockDiagonal(const Model& model, const Operator& op);

} // namespace gnnscope
