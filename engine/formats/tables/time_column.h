#pragma once

#include "engine/formats/tables/roles.h"
#include "engine/formats/text/table.h"

#include <span>

namespace gnnscope {

/// Reads times, as numbers or as dates. Whether 03/04/2024 is in March or April is settled by the column's other dates.
class TimeColumn {
public:
    explicit TimeColumn(Role role, TableOf of = TableOf::Edges) : m_role(role), m_of(of) {}

    void add(std::string_view field, TextTable& table, std::vector<Time>& times);
    bool holdsDates() const { return m_holdsDates; }

    /// Corrects `times` if the month came first, and returns what was assumed. Throws InputError if nothing tells.
    std::vector<std::string> finish(const TextTable& table, std::vector<Time>& times) const;

private:
    struct Witness {
        std::int64_t line = 0;
        std::string text;
    };

    Role m_role;
    TableOf m_of;
    bool m_holdsDates = false;
    bool m_lacksZone = false;
    bool m_mayBeginWithYear = true;
    std::vector<std::pair<std::size_t, Time>> m_ifMonthFirst; ///< the rows that then differ
    std::optional<Witness> m_ambiguous;
    std::optional<Witness> m_onlyDayFirst;
    std::optional<Witness> m_onlyMonthFirst;
};

/// From 1973 to 2106, in seconds, milliseconds, microseconds or nanoseconds.
bool looksLikeUnixTime(const Time& time);

/// Why a lone column without a name holds times rather than weights; empty if it holds weights.
std::string_view whyTimes(std::span<const Time> values);

} // namespace gnnscope
