#include "engine/weights/module_match.h"

#include "support/text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

std::string moduleOf(const std::string& key)
{
    return key.substr(0, key.starts_with("convs.") ? key.find('.', std::string_view("convs.").size()) + 1
                                                   : key.rfind('.') + 1);
}

bool isSameName(const std::string& prefix, const std::string& module)
{
    return prefix == module || prefix.ends_with("." + module);
}

/// What a module's name says of its place in the model: below 0 early, above 0 late, and 0 nothing.
int placeInWords(std::string_view name)
{
    std::string words = lowercase(name);
    std::ranges::replace_if(words, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
    for (const std::string_view word : split(words, ' ')) {
        if (isOneOf(word, "in input first init initial pre start stem enc encoder embed embedding")) {
            return -1;
        }
        if (isOneOf(word, "out output last final post end head dec decoder classifier")) {
            return 1;
        }
    }
    return 0;
}

/// Likewise for each part of a name such as `encoder.conv_out.`, the outermost first.
std::array<int, 8> placeInName(const std::string& prefix)
{
    std::array<int, 8> places{};
    const std::vector<std::string_view> parts = split(prefix, '.');
    std::ranges::transform(parts | std::views::take(places.size()), places.begin(), placeInWords);
    return places;
}

std::string withoutDigits(std::string name)
{
    std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    return name;
}

/// Sorts them, and returns whether that order can be trusted. A state_dict lists modules as they were declared, which
/// need not be as they are called. Numbers and words such as `in` and `out` decide. Other names count only where their
/// alphabetical order is that of the file too.
bool putInOrder(std::vector<std::string>& prefixes)
{
    std::ranges::stable_sort(prefixes, {}, placeInName);
    std::vector<std::string> stems;
    std::ranges::transform(prefixes, std::back_inserter(stems), withoutDigits);
    std::ranges::sort(prefixes, {},
                      [](const std::string& name) { return std::pair(placeInName(name), inNaturalOrder(name)); });
    return std::ranges::equal(stems, prefixes, {}, {}, withoutDigits);
}

} // namespace

ModuleMatch::ModuleMatch(const Model& model, const StateDict& tensors)
{
    for (const auto& [key, array] : tensors) {
        m_savedKeys.push_back(key);
        m_unused[key] = array.shape();
    }
    for (const ParameterShape& shape : model.parameters) {
        const std::string module = moduleOf(shape.key);
        auto found = std::ranges::find(m_modules, module, &std::pair<std::string, Members>::first);
        if (found == m_modules.end()) {
            found = m_modules.insert(found, {module, {}});
        }
        found->second[shape.key.substr(module.size())] = shape.savedShape;
    }
    if (matchByName()) {
        return;
    }
    // A layer's `lin` would also fit a plain Linear, so what has more and longer keys chooses first.
    std::map<std::pair<std::size_t, Members>, std::vector<std::string>, std::greater<>> alike;
    for (const auto& [module, members] : m_modules) {
        std::size_t letters = 0;
        std::ranges::for_each(members, [&](const auto& member) { letters += member.first.size(); });
        alike[{letters, members}].push_back(module);
    }
    for (const auto& [kind, modules] : alike) {
        matchAlike(kind.second, modules);
    }
}

bool ModuleMatch::matchByName()
{
    Members all;
    for (const auto& [module, members] : m_modules) {
        for (const auto& [rest, shape] : members) {
            all[module + rest] = shape;
        }
    }
    const std::vector<std::string> wrappers = all.empty() ? std::vector<std::string>() : prefixesThatFit(all);
    for (const auto& [module, members] : m_modules) {
        m_prefixes[module] = (wrappers.empty() ? "" : wrappers.front()) + module;
    }
    return !wrappers.empty();
}

std::vector<std::string> ModuleMatch::prefixesThatFit(const Members& members) const
{
    const std::string& first = members.begin()->first;
    std::vector<std::string> prefixes;
    for (const std::string& key : m_savedKeys) {
        if (!isSameName(key, first)) {
            continue;
        }
        const std::string prefix = key.substr(0, key.size() - first.size());
        const auto isThere = [&](const auto& member) {
            const auto found = m_unused.find(prefix + member.first);
            return found != m_unused.end() && found->second == member.second;
        };
        if (std::ranges::all_of(members, isThere)) {
            prefixes.push_back(prefix);
        }
    }
    return prefixes;
}

void ModuleMatch::matchAlike(const Members& members, const std::vector<std::string>& modules)
{
    std::vector<std::string> prefixes = prefixesThatFit(members);
    const auto namesakeOf = [&](const std::string& module) {
        return std::ranges::find_if(prefixes, [&](const std::string& prefix) { return isSameName(prefix, module); });
    };
    const bool allNamed =
        std::ranges::all_of(modules, [&](const std::string& each) { return namesakeOf(each) != prefixes.end(); });
    if (!allNamed && prefixes.size() > modules.size()) {
        // Such as the whole model, whose `lin.weight` looks like a layer's.
        const auto holdsMore = [&](const std::string& prefix) {
            return std::ranges::any_of(m_savedKeys, [&](const std::string& key) {
                return key.starts_with(prefix) && key.ends_with("weight") &&
                       !members.contains(key.substr(prefix.size()));
            });
        };
        if (std::ssize(prefixes) - std::ranges::count_if(prefixes, holdsMore) >= std::ssize(modules)) {
            std::erase_if(prefixes, holdsMore);
        }
    }
    if (!allNamed && !putInOrder(prefixes) && modules.size() > 1) {
        std::vector<std::string> shown;
        std::ranges::transform(prefixes, std::back_inserter(shown),
                               [](const std::string& each) { return inQuotes(each + "*"); });
        m_ambiguity = std::format("the order of {} is ambiguous: they have the same shapes, and their names do not say "
                                  "which comes first. Number them, or rename them to {}",
                                  joined(shown, ", "), joined(modules, "*, ") + "*");
    }
    for (std::size_t place = 0; place < std::min(modules.size(), prefixes.size()); ++place) {
        const std::string& prefix = m_prefixes[modules[place]] =
            allNamed ? *namesakeOf(modules[place]) : prefixes[place];
        std::ranges::for_each(members, [&](const auto& member) { m_unused.erase(prefix + member.first); });
    }
}

std::string ModuleMatch::savedKey(const std::string& key) const
{
    const auto prefix = m_prefixes.find(moduleOf(key));
    std::string matched = prefix == m_prefixes.end() ? key : prefix->second + key.substr(prefix->first.size());
    if (std::ranges::count(m_savedKeys, matched) > 0) {
        return matched;
    }
    // A namesake of another shape is what a message about the mismatch should name.
    const auto namesake =
        std::ranges::find_if(m_unused, [&](const auto& saved) { return isSameName(saved.first, key); });
    return namesake != m_unused.end() ? namesake->first : matched;
}

std::vector<std::string> ModuleMatch::notes() const
{
    std::vector<std::string> notes;
    for (const auto& [module, prefix] : m_prefixes) {
        if (!prefix.ends_with(module)) {
            notes.push_back(
                std::format("The weights {} are taken for {}*, by their shapes and the order of their names.",
                            inQuotes(prefix + "*"), module));
        }
    }
    return notes;
}

} // namespace gnnscope
