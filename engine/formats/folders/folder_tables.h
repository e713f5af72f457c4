#pragma once

#include "engine/formats/reading.h"

#include <optional>

namespace gnnscope {

/// The files that describe the nodes and graphs of a table of edges, from the same folder.
struct FolderTables {
    std::optional<Location> nodes;
    std::optional<Location> features;
    std::optional<Location> labels;
    std::optional<Location> split; ///< an archive of masks
    std::optional<Location> graphs;
    std::string layout; ///< "DGL" or "Geom-GCN", whose files surely belong together; or empty

    std::vector<Location> all() const;
};

/// By DGL's meta.yaml, or else by their names.
FolderTables findFolderTables(const Location& edges, const std::vector<Location>& files);

bool isNamedLikeSideFile(const Location& file);

/// The table of edges that DGL's meta.yaml names, if there is one.
std::optional<Location> declaredEdges(const std::vector<Location>& files);

} // namespace gnnscope
