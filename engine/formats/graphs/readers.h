#pragma once

#include "engine/formats/reading.h"

#include <optional>

namespace gnnscope {

// One for each format, in the file of its name. docs/formats.md has their rules. All throw InputError.

/// Any table with an edge or an event on each row: SNAP, KONECT, NetworkX, CSV, JODIE, DyGLib and TGL.
Dataset readEdgeTable(GraphReading& reading);
/// For the formats that describe each edge by attributes.
Dataset readEdgesWithAttributes(GraphReading& reading, MadeTable edges);
// These three are in adjacency.cpp.
Dataset readAdjacencyList(GraphReading& reading);
Dataset readAdjacencyMatrix(GraphReading& reading);
Dataset readTwoRows(GraphReading& reading);

// These two are in xml.cpp.
Dataset readGraphMl(GraphReading& reading);
Dataset readGexf(GraphReading& reading);

Dataset readGml(GraphReading& reading);
Dataset readPajek(GraphReading& reading);
/// A file of `torch.save`, or one of a data set's `data_0.pt`, `data_1.pt` and so on with the others as `nearby`.
Dataset readPyg(GraphReading& reading);
Dataset readMatlab(GraphReading& reading);
Dataset readMatrixMarket(GraphReading& reading);
Dataset readMetis(GraphReading& reading);
Dataset readDimacs(GraphReading& reading);
Dataset readLinqs(GraphReading& reading);
/// A `.npz` archive, or a `.npy` file that holds `edge_index` or an adjacency matrix alone.
Dataset readNumpy(GraphReading& reading);
Dataset readPlanetoid(GraphReading& reading);
Dataset readOgb(GraphReading& reading);
Dataset readTu(GraphReading& reading);

} // namespace gnnscope
