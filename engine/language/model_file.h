#pragma once

#include "engine/ir/model.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

struct ModelFile {
    std::string name; ///< a path or a built-in name
    std::string text;

    /// The first sentence of the opening comment.
    std::string description() const;
    bool operator==(const ModelFile&) const = default;
};

const std::vector<ModelFile>& builtInModels();

/// By the words that it uses, without any data. compileModel() has the last say.
bool looksTemporal(const ModelFile& file);
/// What runs on a graph, or on a stream of events, unless another is asked for.
inline std::string usualModel(bool onStream)
{
    return onStream ? "tgat" : "gcn";
}

inline constexpr const char* usualTypedModel = "sage";

/// A PyTorch module, as `FILE.py:NAME` names it.
struct ModuleName {
    std::string file;
    std::string name; ///< empty for the file's only model

    /// Its code is ours, so it runs without a question.
    bool isExample() const { return file == "gnnscope/examples.py"; }
    std::string text() const { return name.empty() ? file : file + ":" + name; }
};

std::optional<ModuleName> moduleNamed(std::string_view model);
/// Whether running that model runs Python code that is not ours.
bool runsUsersPython(std::string_view model);
/// With its file's absolute path, so that it holds from any folder.
std::string absoluteModuleName(ModuleName module);

/// A built-in model of that name, or else the `.gnn` file. Throws InputError for a module, which needs translating.
ModelFile openModel(const std::string& name);

struct ModelSetting {
    std::string name;
    double usual = 0;
};

/// What `--set` may change, in the order of its declaration.
std::vector<ModelSetting> settingsOf(const ModelFile& file);

/// Unrolls the file's model and checks every shape. It may use the layers of the built-in models.
/// `readout` pools embeddings over each graph and adds a linear head, unless the model returns graphs itself.
Model compileModel(const ModelFile& file, const std::map<std::string, double>& settings, const ModelSizes& sizes,
                   std::optional<Reduction> readout = std::nullopt);

} // namespace gnnscope
