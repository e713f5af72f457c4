#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/report/text_formats.h"
#include "app/scripts/experiment.h"
#include "app/scripts/lesson.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "engine/graph/catalogue.h"
#include "engine/graph/generators.h"
#include "engine/language/model_file.h"
#include "engine/optimizations/optimization.h"
#include "profiling/cache_geometry.h"
#include "storage/workspace.h"
#include "support/errors.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

using nlohmann::json;

struct Listing {
    json items = json::array();
    Table table;

    Listing(std::initializer_list<const char*> titles)
    {
        for (const char* title : titles) {
            table.columns.push_back({title, false});
        }
    }

    void add(json item, std::initializer_list<std::string_view> cells)
    {
        items.push_back(std::move(item));
        Table::Row& row = table.rows.emplace_back();
        for (const std::string_view cell : cells) {
            row.cells.push_back({std::string(cell)});
        }
    }
};

Listing listCaches(const Options& /*options*/)
{
    Listing listing{"Name", "Of", "Sizes, ways and line"};
    for (const CachePreset& preset : cachePresets()) {
        listing.add({{"name", preset.name}, {"label", preset.label}, {"geometry", preset.geometry}},
                    {preset.name, preset.label, preset.geometry});
    }
    return listing;
}

Listing listOptimizations(const Options& options)
{
    Listing listing{"Name", "Values", "On in", "What it does"};
    for (const Optimization& optimization : allOptimizations()) {
        std::vector<std::string> values{std::string(switchedOff)};
        if (optimization.offValue != switchedOff) {
            values.emplace_back(optimization.offValue);
        }
        for (const Optimization::Choice& choice : optimization.choices) {
            values.emplace_back(choice.value);
        }
        json item{{"name", optimization.name},
                  {"label", optimization.label},
                  {"explanation", optimization.explanation},
                  {"values", values},
                  {"tasks", split(optimization.tasks, ' ')},
                  {"changes_results", optimization.changesResults},
                  {"not_applicable", json::object()}};
        if (const auto [least, most] = optimization.numbers; least <= most) {
            item["numbers"] = {least, most};
            values.emplace_back("N");
        }
        std::vector<std::string> onIn;
        for (const Backend& backend : allBackends()) {
            if (const std::string_view reason = optimization.whyNot(backend); !reason.empty()) {
                item["not_applicable"][backend.name] = reason;
                continue;
            }
            item["defaults"][backend.name] = optimization.usualValue(backend);
            if (optimization.usualValue(backend) != switchedOff) {
                onIn.emplace_back(backend.name);
            }
        }
        const std::string_view firstSentence = optimization.explanation.substr(0, optimization.explanation.find(". "));
        listing.add(item, {optimization.name, joined(values, "|"), joined(onIn, ", "),
                           options.markdown ? optimization.explanation : firstSentence});
    }
    return listing;
}

Listing listModels(const Options& /*options*/)
{
    Listing listing{"Name", "Settings", "Description"};
    for (const ModelFile& model : builtInModels()) {
        json item{{"name", model.name}, {"description", model.description()}, {"source", model.text}};
        std::vector<std::string> settings;
        for (const ModelSetting& setting : settingsOf(model)) {
            item["settings"][setting.name] = setting.usual;
            settings.push_back(std::format("{}={}", setting.name, setting.usual));
        }
        listing.add(item, {model.name, joined(settings, " "), model.description()});
    }
    return listing;
}

Listing listBackends(const Options& /*options*/)
{
    Listing listing{"Name", "Description"};
    for (const Backend& backend : allBackends()) {
        listing.add({{"name", backend.name}, {"description", backend.description}},
                    {backend.name, backend.description});
    }
    return listing;
}

Listing listDatasets(const Options& /*options*/)
{
    Listing listing{"Name and defaults", "Description"};
    for (const Generator& generator : generators()) {
        listing.add(
            {{"name", generator.name}, {"example", generator.example()}, {"description", generator.description}},
            {generator.example(), generator.description});
    }
    for (const PublishedDataset& dataset : publishedDatasets()) {
        listing.add({{"name", dataset.name},
                     {"description", dataset.description},
                     {"credit", dataset.credit},
                     {"address", dataset.address}},
                    {dataset.name, std::format("{} Downloaded; by {}.", dataset.description, dataset.credit)});
    }
    return listing;
}

Listing listMetrics(const Options& /*options*/)
{
    Listing listing{"Key", "Name", "Source", "What it is"};
    for (const Metric* each : allMetrics()) {
        listing.add({{"key", each->key},
                     {"label", each->label},
                     {"unit", nameOf(each->unit)},
                     {"source", nameOf(each->source)},
                     {"explanation", each->explanation}},
                    {each->key, each->label, nameOf(each->source), each->explanation});
    }
    return listing;
}

Listing listLessons(const Options& /*options*/)
{
    Listing listing{"Name", "Title", "About"};
    for (const std::string& name : builtInLessons()) {
        const Lesson lesson = Lesson::open(name);
        listing.add({{"name", name}, {"title", lesson.title}, {"about", lesson.about}},
                    {name, lesson.title, lesson.about});
    }
    return listing;
}

Listing listExperiments(const Options& /*options*/)
{
    Listing listing{"Name", "Title"};
    for (const std::string& name : exampleExperiments()) {
        const std::string title = Experiment::open(name).title;
        listing.add({{"name", name}, {"title", title}}, {name, title});
    }
    return listing;
}

Listing listRuns(const Options& options)
{
    Listing listing{"Run", "Comparison", "When (UTC)", "Graph", "Workload", "Variant", "Time (measured)", "Speed-up"};
    if (options.workspace.empty() && !std::filesystem::exists(options.workspacePath())) {
        return listing;
    }
    for (const Comparison& comparison : Workspace(options.workspacePath(), Workspace::IfMissing::Fail).list()) {
        for (const Run& run : comparison.runs) {
            listing.add(runJson(comparison, run),
                        {std::to_string(run.id), std::to_string(comparison.id), comparison.created,
                         comparison.graph.title, workloadText(comparison), run.variant,
                         run.metrics.text(metric::medianTime), speedupCell(comparison, run).text});
        }
    }
    return listing;
}

} // namespace

int listCommand(const Options& options)
{
    struct Lister {
        std::string_view name;
        Listing (*list)(const Options&);
    };
    constexpr auto subjects = std::to_array<Lister>({{"optimizations", listOptimizations},
                                                     {"metrics", listMetrics},
                                                     {"models", listModels},
                                                     {"backends", listBackends},
                                                     {"datasets", listDatasets},
                                                     {"caches", listCaches},
                                                     {"lessons", listLessons},
                                                     {"experiments", listExperiments},
                                                     {"runs", listRuns}});
    const auto* subject = std::ranges::find(subjects, options.subject, &Lister::name);
    if (subject == subjects.end()) {
        throw InputError(unknownName("list", options.subject, namesOf(subjects)));
    }
    const Listing listing = subject->list(options);
    if (options.json) {
        printJson({{options.subject, listing.items}});
    } else if (options.markdown) {
        std::cout << markdownOf(
            {"Reference: " + options.subject,
             {Chart{.title = std::format("gnnscope list {} --markdown", options.subject), .table = listing.table}}});
    } else {
        std::cout << (listing.items.empty() ? "None yet.\n" : tableText(listing.table));
    }
    return 0;
}

} // namespace gnnscope
