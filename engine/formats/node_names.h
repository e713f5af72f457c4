#pragma once

#include "engine/graph/graph.h"

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gnnscope {

/// Numbers the ids of a file in the order of their first appearance.
class NodeNames {
public:
    NodeId count() const { return static_cast<NodeId>(m_rows.size()); }

    std::optional<NodeId> find(std::string_view name) const
    {
        const auto found = m_rows.find(name);
        return found != m_rows.end() ? std::optional(found->second) : std::nullopt;
    }

    NodeId findOrAdd(std::string_view name)
    {
        const std::optional<NodeId> known = find(name);
        return known ? *known : m_rows.emplace(name, count()).first->second;
    }

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void; // NOLINT(readability-identifier-naming): looked up by this name
    };

    std::unordered_map<std::string, NodeId, Hash, std::equal_to<>> m_rows;
};

} // namespace gnnscope
