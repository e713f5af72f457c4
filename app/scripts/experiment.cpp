#include "app/scripts/experiment.h"

#include "app/protocol/messages.h"
#include "app/scripts/toml_file.h"
#include "engine/graph/generators.h"
#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "resources/resources.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>
#include <sstream>

namespace gnnscope {
namespace {

constexpr std::string_view ofGraph = "graph.";

/// False if the graph is not generated, or its generator has no such parameter.
bool setParameter(std::string& graph, std::string_view parameter, const std::string& value)
{
    const std::vector<std::string_view> halves = split(graph, ':');
    const auto generator = std::ranges::find(generators(), lowercase(halves.front()), &Generator::name);
    if (generator == generators().end() ||
        std::ranges::count(generator->parameters, parameter, &GeneratorParameter::name) == 0) {
        return false;
    }
    std::vector<std::string> parts;
    for (const std::string_view part : halves.size() > 1 ? split(halves[1], ',') : std::vector<std::string_view>()) {
        if (parseAssignment(part).name != parameter) {
            parts.emplace_back(part);
        }
    }
    parts.push_back(std::format("{}={}", parameter, value));
    graph = std::format("{}:{}", generator->name, joined(parts, ","));
    return true;
}

/// The baseline stays as it is, unless it is alone.
bool setOptimization(std::vector<VariantChoice>& variants, const Optimization& optimization, const std::string& value)
{
    bool taken = false;
    for (VariantChoice& choice : std::span(variants).subspan(variants.size() > 1 ? 1 : 0)) {
        if (Variant variant(choice.text); optimization.whyNot(variant.backend()).empty()) {
            variant.set(optimization, lowercase(value));
            choice.text = variant.text();
            taken = true;
        }
    }
    return taken;
}

bool hasSetting(const std::string& model, const std::string& name)
{
    // Only running its code would tell a module's.
    return moduleNamed(model) || std::ranges::count(settingsOf(openModel(model)), name, &ModelSetting::name) > 0;
}

/// Returns whether the axis changes anything of this request. Throws InputError for a value that it cannot have.
bool apply(Request& request, const std::string& axis, const std::string& value)
{
    if (setCount(request.workload, axis, value)) {
        return true;
    }
    if (axis.starts_with(ofGraph)) {
        return setParameter(request.workload.graph.name, axis.substr(ofGraph.size()), value);
    }
    if (std::ranges::count(allOptimizations(), axis, &Optimization::name) > 0) {
        return setOptimization(request.variants, findOptimization(axis), value);
    }
    const std::string setting = axis == "width" && !hasSetting(request.workload.model, axis) ? "hidden" : axis;
    if (!hasSetting(request.workload.model, setting)) {
        return false;
    }
    const std::optional<double> number =
        isOneOf(value, "true false") ? (value == "true" ? 1 : 0) : parseNumber<double>(value);
    if (!number || !std::isfinite(*number)) {
        throw InputError(std::format("{} must be a number", axis));
    }
    request.workload.settings[setting] = *number;
    return true;
}

Request requestFor(const Experiment& experiment, const std::string& graph, const std::string& model)
{
    Request request = experiment.common;
    request.workload.graph.name = graph;
    request.workload.model = model;
    std::erase_if(request.workload.settings, [&](const auto& setting) { return !hasSetting(model, setting.first); });
    return request;
}

void readAxis(const TomlFile& file, const std::string& name, const toml::node& values, Experiment& experiment)
{
    Experiment::Axis& axis = experiment.axes.emplace_back(Experiment::Axis{name});
    bool applies = false;
    for (const toml::node* item : file.items(&values)) {
        axis.values.push_back(file.text(*item));
        if (std::ranges::count(axis.values, axis.values.back()) > 1 || axis.values.size() > mostPoints) {
            file.fail(*item, "a value is given twice, or there are too many");
        }
        for (std::size_t index = 0; index < std::max(experiment.graphs.size(), experiment.models.size()); ++index) {
            Request request = requestFor(experiment, experiment.graphs[index % experiment.graphs.size()],
                                         experiment.models[index % experiment.models.size()]);
            file.at(*item, [&] { applies = apply(request, name, axis.values.back()) || applies; });
        }
    }
    if (!applies) {
        file.fail(
            values,
            std::format("the axis {} changes nothing here. An axis is threads, batch-size, events, features, a setting "
                        "of a model, graph.NAME for a generator's parameter, or an optimization of a variant",
                        inQuotes(name)));
    }
}

void readAxes(const TomlFile& file, const toml::table& table, Experiment& experiment)
{
    std::vector<std::pair<std::string, const toml::node*>> given;
    for (const auto& [key, value] : table) {
        if (!value.is_table()) {
            given.emplace_back(key.str(), &value);
            continue;
        }
        for (const auto& [inner, values] : *value.as_table()) {
            given.emplace_back(std::format("{}.{}", key.str(), inner.str()), &values);
        }
    }
    std::ranges::sort(given, {}, [](const auto& axis) { return axis.second->source().begin.line; });
    auto count = static_cast<double>(experiment.graphs.size() * experiment.models.size());
    for (const auto& [name, values] : given) {
        count *= static_cast<double>(file.items(values).size());
        if (count > mostPoints) {
            file.fail(*values, std::format("a sweep has at most {}", formatCount(mostPoints, "point")));
        }
        readAxis(file, name, *values, experiment);
    }
}

std::string listText(std::string_view key, const std::vector<std::string>& values)
{
    toml::array list;
    for (const std::string& value : values) {
        const std::optional<std::int64_t> whole = parseNumber<std::int64_t>(value);
        whole ? list.push_back(*whole) : list.push_back(value);
    }
    std::ostringstream text;
    text << toml::table{{key, list}} << '\n';
    return text.str();
}

} // namespace

Experiment Experiment::parse(const std::string& name, std::string_view text)
{
    const TomlFile file(name, text);
    const toml::table& root = file.root();
    file.requireKeys(root, std::format("title graphs models axes {}", TomlFile::requestKeys));
    Experiment experiment{.title = root.contains("title") ? file.text(root, "title")
                                                          : std::filesystem::path(name).stem().string()};
    file.readRequest(root, experiment.common);
    for (const toml::node* item : file.items(root.get("graphs"))) {
        experiment.graphs.push_back(file.nameOrPath(file.text(*item)));
    }
    for (const toml::node* item : file.items(root.get("models"))) {
        experiment.models.push_back(file.model(*item));
    }
    experiment.models.resize(std::max<std::size_t>(experiment.models.size(), 1), usualModel(false));
    if (experiment.graphs.empty() || experiment.common.variants.empty() ||
        std::ssize(experiment.common.variants) > mostVariants ||
        experiment.graphs.size() * experiment.models.size() > mostPoints) {
        file.fail(root, std::format("an experiment needs graphs, and from 1 to {} variants, for at most {}",
                                    mostVariants, formatCount(mostPoints, "point")));
    }
    for (const auto& [setting, value] : experiment.common.workload.settings) {
        if (std::ranges::none_of(experiment.models,
                                 [&](const std::string& model) { return hasSetting(model, setting); })) {
            file.fail(*root["settings"][setting].node(), "no model here has the setting " + inQuotes(setting));
        }
    }
    if (root.contains("axes")) {
        readAxes(file, file.table(*root.get("axes")), experiment);
    }
    return experiment;
}

Experiment Experiment::open(const std::string& name)
{
    return parse(name, fileOrBuiltIn("experiment", name));
}

std::string Experiment::text() const
{
    const Workload& workload = common.workload;
    toml::table root{{"title", title}, {"task", workload.task}};
    const auto addUnless = [&](std::string_view key, const auto& value, const auto& usual) {
        if (value != usual) {
            root.insert(key, value);
        }
    };
    addUnless("rounds", common.rounds, 0);
    addUnless("time-limit", common.timeLimitSeconds, Request().timeLimitSeconds);
    addUnless("caches", common.whatIf.caches, "");
    addUnless("threads", workload.threads, 0);
    addUnless("seed", static_cast<std::int64_t>(workload.seed), 0);
    addUnless("features", workload.graph.features, 0);
    addUnless("classes", workload.graph.classes, 0);
    addUnless("undirected", workload.graph.undirected, false);
    addUnless("events", workload.events, 0);
    addUnless("batch-size", workload.batchSize.value_or(0), 0);
    addUnless("source", workload.source, "");
    addUnless("epochs", workload.epochs, 0);
    addUnless("predict", workload.predict, "");
    addUnless("predict-type", workload.predictType, "");
    addUnless("decoder", workload.decoder, "");
    addUnless("negatives", workload.negatives, 1);
    addUnless("groups", workload.groups, "degree");
    if (workload.inverseRelations) {
        root.insert("inverse-relations", *workload.inverseRelations);
    }
    std::vector<std::string> variants;
    std::ranges::transform(common.variants, std::back_inserter(variants), &VariantChoice::text);
    std::vector<std::string> fanouts;
    std::ranges::transform(workload.fanouts, std::back_inserter(fanouts),
                           [](int count) { return std::to_string(count); });
    toml::table settings;
    for (const auto& [name, value] : workload.settings) {
        settings.insert(name, value);
    }
    // A table would put its keys in the order of the alphabet, and the order of the axes matters.
    std::ostringstream text;
    text << root << '\n'
         << listText("graphs", graphs) << listText("models", models) << listText("variants", variants)
         << (workload.fanouts != Workload().fanouts ? listText("fanouts", fanouts) : "") << "\n[settings]\n"
         << settings << "\n\n[axes]\n";
    std::ranges::for_each(axes, [&](const Axis& axis) { text << listText(axis.name, axis.values); });
    return text.str();
}

std::vector<Experiment::Point> Experiment::points() const
{
    std::vector<Point> all;
    for (const std::string& graph : graphs) {
        for (const std::string& model : models) {
            const auto shortName = [](const std::string& name) {
                return std::filesystem::path(name).filename().string();
            };
            all.push_back(
                {requestFor(*this, graph, model),
                 {.title = title, .coordinates = {{"graph", shortName(graph)}, {"model", shortName(model)}}}});
        }
    }
    for (const Axis& axis : axes) {
        for (const Point& before : std::exchange(all, {})) {
            for (const std::string& value : axis.values) {
                all.push_back(before);
                apply(all.back().request, axis.name, value);
                all.back().place.coordinates.emplace_back(axis.name, value);
            }
        }
    }
    std::string digest;
    std::ranges::for_each(
        all, [&](const Point& point) { digest = digestOf(digest + encode(Command{.request = point.request})); });
    for (int index = 0; index < std::ssize(all); ++index) {
        SweepPoint& place = all[index].place;
        place = {digest, title, index, static_cast<int>(all.size()), place.coordinates};
    }
    return all;
}

std::vector<std::string> exampleExperiments()
{
    return embeddedNames("experiments");
}

} // namespace gnnscope
