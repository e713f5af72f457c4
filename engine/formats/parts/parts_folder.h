#pragma once

#include "engine/graph/dataset.h"

#include <nlohmann/json.hpp>

// docs/distributed.md describes the files.

namespace gnnscope {

/// What `parts.json` says.
struct PartsManifest {
    static constexpr int newestFormat = 1;
    static constexpr std::string_view fileName = "parts.json";
    /// The rest of the data set: labels, ids, types and the edges' tables.
    static constexpr std::string_view tablesName = "tables.bundle";

    int format = newestFormat;
    int parts = 0;
    std::string method;
    NodeId nodes = 0;
    int features = 0;
    double featureDensity = 1;
    bool weighted = false;
    bool numberedEdges = false; ///< each has a row in the tables
    bool undirected = false;    ///< reverse edges are still to be added
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartsManifest, format, parts, method, nodes, features, featureDensity, weighted,
                                   numberedEdges, undirected)

bool isPartsFolder(const std::filesystem::path& path);

/// All but the nodes' features, which stay on disk. Throws InputError.
Dataset readPartsFolder(const std::filesystem::path& folder, int threads);

/// Reads those too.
void loadFeatures(Dataset& dataset);

} // namespace gnnscope
