#include "engine/optimizations/variant.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

template <class Item>
const Item* findNamed(std::span<const Item> items, std::string_view kind, std::string name)
{
    std::ranges::replace(name, '_', '-');
    const auto found = std::ranges::find(items, name, &Item::name);
    if (found == items.end()) {
        throw InputError(unknownName(kind, name, namesOf(items)));
    }
    return &*found;
}

std::string declaredValue(const Optimization& optimization, std::string value)
{
    static const std::map<std::string_view, std::string_view> otherSpellings{
        {"neighbor", "neighbour"}, {"graphsaint", "saint"}, {"bfloat16", "bf16"}, {"float32", "fp32"}};
    std::ranges::replace(value, '_', '-');
    value = otherSpellings.contains(value) ? otherSpellings.at(value) : value;
    if (value == "on" || value == "true") {
        return std::string(optimization.choices.front().value);
    }
    if (isOneOf(value, "off false none") || value == optimization.offValue) {
        return std::string(switchedOff);
    }
    if (optimization.readValue != nullptr) {
        return optimization.readValue(value);
    }
    std::vector<std::string> known{std::string(optimization.offValue)};
    for (const Optimization::Choice& choice : optimization.choices) {
        if (choice.value == value) {
            return value;
        }
        known.emplace_back(choice.value);
    }
    const auto [least, most] = optimization.numbers;
    if (const std::optional<int> number = parseNumber<int>(value); number && *number >= least && *number <= most) {
        return std::to_string(*number);
    }
    throw InputError(std::format("{} cannot be {}; choose from {}{}", optimization.name, inQuotes(value),
                                 joined(known, ", "),
                                 least <= most ? std::format(", or any number from {} to {}", least, most) : ""));
}

/// At the commas that are not within double quotes.
std::vector<std::string_view> partsOf(std::string_view text)
{
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    bool quoted = false;
    for (std::size_t index = 0; index < text.size(); ++index) {
        quoted = quoted != (text[index] == '"');
        if (text[index] == ',' && !quoted) {
            parts.push_back(text.substr(start, index - start));
            start = index + 1;
        }
    }
    if (quoted) {
        throw InputError("a double quote is not closed");
    }
    parts.push_back(text.substr(start));
    return parts;
}

std::string withoutQuotes(const std::string& value)
{
    return value.size() > 1 && value.starts_with('"') && value.ends_with('"') ? value.substr(1, value.size() - 2)
                                                                              : value;
}

std::string quotedIfNeeded(const std::string& value)
{
    return value.find(',') == std::string::npos ? value : '"' + value + '"';
}

void requirePlainText(std::string_view what, std::string_view text)
{
    if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' ' || letter == '"'; })) {
        throw InputError(std::format("{} cannot hold a double quote or a control character", what));
    }
}

} // namespace

const Optimization& findOptimization(std::string_view name)
{
    return *findNamed(allOptimizations(), "optimization", std::string(name));
}

Variant::Variant(std::string_view text)
try {
    const std::vector<std::string_view> parts = partsOf(text);
    m_backend = findNamed(allBackends(), "back end", lowercase(trimmed(parts.front())));
    std::set<std::string> named;
    for (const std::string_view part : std::span(parts).subspan(1)) {
        if (const std::string name = read(part); !named.insert(name).second) {
            throw InputError(std::format("{} is given twice", name));
        }
    }
} catch (const InputError& error) {
    throw InputError(std::format("variant {}: {}", inQuotes(text), error.what()));
}

std::string Variant::read(std::string_view part)
{
    constexpr std::string_view settingPrefix = "set.";
    const Assignment assignment = parseAssignment(part);
    const std::string value = withoutQuotes(assignment.value.value_or(""));
    if (isOneOf(assignment.name, "label model") && trimmed(value).empty()) {
        throw InputError(std::format("{0} needs a value, as in {0}=gat", assignment.name));
    }
    if (assignment.name == "label") {
        *this = withLabel(value);
        return assignment.name;
    }
    if (assignment.name == "model") {
        *this = withModel({value, m_model.settings});
        return assignment.name;
    }
    if (assignment.name.starts_with(settingPrefix)) {
        // Unlike our own names, a model's settings keep their letter case.
        const std::string name(trimmed(split(part, '=').front()).substr(settingPrefix.size()));
        const std::optional<double> number = parseNumber<double>(value);
        if (name.empty() || !number || !std::isfinite(*number)) {
            throw InputError("expected set.NAME=NUMBER, such as set.hidden=128");
        }
        m_model.settings[name] = *number;
        return std::string(settingPrefix) + name;
    }
    const Optimization& optimization = findOptimization(assignment.name);
    set(optimization, lowercase(assignment.value.value_or("on")));
    return std::string(optimization.name);
}

