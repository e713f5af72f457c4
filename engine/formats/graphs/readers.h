#pragma once

#include "engine/formats/reading.h"

#include <optional>

namespace gnnscope {

// One for each format, in the file of its name. docs/formats.md has their rules. All throw InputError.

/// Any table with an edge or an event on each row: SNAP, KONECT, NetworkX, CSV, JODIE, DyGLib and TGL.
Dataset readEdgeTable(GraphReading& reading);
Dataset readMatrixMarket(GraphReading& reading);
Dataset readMetis(GraphReading& reading);
Dataset readDimacs(GraphReading& reading);
Dataset readLinqs(GraphReading& reading);
/// A `.npz` archive, or a `.npy` file that holds `edge_index` alone.
Dataset readNumpy(GraphReading& reading);
Dataset readPlanetoid(GraphReading& reading);
Dataset readOgb(GraphReading& reading);
Dataset readTu(GraphReading& reading);

} // namespace gnnscope
