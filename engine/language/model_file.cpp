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

ModelFile openModel(const std::string& name)
{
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
