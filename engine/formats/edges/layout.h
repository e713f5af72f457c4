#pragma once

#include "engine/formats/tables/table_file.h"

namespace gnnscope {

struct EdgeLayout : TableLayout {
    bool namedSources = false; ///< rather than numbered
    bool namedTargets = false;
    /// Each edge has only the attributes that it states, as in GraphML. All of them are kept.
    bool ofAttributes = false;
    bool ofTriples = false; ///< of a knowledge graph
};

/// Works it out from the first rows, except for what `choice` says. `usual` are the roles that the file's format gives
/// to its first columns, if it gives any. Throws InputError where a guess could mislead.
EdgeLayout findLayout(TableFile& table, const GraphChoice& choice, const Roles& usual, bool ofAttributes);

} // namespace gnnscope
