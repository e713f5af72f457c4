#pragma once

#include "engine/formats/edges/id_space.h"
#include "engine/formats/tables/roles.h"

namespace gnnscope {

/// The columns that nearly every large file is made of.
struct EdgeColumns {
    IdKeys sources;
    IdKeys targets;
    std::vector<float> weights;
    std::vector<Time> times; ///< or the values of a column that may yet prove to be weights
};

/// Reads rows of bare numbers on several threads. It stops at the first line that is anything else, and leaves that to
/// the general reader, which has the rules and the messages.
class PlainRowReader {
public:
    PlainRowReader(Roles roles, char separator, int threads);

    static bool canRead(const Roles& roles);

    struct Progress {
        std::size_t bytes = 0;
        std::int64_t lines = 0;
    };

    /// `lines` ends with a line feed.
    Progress read(std::string_view lines, EdgeColumns& columns);

private:
    Roles m_roles;
    char m_separator;
    std::vector<EdgeColumns> m_shares; ///< one for each thread, kept for the next block
};

} // namespace gnnscope
