#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

using Reader = Dataset (*)(GraphReading&);

/// For a data set of several files: its reader, and the name of the file that stands for it.
struct Membership {
    Reader read = nullptr;
    std::string leader;
};

Membership membershipOf(const Location& file);
/// An ordinary edge list may be called edge.csv or part_a.txt too.
bool isOrdinaryName(const Location& file);
/// Such as a licence or a script.
bool isProse(const Location& file);

/// Nothing unless the files are a typed data set in OGB's or DGL's layout, or the parts of a knowledge graph.
std::optional<Dataset> readIfTypedFolder(GraphReading& reading, const std::vector<Location>& files);
/// Throws InputError if the files are those of any other heterogeneous data set.
void refuseTypedFolder(const Location& place, const std::vector<Location>& files);

/// The one file that holds the folder's graph, or that stands for its data set. Throws InputError.
Location chooseFile(const Location& place, const std::vector<Location>& files);

} // namespace gnnscope
