#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

/// Those that `--format` takes.
std::vector<std::string> formatNames();

/// Finds the graph in `reading.file`, which may be a folder or an archive, and reads it in its format.
Dataset recogniseAndRead(GraphReading& reading);

} // namespace gnnscope
