// Pajek's sections each begin with a star. Nodes count from 1, *Arcs are directed and *Edges are not. What follows a
// node's name or an edge's weight says how to draw it.
#include "engine/formats/edges/assembly.h"
#include "engine/formats/graphs/readers.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class PajekReader {
public:
    explicit PajekReader(const GraphReading& reading) : m_reading(reading), m_lines(reading.file) {}

    Dataset read()
    {
        while (const std::optional<std::string_view> line = m_lines.next()) {
            if (isBlank(*line) || isComment(*line)) {
                continue;
            }
            if (!splitFields(*line, blanks, m_fields)) {
                throw m_lines.error("a quote is never closed");
            }
            const EdgeIndex before = m_edges.count();
            cellAt(m_fields, 0).starts_with('*') ? beginSection() : readLine();
            requireRoomFor(m_reading.file, m_edges.count(), before);
        }
        if (m_edges.count() == 0) {
            throw m_reading.file.error("this Pajek file holds no edges");
        }
        m_edges.nodes = declaredNodes(m_reading.file, m_nodes, m_edges.count());
        if (std::ranges::count(m_edges.weights, 1.0F) == m_edges.count()) {
            m_edges.weights.clear();
        }
        if (m_names.count() == m_nodes && m_namesAreInOrder) {
            m_dataset.ids = {.names = {m_names.names().begin(), m_names.names().end()}};
        }
        assembleEdges(std::move(m_rows), m_reading, m_dataset);
        return std::move(m_dataset);
    }

private:
    void beginSection()
    {
        const bool isLater = m_section == "later";
        m_section = lowercase(m_fields[0].substr(1));
        m_matrixRow = 0;
        if (isLater || (m_nodes > 0 && !isOneOf(m_section, "arcs edges arcslist edgeslist matrix"))) {
            if (!isLater) {
                m_dataset.warnings.push_back(
                    std::format("The file is used only up to its line {}.", inQuotes(m_fields[0])));
            }
            m_section = "later";
        } else if (m_section == "vertices") {
            m_nodes = numberAt(1, mostNodes, "number of nodes");
            m_firstMode = m_fields.size() > 2 ? numberAt(2, m_nodes, "size of the first mode") : 0;
        } else if (const std::string_view relation = cellAt(m_fields, 1);
                   relation.starts_with(':') && m_section != "network") {
            if (!m_relation.empty() && m_relation != relation) {
                refuseHeterogeneous(m_reading.file, "it has several relations");
            }
            m_relation = relation;
        }
    }

    NodeId numberAt(std::size_t index, std::int64_t most, std::string_view what) const
    {
        const std::int64_t number = wholeNumber(cellAt(m_fields, index)).value_or(0);
        if (number < 1 || number > most) {
            throw m_lines.error(std::format("the {} {} is out of range: it must be a whole number from 1 to {}", what,
                                            inQuotes(cellAt(m_fields, index)), most));
        }
        return static_cast<NodeId>(number);
    }

    NodeId nodeAt(std::size_t index) const { return numberAt(index, m_nodes, "node") - 1; }

    float weightAt(std::size_t index) const
    {
        const std::optional<double> number = parseNumber<double>(cellAt(m_fields, index));
        if (number && !narrowed(number) && !m_reading.choice.unweighted) {
            throw m_lines.error(
                std::format("the weight {} is no finite number of 32 bits. --unweighted leaves the weights out",
                            inQuotes(m_fields[index])));
        }
        return narrowed(number).value_or(1);
    }

    void add(NodeId source, NodeId target, float weight)
    {
        m_edges.add(source, target);
        m_edges.weights.push_back(weight);
        m_rows.undirected.push_back(m_section.starts_with("edges"));
    }

    void readMatrixRow()
    {
        if (std::ssize(m_fields) != m_nodes - m_firstMode || m_matrixRow == (m_firstMode > 0 ? m_firstMode : m_nodes)) {
            throw m_lines.error(
                std::format("the matrix does not have the size that {} need", formatCount(m_nodes, "node")));
        }
        for (NodeId column = 0; column < m_nodes - m_firstMode; ++column) {
            if (const float weight = weightAt(column); weight != 0) {
                add(m_matrixRow, m_firstMode + column, weight);
            }
        }
        ++m_matrixRow;
    }

    void readLine()
    {
        if (m_section == "vertices") {
            const NodeId node = nodeAt(0);
            m_namesAreInOrder = m_namesAreInOrder && m_fields.size() > 1 && m_names.findOrAdd(m_fields[1]) == node;
        } else if (m_section == "arcs" || m_section == "edges") {
            add(nodeAt(0), nodeAt(1), weightAt(2));
        } else if (m_section.ends_with("list")) {
            for (std::size_t index = 1; index < m_fields.size(); ++index) {
                add(nodeAt(0), nodeAt(index), 1);
            }
        } else if (m_section == "matrix") {
            readMatrixRow();
        } else if (m_section != "later") {
            throw m_lines.error("expected Pajek's line *Vertices, with the number of nodes");
        }
    }

    const GraphReading& m_reading;
    LineReader m_lines;
    Fields m_fields;
    std::string m_section;
    std::string m_relation;
    NodeId m_nodes = 0;
    NodeId m_firstMode = 0; ///< of a two-mode network
    NodeId m_matrixRow = 0;
    NameTable m_names;
    bool m_namesAreInOrder = true;
    EdgeRows m_rows;
    EdgeList& m_edges = m_rows.edges;
    Dataset m_dataset{.format = "Pajek", .ids = {.first = 1}};
};

} // namespace

Dataset readPajek(GraphReading& reading)
{
    return PajekReader(reading).read();
}

} // namespace gnnscope
