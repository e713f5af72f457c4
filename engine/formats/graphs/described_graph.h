#pragma once

#include "engine/formats/reading.h"
#include "engine/formats/text/names.h"
#include "engine/formats/text/table.h"

namespace gnnscope {

/// Nodes and edges with named attributes, as GraphML, GEXF and GML have them. They are read as a table of nodes and
/// one of edges, so their attributes get roles by the rules and flags of any table.
class DescribedGraph {
public:
    using Properties = std::vector<std::pair<std::string, std::string>>;

    explicit DescribedGraph(GraphReading& reading);

    // Of two properties with one name, the later counts.
    void addNode(std::string_view id, const Properties& properties);
    void addEdge(std::string_view source, std::string_view target, bool directed, const Properties& properties);

    Dataset read(std::string format);

private:
    struct Table {
        Cells header;
        NameTable attributes;
        std::vector<Cells> rows;
        double cells = 0;
    };

    void add(Table& table, Cells row, const Properties& properties) const;
    static MadeTable made(Table& table, std::string rowName);

    GraphReading& m_reading;
    Table m_nodes{.header = {"id"}};
    Table m_edges{.header = {"source", "target", "direction"}};
};

} // namespace gnnscope
