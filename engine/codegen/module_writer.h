#pragma once

#include "engine/codegen/context.h"

namespace gnnscope {

struct Line {
    std::string text;
    int op = none; ///< that it carries out
};

using Lines = std::vector<Line>;

/// The Python class of a layer, or with `none` that of the model, which needs a call for each of its layers.
Lines writeModule(WritingContext& context, int layer, const std::string& name, std::span<const LayerCall> calls);

} // namespace gnnscope
