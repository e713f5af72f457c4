#include "app/scripts/toml_file.h"

#include "engine/language/model_file.h"
#include "engine/optimizations/variant.h"
#include "resources/resources.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

#include <cmath>
#include <format>

namespace gnnscope {

std::string fileOrBuiltIn(std::string_view kind, const std::string& name)
{
    if (std::error_code ignored;
        std::filesystem::is_regular_file(name, ignored) || name.find_first_of("./") != std::string::npos) {
        return readSmallFile(name, largestTomlFile);
    }
    const std::vector<std::string> known = embeddedNames(std::format("{}s", kind));
    const std::optional<int> number = parseNumber<int>(name);
    for (const std::string& each : known) {
        if (each == name || (number && number == parseNumber<int>(split(each, '-').front()))) {
            return std::string(embeddedResources().at(std::format("{}s/{}.toml", kind, each)));
        }
    }
    throw InputError(unknownName(kind, name, known));
}

TomlFile::TomlFile(std::string name, std::string_view text) : m_name(std::move(name))
{
    try {
        m_root = toml::parse(text);
    } catch (const toml::parse_error& error) {
        throw InputError(std::format("{}:{}: {}", m_name, error.source().begin.line, error.description()));
    }
}

void TomlFile::fail(const toml::node& place, std::string_view cause) const
{
    throw InputError(std::format("{}:{}: {}", m_name, place.source().begin.line, cause));
}

void TomlFile::at(const toml::node& place, const std::function<void()>& action) const
try {
    action();
} catch (const InputError& error) {
    fail(place, error.what());
}

void TomlFile::requireKeys(const toml::table& table, std::string_view known) const
{
    for (const auto& [key, value] : table) {
        if (!isOneOf(key.str(), known)) {
            const std::vector<std::string_view> names = split(known, ' ');
            fail(value, unknownName("key", key.str(), {names.begin(), names.end()}));
        }
    }
}

const toml::table& TomlFile::table(const toml::node& node) const
{
    if (!node.is_table()) {
        fail(node, "expected a table of keys and values");
    }
    return *node.as_table();
}

std::vector<const toml::node*> TomlFile::items(const toml::node* node) const
{
    if (node == nullptr || !node->is_array()) {
        return node == nullptr ? std::vector<const toml::node*>() : std::vector{node};
    }
    if (node->as_array()->empty()) {
        fail(*node, "the list is empty");
    }
    std::vector<const toml::node*> all;
    std::ranges::transform(*node->as_array(), std::back_inserter(all), [](const toml::node& item) { return &item; });
    return all;
}

std::string TomlFile::text(const toml::node& node) const
{
    if (node.is_integer()) {
        return std::to_string(node.value_or(std::int64_t{0}));
    }
    if (node.is_number() || node.is_boolean()) {
        return node.is_boolean() ? std::format("{}", node.value_or(false)) : std::format("{}", node.value_or(0.0));
    }
    if (!node.is_string()) {
        fail(node, "expected a number, or text in quotes");
    }
    return std::string(trimmed(node.value_or(std::string())));
}

std::string TomlFile::text(const toml::table& table, std::string_view key) const
{
    return table.contains(key) ? text(*table.get(key)) : "";
}

double TomlFile::number(const toml::node& node, double least, double most) const
{
    const std::optional<double> value =
        node.is_boolean() ? (node.value_or(false) ? 1 : 0) : parseNumber<double>(text(node));
    if (!value || std::isnan(*value) || *value < least || *value > most) {
        fail(node, std::format("expected a number from {:g} to {:g}", least, most));
    }
    return *value;
}

std::string TomlFile::nameOrPath(const std::string& text) const
{
    const std::filesystem::path path = std::filesystem::absolute(m_name).parent_path() / text;
    std::error_code ignored;
    return exists(path, ignored) || text.find('/') != std::string::npos ? path.lexically_normal().string() : text;
}

std::string TomlFile::model(const toml::node& node, const std::string& given) const
{
    if (std::optional<ModuleName> module = moduleNamed(given)) {
        module->file = module->isExample() ? module->file
                                           : (std::filesystem::absolute(m_name).parent_path() / module->file).string();
        return absoluteModuleName(*module);
    }
    std::string name = std::ranges::count(builtInModels(), given, &ModelFile::name) > 0 ? given : nameOrPath(given);
    at(node, [&] { settingsOf(openModel(name)); });
    return name;
}

void TomlFile::readRequest(const toml::table& table, Request& request) const
{
    Workload& workload = request.workload;
    const std::map<std::string_view, std::string*> texts{
        {"source", &workload.source}, {"caches", &request.whatIf.caches},      {"predict", &workload.predict},
        {"groups", &workload.groups}, {"predict-type", &workload.predictType}, {"decoder", &workload.decoder}};
    for (const auto& [key, value] : table) {
        const std::string_view name = key.str();
        if (isOneOf(name, "threads seed features classes events batch-size epochs negatives")) {
            const std::string given = text(value);
            at(value, [&] { setCount(workload, name, given); });
        } else if (name == "task") {
            workload.task = lowercase(text(value));
            if (!isOneOf(workload.task, "infer train minibatch bfs")) {
                fail(value, unknownName("task", workload.task, {"infer", "train", "minibatch", "bfs"}));
            }
        } else if (texts.contains(name)) {
            *texts.at(name) = text(value);
        } else if (name == "inverse-relations") {
            workload.inverseRelations = number(value, 0, 1) != 0;
        } else if (name == "undirected") {
            workload.graph.undirected = number(value, 0, 1) != 0;
        } else if (name == "rounds") {
            request.rounds = static_cast<int>(number(value, 1, mostRounds));
        } else if (name == "time-limit") {
            request.timeLimitSeconds = number(value, 0.001, 1e6);
        }
    }
    if (table.contains("fanouts")) {
        workload.fanouts.clear();
        std::ranges::transform(
            items(table.get("fanouts")), std::back_inserter(workload.fanouts),
            [this](const toml::node* item) { return static_cast<int>(number(*item, -1, INT32_MAX)); });
    }
    if (table.contains("settings")) {
        for (const auto& [name, value] : this->table(*table.get("settings"))) {
            workload.settings[std::string(name.str())] = number(value, -1e12, 1e12);
        }
    }
    request.variants.resize(table.contains("variants") ? 0 : request.variants.size());
    for (const toml::node* item : items(table.get("variants"))) {
        std::string given = text(*item);
        ModelChange change;
        at(*item, [&] { change = Variant(given).modelChange(); });
        change.model = change.model.empty() ? "" : model(*item, change.model);
        at(*item, [&] { given = Variant(given).withModel(change).text(); });
        request.variants.push_back({given, static_cast<int>(request.variants.size())});
    }
}

bool setCount(Workload& workload, std::string_view name, std::string_view value)
{
    if (!isOneOf(name, "threads seed features classes events batch-size epochs negatives")) {
        return false;
    }
    const int least = name == "seed" ? 0 : 1;
    const int most = name == "threads" ? mostThreads : INT32_MAX;
    const int count = parseNumber<int>(value).value_or(-1);
    if (count < least || count > most) {
        throw InputError(std::format("{} must be a whole number from {} to {}", name, least, most));
    }
    const std::map<std::string_view, int*> plain{{"threads", &workload.threads},
                                                 {"features", &workload.graph.features},
                                                 {"classes", &workload.graph.classes},
                                                 {"epochs", &workload.epochs},
                                                 {"negatives", &workload.negatives}};
    if (plain.contains(name)) {
        *plain.at(name) = count;
    } else if (name == "seed") {
        workload.seed = count;
    } else if (name == "events") {
        workload.events = count;
    } else {
        workload.batchSize = count;
    }
    return true;
}

} // namespace gnnscope
