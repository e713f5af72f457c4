#pragma once

#include "engine/formats/edges/layout.h"

namespace gnnscope {

/// Goes through a list of edges between numbered nodes without keeping them.
class EdgeScanner {
public:
    using OnEdge = std::function<void(std::uint64_t source, std::uint64_t target, float weight)>;

    /// Nothing unless the graph is such a list, with weights at most. To be sure that scanning gives the same graph,
    /// it lets the usual reader read the file's start, and compares.
    static std::optional<EdgeScanner> ifPlainList(const GraphChoice& choice);

    bool hasWeights() const { return m_weight.has_value(); }
    /// Whether its header says that each edge stands for both directions.
    bool isUndirected() const { return m_undirected; }

    /// One pass. It gives the nodes, as those of a graph without edges.
    Dataset nodes(const ReadListener& listener) const;
    void scan(const std::string& stage, const ReadListener& listener, const OnEdge& onEdge) const;

private:
    Location m_file;
    std::size_t m_rowsAbove = 0;
    std::size_t m_columns = 0;
    std::size_t m_source = 0;
    std::size_t m_target = 0;
    std::optional<std::size_t> m_weight;
    bool m_undirected = false;
};

} // namespace gnnscope
