#pragma once

#include "engine/codegen/context.h"

#include <optional>

namespace gnnscope {

// Typed models are written for PyG alone, from their operators as they were written.

/// Why no script can be written for the model, as a sentence; empty if one can.
std::string whyNoTypedScript(const Model& written, Framework framework);

/// PyG's own class for a built-in layer that names types.
std::optional<LayerCall> typedLayerOfPyg(const WritingContext& context, int layer);

/// With a copy of the layer for each relation, if it has those.
LayerCall copiedForEachRelation(const Model& model, int layer, const LayerCall& plain);

} // namespace gnnscope
