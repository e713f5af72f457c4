#pragma once

#include "engine/formats/edges/roles.h"
#include "engine/formats/text/table.h"
#include "profiling/records.h"

namespace gnnscope {

/// How the rows of a table of edges are to be read.
struct EdgeLayout {
    std::size_t rowsAbove = 0; ///< a title and a header
    Cells header;              ///< empty if there is none
    Roles roles;               ///< for each column; a row has no more fields than that
    bool namedSources = false; ///< rather than numbered
    bool namedTargets = false;
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;
};

/// Works it out from the first rows, except for what `choice` says. `usual` are the roles that the file's format gives
/// to its first columns, if it gives any. Throws InputError where a guess could mislead.
EdgeLayout findLayout(TextTable& table, const GraphChoice& choice, const Roles& usual = {});

} // namespace gnnscope
