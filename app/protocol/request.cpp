#include "app/protocol/request.h"

#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "support/errors.h"

#include <algorithm>
#include <filesystem>

namespace gnnscope {

namespace {

/// Empty too for a faulty variant, of which the comparison will say more.
std::string modelOfVariant(const std::string& text)
try {
    return Variant(text).modelChange().model;
} catch (const InputError&) {
    return "";
}

} // namespace

std::vector<std::string> Request::models() const
{
    std::vector<std::string> all{workload.model};
    for (const VariantChoice& choice : variants) {
        if (std::string model = modelOfVariant(choice.text); !model.empty() && std::ranges::count(all, model) == 0) {
            all.push_back(std::move(model));
        }
    }
    return all;
}

void Request::renameVariantModels(const std::function<std::string(const std::string&)>& rename)
{
    for (VariantChoice& choice : variants) {
        const std::string model = modelOfVariant(choice.text);
        if (const std::string renamed = model.empty() ? "" : rename(model); renamed != model) {
            const Variant variant(choice.text);
            choice.text = variant.withModel({renamed, variant.modelChange().settings}).text();
        }
    }
}

void Request::addVariant(const std::string& text, int clonedFrom)
{
    int slot = 0;
    while (std::ranges::count(variants, slot, &VariantChoice::slot) > 0) {
        ++slot;
    }
    variants.push_back({text, slot, clonedFrom});
}

Request exampleRequest()
{
    return {.workload = {.graph = {.name = "communities:nodes=60000,size=250,degree=8,inside=0.99"}},
            .variants = {{"torch-sparse", 0}, {"cpu", 1}, {"cpu,reorder=community", 2, 1}}};
}

Request requestOf(const Comparison& comparison)
{
    Request request{.workload = comparison.workload, .rounds = comparison.requestedRounds, .whatIf = comparison.whatIf};
    for (const Run& run : comparison.runs) {
        if (!run.isPinned()) {
            request.variants.push_back({run.variant, run.slot, run.clonedFrom});
        }
    }
    return request;
}

void markCutShort(Comparison& comparison)
{
    comparison.cutShort = true;
    if (comparison.rounds > 0 && comparison.stopReason.empty()) {
        comparison.stopReason = "they were interrupted";
    }
}

std::string absoluteModel(const std::string& name)
{
    if (const std::optional<ModuleName> module = moduleNamed(name)) {
        return absoluteModuleName(*module);
    }
    return std::ranges::count(builtInModels(), name, &ModelFile::name) > 0 ? name : absoluteIfFile(name);
}

std::string absoluteIfFile(const std::string& name)
{
    std::error_code ignored;
    // A file inside an archive is named as if the archive were a folder.
    return std::filesystem::exists(name, ignored) || name.find('/') != std::string::npos
               ? std::filesystem::absolute(name).string()
               : name;
}

} // namespace gnnscope
