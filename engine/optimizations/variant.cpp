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

/// The result lives as long as the declaration.
std::string_view declaredValue(const Optimization& optimization, std::string_view value)
{
    if (value == "on" || value == "true") {
        return optimization.choices.front().value;
    }
    if (value == switchedOff || value == "false" || value == "none") {
        return switchedOff;
    }
    std::vector<std::string> known{std::string(switchedOff)};
    for (const Optimization::Choice& choice : optimization.choices) {
        if (choice.value == value) {
            return choice.value;
        }
        known.emplace_back(choice.value);
    }
    throw InputError(
        std::format("{} cannot be {}; choose from {}", optimization.name, inQuotes(value), joined(known, ", ")));
}

} // namespace

Variant::Variant(std::string_view text)
try {
    const std::vector<std::string_view> parts = split(text, ',');
    m_backend = findNamed(allBackends(), "back end", lowercase(trimmed(parts.front())));
    std::set<const Optimization*> named;
    for (const std::string_view part : std::span(parts).subspan(1)) {
        const Assignment assignment = parseAssignment(part);
        const Optimization& optimization = *findNamed(allOptimizations(), "optimization", assignment.name);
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
    return changed != m_changes.end() ? changed->second : optimization.usualValue(*m_backend);
}

void Variant::set(const Optimization& optimization, std::string_view value)
{
    if (const std::string_view reason = optimization.whyNot(*m_backend); !reason.empty()) {
        throw InputError(std::format("{} does not apply to {}: {}", optimization.name, m_backend->name, reason));
    }
    const std::string_view declared = declaredValue(optimization, value);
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
