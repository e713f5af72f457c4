#include "engine/formats/text/names.h"

#include "support/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <memory>

namespace gnnscope {
namespace {

bool isAscii(std::string_view text)
{
    return std::ranges::all_of(text, [](unsigned char letter) { return letter < 128; });
}

/// Bytes that are not UTF-8 stay as they are.
std::string normalized(std::string_view text, int options)
{
    utf8proc_uint8_t* letters = nullptr;
    const utf8proc_ssize_t count = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                std::ssize(text), &letters, static_cast<utf8proc_option_t>(options));
    const std::unique_ptr<void, void (*)(void*)> owner(letters, std::free);
    return count < 0 ? std::string(text) : std::string(letters, letters + count);
}

} // namespace

std::optional<int> NameTable::find(std::string_view name) const
{
    auto found = m_numbers.find(name);
    if (found == m_numbers.end() && !isAscii(name)) {
        found = m_numbers.find(normalized(name, UTF8PROC_COMPOSE));
    }
    return found != m_numbers.end() ? std::optional(found->second) : std::nullopt;
}

int NameTable::findOrAdd(std::string_view name)
{
    if (const std::optional<int> known = find(name)) {
        return *known;
    }
    m_names.push_back(isAscii(name) ? std::string(name) : normalized(name, UTF8PROC_COMPOSE));
    m_numbers.emplace(m_names.back(), count() - 1);
    return count() - 1;
}

std::optional<std::string> NameTable::warningOfCase(std::string_view what) const
{
    std::unordered_map<std::string, const std::string*> byFolded;
    for (const std::string& name : m_names) {
        std::string folded =
            isAscii(name) ? lowercase(name) : normalized(name, UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_COMPOSE);
        folded.resize(folded.size() - (folded.ends_with('.') ? 1 : 0));
        if (folded == name) {
            continue;
        }
        const auto plain = m_numbers.find(folded);
        const std::string* twin =
            plain != m_numbers.end() ? &m_names[plain->second] : byFolded.emplace(folded, &name).first->second;
        if (twin != &name) {
            return std::format(
                "{} and {} differ only in letter case, width or a final point, and are taken for two {}.",
                inQuotes(*twin), inQuotes(name), what);
        }
    }
    return std::nullopt;
}

} // namespace gnnscope
