#pragma once

#include "engine/ir/model.h"

#include <span>
#include <string>

namespace gnnscope {

/// Reads a state_dict of torch.save, a checkpoint that holds one, or safetensors. Nothing in the file is run. Adds what
/// it assumes to `notes`. Throws InputError, with the keys and shapes on both sides, if they do not suit the model.
Weights loadWeights(const Model& model, const std::string& file, std::vector<std::string>& notes);

/// A `.safetensors` file with PyG's keys and layout.
std::string safetensorsBytes(const Model& model, const Weights& weights);

/// The tensors of the model's state_dict, in the order of its parameters, and their numbers together.
std::vector<ParameterShape> savedShapesOf(const Model& model);
std::size_t savedNumbersOf(const Model& model);

/// All parameters end to end, each as PyTorch lays it out, and back.
std::vector<float> toSavedLayout(const Model& model, const Weights& weights);
Weights fromSavedLayout(const Model& model, std::span<const float> numbers);

} // namespace gnnscope
