#include "engine/language/model_file.h"

#include "resources/resources.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {

std::string ModelFile::description() const
{
    return text.starts_with('#') ? std::string(trimmed(split(text, '\n').front().substr(1))) : "";
}

const std::vector<ModelFile>& builtInModels()
{
    static const std::vector<ModelFile> models = [] {
        std::vector<ModelFile> found;
        for (const auto& [path, text] : embeddedResources()) {
            if (path.starts_with("models/")) {
                found.push_back({.name = std::filesystem::path(path).stem().string(), .text = std::string(text)});
            }
        }
        return found;
    }();
    return models;
}

std::optional<ModuleName> moduleNamed(std::string_view model)
{
    const std::string lower = lowercase(model);
    const std::size_t colon = lower.rfind(".py:");
    if (colon != std::string::npos && model.find_first_of("./", colon + 1) == std::string_view::npos) {
        return ModuleName{std::string(model.substr(0, colon + 3)), std::string(model.substr(colon + 4))};
    }
    return lower.ends_with(".py") ? std::optional(ModuleName{std::string(model)}) : std::nullopt;
}

bool runsUsersPython(std::string_view model)
{
    const std::optional<ModuleName> module = moduleNamed(model);
    return module && !module->isExample();
}

std::string absoluteModuleName(ModuleName module)
{
    module.file = module.isExample() ? module.file : std::filesystem::absolute(module.file).lexically_normal().string();
    return module.text();
}

ModelFile openModel(const std::string& name)
{
    if (moduleNamed(name)) {
        throw InputError(name + " is a PyTorch module, which only has a meaning beside a graph. Give one, or translate "
                                "it first with 'gnnscope convert'");
    }
    constexpr std::uintmax_t largestFile = 1 << 20;
    const auto builtIn = std::ranges::find(builtInModels(), lowercase(name), &ModelFile::name);
    if (builtIn != builtInModels().end()) {
        return *builtIn;
    }
    if (std::error_code ignored;
        name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, ignored)) {
        throw InputError(unknownName("model", name, namesOf(builtInModels())));
    }
    return {.name = name, .text = readSmallFile(name, largestFile)};
}

} // namespace gnnscope
