#pragma once

#include "engine/language/model_file.h"

#include <span>

namespace gnnscope {

enum class Framework : std::uint8_t { Pyg, Dgl };

/// How a pass through one module of a script is told apart into our operators.
struct ModuleMarks {
    std::map<int, int> lines; ///< the operator of each line of the script
    /// Inside a framework's own layer: the operators that its transforms, aggregations and so on are, in turn.
    std::map<std::string, std::vector<int>> roles;
};

struct Script {
    std::string text;
    std::string classes; ///< the part of it that is the model
    ModuleMarks body;
    std::vector<ModuleMarks> layers;
    std::vector<int> timedAs; ///< for each operator, the one whose time includes it
};

/// Why a static model has no form in that framework, as a sentence; empty if it has one.
std::string whyNoScript(const Model& model, Framework framework);

/// Throws InputError for a typed model, whose script needs the types from the back end that runs it.
void requireStandAlone(const Model& model);

/// A stand-alone Python script with the model and its training, for data of the model's own sizes.
Script generateScript(const Model& model, Framework framework);

/// The same for data of any sizes. Throws InputError if the model's shape depends on them in a way that it cannot
/// follow.
std::string generateGeneralScript(const ModelFile& file, const std::map<std::string, double>& settings,
                                  std::optional<Reduction> readout, Framework framework);

} // namespace gnnscope
