#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

/// Reads the graph at that place, be it a file, a folder or an archive. A folder's tables of nodes and graphs are read
/// with its edges, and the files that are left are named.
Dataset readPlace(const Location& place, const GraphChoice& choice, const ReadListener& listener, int threads);

} // namespace gnnscope