bool Variant::lacksPrerequisiteOf(const Optimization& optimization) const
{
    return !optimization.needs.empty() && value(findOptimization(optimization.needs)) == switchedOff;
}

Variant Variant::withLabel(std::string_view label) const
{
    constexpr std::size_t longestLabel = 60;
    requirePlainText("a label", label);
    if (shortened(label, longestLabel) != label) {
        throw InputError(std::format("a label has at most {} characters", longestLabel));
    }
    Variant labelled = *this;
    labelled.m_label = trimmed(label);
    return labelled;
}

Variant Variant::withModel(ModelChange change) const
{
    requirePlainText("a model's name", change.model);
    Variant changed = *this;
    changed.m_model = std::move(change);
    return changed;
}

std::string_view Variant::value(const Optimization& optimization) const
{
    const auto changed = m_changes.find(&optimization);
    return changed != m_changes.end() ? std::string_view(changed->second) : optimization.usualValue(*m_backend);
}

void Variant::set(const Optimization& optimization, std::string_view value)
{
    if (const std::string_view reason = optimization.whyNot(*m_backend); !reason.empty()) {
        throw InputError(std::format("{} does not apply to {}: {}", optimization.name, m_backend->name, reason));
    }
    const std::string declared = declaredValue(optimization, std::string(value));
    if (declared == optimization.usualValue(*m_backend)) {
        m_changes.erase(&optimization);
    } else {
        m_changes[&optimization] = declared;
    }
}

Variant Variant::withBackend(const Backend& backend) const
{
    Variant moved = Variant(backend.name).withModelOf(*this).withLabel(m_label);
    for (const auto& [optimization, value] : m_changes) {
        if (optimization->whyNot(backend).empty()) {
            moved.set(*optimization, value);
        }
    }
    return moved;
}

Variant Variant::forTask(std::string_view task) const
{
    const std::string_view baseline = task == "bfs" ? "cpu-plain" : "torch-scatter";
    Variant fitting =
        m_backend->whyNotFor(task).empty() ? *this : Variant(m_backend->tuned ? "cpu" : baseline).withModelOf(*this);
    if (task == "bfs") {
        fitting.m_model = {};
    }
    std::erase_if(fitting.m_changes, [&](const auto& change) { return !change.first->whyNotFor(task).empty(); });
    return fitting;
}

void Variant::requireFits(std::string_view task) const
{
    if (task == "bfs" && !m_model.empty()) {
        throw InputError(std::format("variant {}: a search runs no model", inQuotes(text())));
    }
    if (const std::string_view reason = m_backend->whyNotFor(task); !reason.empty()) {
        throw InputError(std::format("variant {}: {} cannot run this. {}", inQuotes(text()), m_backend->name, reason));
    }
    for (const auto& [optimization, value] : m_changes) {
        if (const std::string_view reason = optimization->whyNotFor(task); !reason.empty() && value != switchedOff) {
            throw InputError(
                std::format("variant {}: {} does not apply to {}: {}", inQuotes(text()), optimization->name,
                            task == "stream" ? "a temporal model" : std::format("the task {}", task), reason));
        }
    }
}

Variant Variant::exact() const
{
    Variant kept = *this;
    std::erase_if(kept.m_changes, [this](const auto& change) { return change.first->changesResultsOn(*m_backend); });
    return kept;
}

std::string Variant::text() const
{
    std::string text(m_backend->name);
    for (const auto& [optimization, value] : m_changes) {
        text += std::format(",{}{}", optimization->name, value == "on" ? "" : std::format("={}", value));
    }
    if (!m_model.model.empty()) {
        text += ",model=" + quotedIfNeeded(m_model.model);
    }
    for (const auto& [name, value] : m_model.settings) {
        text += std::format(",set.{}={}", name, value);
    }
    return m_label.empty() ? text : text + ",label=" + quotedIfNeeded(m_label);
}

Tuning Variant::tuning() const
{
    Tuning tuning;
    for (const Optimization& optimization : allOptimizations()) {
        if (value(optimization) != switchedOff) {
            optimization.apply(tuning, value(optimization));
        }
    }
    return tuning;
}

} // namespace gnnscope
