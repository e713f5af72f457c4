#pragma once

#include "engine/formats/text/names.h"
#include "engine/formats/text/table.h"

#include <span>

namespace gnnscope {

using IdKeys = std::vector<std::uint64_t>;

/// Turns a file's ids into rows: numbers in ascending order, however long, and names in that of their first appearance.
class IdSpace {
public:
    explicit IdSpace(bool named) : m_named(named) {}

    /// Stands for the id until number() is called. A number below 2^63 is its own key.
    std::uint64_t keyOf(std::string_view field, const TextTable& table);

    bool isNamed() const { return m_named; }
    const NameTable& texts() const { return m_texts; }

    struct Column {
        IdKeys& keys; ///< freed
        std::vector<NodeId>& nodes;
    };

    /// Fills each column with its nodes, counted from `firstNode`, and returns the id of each node.
    NodeIds number(std::span<const Column> columns, NodeId firstNode, int threads) const;

private:
    bool m_named;
    NameTable m_texts; ///< names, or numbers that are too long to be keys
};

} // namespace gnnscope
