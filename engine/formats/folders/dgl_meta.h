#pragma once

#include "engine/formats/bytes/location.h"

#include <map>
#include <optional>

namespace gnnscope {

/// An entry under `node_data`, `edge_data` or `graph_data`.
struct DglTable {
    std::map<std::string, std::vector<std::string>> values;

    std::string value(const std::string& key, const std::string& usual) const;
    /// As Location::plainName() spells it.
    std::string fileName() const;
};

/// What the meta.yaml of a folder for DGL's CSVDataset says of its tables.
struct DglMeta {
    Location file;
    std::vector<DglTable> nodes;
    std::vector<DglTable> edges;
    std::vector<DglTable> graphs;

    bool isTyped() const { return nodes.size() > 1 || edges.size() > 1; }
};

/// Nothing unless exactly one of the files is called meta.yaml.
std::optional<DglMeta> findDglMeta(const std::vector<Location>& files);

} // namespace gnnscope
