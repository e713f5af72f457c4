#pragma once

#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/folders/dgl_meta.h"
#include "engine/formats/reading.h"

namespace gnnscope {

// Readers of typed graphs, each in the file of its name. docs/typed-graphs.md has their rules. All throw InputError.

/// The training, validation and test files of a knowledge graph, in that order. Empty if the folder is not one.
std::vector<Location> findTripleFiles(const std::vector<Location>& files, const GraphChoice& choice);
Dataset readTriples(GraphReading& reading, const std::vector<Location>& files);

/// The HeteroData that the file holds, if it holds exactly one. Otherwise null.
const Pickled* findHeteroData(const TorchFile& saved);
Dataset readHeteroData(const GraphReading& reading, const TorchFile& saved, const Pickled& data);

/// `typeList` is the folder's triplet-type-list.csv.
Dataset readTypedOgb(GraphReading& reading, const Location& typeList);

Dataset readTypedDgl(GraphReading& reading, const DglMeta& meta);

} // namespace gnnscope
