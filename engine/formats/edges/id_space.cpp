#include "engine/formats/edges/id_space.h"

#include "support/parallel.h"
#include "support/text.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <format>
#include <utility>

namespace gnnscope {
namespace {

constexpr std::uint64_t firstTextKey = std::uint64_t{1} << 63;

/// For keys that leave few gaps.
class KeyArray {
public:
    KeyArray(std::uint64_t least, std::uint64_t most) : m_least(least), m_nodes(most - least + 1) {}

    /// Threads may add at the same time.
    void add(std::uint64_t key)
    {
        // Writing only once keeps the cache line shared between the threads.
        if (const std::atomic_ref mark((*this)[key]); mark.load(std::memory_order_relaxed) == 0) {
            mark.store(1, std::memory_order_relaxed);
        }
    }

    NodeId& operator[](std::uint64_t key) { return m_nodes[key - m_least]; }

    IdKeys keys() const
    {
        IdKeys present;
        for (std::size_t offset = 0; offset < m_nodes.size(); ++offset) {
            if (m_nodes[offset] != 0) {
                present.push_back(m_least + offset);
            }
        }
        return present;
    }

private:
    std::uint64_t m_least;
    std::vector<NodeId> m_nodes;
};

/// For scattered keys: open addressing, which is several times as fast as std::unordered_map here.
class KeyHash {
public:
    void add(std::uint64_t key)
    {
        if (Slot& slot = slotOf(key); slot.key == vacant) {
            slot.key = key;
            if (2 * ++m_count > m_slots.size()) {
                for (const Slot& old : std::exchange(m_slots, std::vector<Slot>(2 * m_slots.size()))) {
                    slotOf(old.key) = old;
                }
            }
        }
    }

    NodeId& operator[](std::uint64_t key) { return slotOf(key).node; }

    IdKeys keys() const
    {
        IdKeys present;
        for (const Slot& slot : m_slots) {
            if (slot.key != vacant) {
                present.push_back(slot.key);
            }
        }
        std::ranges::sort(present);
        return present;
    }

private:
    static constexpr std::uint64_t vacant = UINT64_MAX;

    struct Slot {
        std::uint64_t key = vacant;
        NodeId node = 0;
    };

    Slot& slotOf(std::uint64_t key)
    {
        const std::size_t mask = m_slots.size() - 1;
        std::size_t index = ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15) >> std::countl_zero(mask);
        while (m_slots[index].key != key && m_slots[index].key != vacant) {
            index = (index + 1) & mask;
        }
        return m_slots[index];
    }

    std::vector<Slot> m_slots = std::vector<Slot>(1024);
    std::size_t m_count = 0;
};

/// Returns the distinct keys in the order of their nodes. `arrange` may change that from the ascending one.
template <class Table, class Arrange>
IdKeys numberWith(Table table, std::span<const IdSpace::Column> columns, NodeId firstNode, int threads,
                  const Arrange& arrange)
{
    const auto count = static_cast<int>(columns.size());
    parallelFor(count, std::is_same_v<Table, KeyArray> ? threads : 1, [&](int column) {
        for (const std::uint64_t key : columns[column].keys) {
            table.add(key);
        }
    });
    IdKeys distinct = table.keys();
    arrange(distinct);
    for (std::size_t index = 0; index < distinct.size(); ++index) {
        table[distinct[index]] = firstNode + static_cast<NodeId>(index);
    }
    parallelFor(count, threads, [&](int column) {
        const IdKeys keys = std::move(columns[column].keys);
        columns[column].nodes.resize(keys.size());
        std::ranges::transform(keys, columns[column].nodes.begin(), [&](std::uint64_t key) { return table[key]; });
    });
    return distinct;
}

} // namespace

std::uint64_t IdSpace::keyOf(std::string_view field, const TextTable& table)
{
    if (field.empty()) {
        throw table.error("an edge needs a source and a target, but one is missing");
    }
    const bool rounded = field.find("E+") != std::string_view::npos && isNumber(field) && !wholeNumber(field);
    if (rounded) {
        throw table.error(std::format("the id {} has lost digits, as happens in a spreadsheet. Save the ids as text",
                                      inQuotes(field)));
    }
    if (m_named) {
        return firstTextKey + m_texts.findOrAdd(field);
    }
    if (const std::optional<std::int64_t> id = wholeNumber(field); id && *id >= 0) {
        return *id;
    }
    if (isDigits(field)) {
        return firstTextKey + m_texts.findOrAdd(field.substr(field.find_first_not_of('0')));
    }
    throw table.error(std::format("{} is not a node id: the others are whole numbers from 0. If ids are names, pass "
                                  "--named-ids",
                                  inQuotes(field)));
}

NodeIds IdSpace::number(std::span<const Column> columns, NodeId firstNode, int threads) const
{
    std::vector<std::ranges::minmax_result<std::uint64_t>> bounds(columns.size());
    parallelFor(static_cast<int>(columns.size()), threads,
                [&](int column) { bounds[column] = std::ranges::minmax(columns[column].keys); });
    const std::uint64_t least = std::min(bounds.front().min, bounds.back().min);
    const std::uint64_t most = std::max(bounds.front().max, bounds.back().max);

    const auto textOf = [&](std::uint64_t key) -> const std::string& { return m_texts.names()[key - firstTextKey]; };
    const auto sortLongNumbers = [&](IdKeys& keys) {
        std::ranges::sort(
            m_named ? keys.end() : std::ranges::lower_bound(keys, firstTextKey), keys.end(), {},
            [&](std::uint64_t key) { return std::pair(textOf(key).size(), std::string_view(textOf(key))); });
    };
    // An array is quickest, and no larger than the keys themselves when they are this dense.
    IdKeys distinct = most - least < 4 * columns.front().keys.size()
                          ? numberWith(KeyArray(least, most), columns, firstNode, threads, sortLongNumbers)
                          : numberWith(KeyHash(), columns, firstNode, threads, sortLongNumbers);
    NodeIds ids{.fromEdges = true};
    if (m_texts.count() == 0) {
        ids.numbers = std::move(distinct);
        return ids;
    }
    for (const std::uint64_t key : distinct) {
        ids.names.push_back(key < firstTextKey ? std::to_string(key) : textOf(key));
    }
    return ids;
}

} // namespace gnnscope
