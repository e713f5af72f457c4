#pragma once

#include "engine/formats/bytes/location.h"
#include "engine/graph/dataset.h"
#include "profiling/records.h"

#include <functional>

namespace gnnscope {

/// Hears how a graph's reading goes.
struct ReadListener {
    std::function<void(const std::string& stage, double share)> onProgress = [](const std::string&, double) {};
    /// The first rows of each table, as soon as they are known, and again once their columns have roles.
    std::function<void(const TableSample&)> onSample = [](const TableSample&) {};
};

/// What a format's reader is given.
struct GraphReading {
    Location file;                ///< the one with the edges
    std::vector<Location> nearby; ///< those that may belong to it
    const GraphChoice& choice;
    const ReadListener& listener;
    int threads = 1;
    std::vector<Location> used;     ///< the files that were read
    std::vector<Location> inFolder; ///< all of the folder or archive that the user named, if it was one

    /// The nearby file with that plain name, or null.
    const Location* optionalPart(std::string_view plainName);
    /// Throws InputError if there is none.
    const Location& part(std::string_view plainName, std::string_view format);

    /// Checks the limits, and sorts the edges into rows.
    Graph build(const EdgeList& edges) const;
    /// Adds the reverse edges that are lacking and says why, unless the user wants the edges as they are stored.
    void makeUndirected(Dataset& dataset, std::string_view reason) const;
};

/// Throws unless a header's count of nodes is within the limits, and in proportion to the edges that were really read.
NodeId declaredNodes(const Location& file, std::int64_t nodes, EdgeIndex edges);

/// Call it as rows arrive. Throws once they pass the limit on edges, or the memory to build the graph.
void requireRoomFor(const Location& file, EdgeIndex edges, EdgeIndex before, int extraBytesEach = 0);

/// "'a', 'b' and 7 more"
std::string someOf(const std::vector<std::string>& names);

[[noreturn]] void refuseHeterogeneous(const Location& file, std::string_view evidence);

} // namespace gnnscope
