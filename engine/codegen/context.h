#pragma once

#include "engine/codegen/script.h"

#include <functional>

namespace gnnscope {

/// What all modules of a script are written from.
struct WritingContext {
    /// The model, and perhaps three more for which the features, the outputs and the edge features were doubled.
    WritingContext(std::span<const Model> allProbes, Framework chosen);

    const Operator& at(int op) const { return model.operators[op]; }

    /// A Python expression for a size, in terms of `sizes` where it depends on those.
    std::string sizeText(const std::function<double(const Model&)>& sizeIn) const;
    std::string widthText(int op) const;

    std::span<const Model> probes;
    const Model& model;
    Framework framework;
    std::vector<std::vector<int>> consumers;
    std::vector<int> timedAs;
};

/// How the model makes a layer and calls it: `before`, the layer's inputs, and `after`.
struct LayerCall {
    std::string construction;
    std::string before;
    std::string after;
    std::string beforeEdges; ///< between the rows of nodes and those of edges, if it takes both
    int timedAs = none;      ///< of a framework's own layer, what is not marked otherwise
};

/// If the framework has a class that computes this layer.
std::optional<LayerCall> frameworksOwnLayer(WritingContext& context, int layer, ModuleMarks& marks);

} // namespace gnnscope
