#include "engine/optimizations/variant.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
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

} // namespace

const Optimization& findOptimization(std::string_view name)
{
    return *findNamed(allOptimizations(), "optimization", std::string(name));
}

Variant::Variant(std::string_view text)
try {
    const std::vector<std::string_view> parts = split(text, ',');
    m_backend = findNamed(allBackends(), "back end", lowercase(trimmed(parts.front())));
    std::set<const Optimization*> named;
    for (const std::string_view part : std::span(parts).subspan(1)) {
        const Assignment assignment = parseAssignment(part);
        const Optimization& optimization = findOptimization(assignment.name);
        if (!named.insert(&optimization).second) {
            throw InputError(std::format("{} is given twice", optimization.name));
        }
        set(optimization, lowercase(assignment.value.value_or("on")));
    }
} catch (const InputError& error) {
    throw InputError(std::format("variant {}: {}", inQuotes(text), error.what()));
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
    Variant moved(backend.name);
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
    Variant fitting = m_backend->whyNotFor(task).empty() ? *this : Variant(m_backend->tuned ? "cpu" : baseline);
    std::erase_if(fitting.m_changes, [&](const auto& change) { return !change.first->whyNotFor(task).empty(); });
    return fitting;
}

void Variant::requireFits(std::string_view task) const
{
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
    return text;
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
