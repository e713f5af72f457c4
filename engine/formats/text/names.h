#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gnnscope {

/// Numbers texts in the order of their first appearance. An é is the same whether Unicode has it as one letter or two.
class NameTable {
public:
    NameTable() = default;
    NameTable(const NameTable&) = delete;
    NameTable& operator=(const NameTable&) = delete;

    int count() const { return static_cast<int>(m_names.size()); }
    const std::deque<std::string>& names() const { return m_names; }

    std::optional<int> find(std::string_view name) const;
    int findOrAdd(std::string_view name);

    /// A warning if two of the names are nearly the same. `what` they are is said in the plural.
    std::optional<std::string> warningOfCase(std::string_view what) const;

private:
    std::deque<std::string> m_names; ///< a deque, because the keys below point into it
    std::unordered_map<std::string_view, int> m_numbers;
};

} // namespace gnnscope
