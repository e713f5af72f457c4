#include "app/protocol/request.h"

#include <algorithm>
#include <filesystem>

namespace gnnscope {

void Request::addVariant(const std::string& text)
{
    int slot = 0;
    while (std::ranges::count(variants, slot, &VariantChoice::slot) > 0) {
        ++slot;
    }
    variants.push_back({text, slot});
}

Request exampleRequest()
{
    return {.workload = {.graph = {.name = "communities:nodes=60000,size=250,degree=8,inside=0.99"}},
            .variants = {{"torch-sparse", 0}, {"cpu", 1}, {"cpu,reorder=community", 2}}};
}

Request requestOf(const Comparison& comparison)
{
    Request request{.workload = comparison.workload, .rounds = comparison.requestedRounds, .whatIf = comparison.whatIf};
    for (const Run& run : comparison.runs) {
        request.variants.push_back({.text = run.variant, .slot = run.slot});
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

std::string absoluteIfFile(const std::string& name)
{
    std::error_code ignored;
    // A file inside an archive is named as if the archive were a folder.
    return std::filesystem::exists(name, ignored) || name.find('/') != std::string::npos
               ? std::filesystem::absolute(name).string()
               : name;
}

} // namespace gnnscope
