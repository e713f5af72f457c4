#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gnnscope {

/// Numbers texts in the order of their first appearance.
class NameTable {
public:
    NameTable() = default;
    NameTable(const NameTable&) = delete;
    NameTable& operator=(const NameTable&) = delete;

    int count() const { return static_cast<int>(m_names.size()); }
    const std::deque<std::string>& names() const { return m_names; }

    std::optional<int> find(std::string_view name) const
    {
        const auto found = m_numbers.find(name);
        return found != m_numbers.end() ? std::optional(found->second) : std::nullopt;
    }

    int findOrAdd(std::string_view name)
    {
        if (const std::optional<int> known = find(name)) {
            return *known;
        }
        m_numbers.emplace(m_names.emplace_back(name), m_numbers.size());
        return count() - 1;
    }

private:
    std::deque<std::string> m_names; ///< a deque, because the keys below point into it
    std::unordered_map<std::string_view, int> m_numbers;
};

} // namespace gnnscope
