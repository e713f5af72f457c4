// Below the header `n m [fmt [ncon]]`, line i lists the neighbours of node i. The three digits of fmt say whether a
// line begins with the node's size, whether ncon weights of the node follow, and whether each neighbour has a weight.
// The 10th DIMACS challenge instead gives fmt 100 to a graph with loops or repeats, and then m counts every entry.
#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/table.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class MetisReader {
public:
    MetisReader(const GraphReading& reading, bool multigraph)
        : m_reading(reading), m_lines(reading.file), m_multigraph(multigraph)
    {
    }

    bool mayBeMultigraph() const { return m_format == "100"; }

    Dataset read()
    {
        readHeader();
        NodeId node = 0;
        while (nextLine()) {
            if (node < m_nodes) {
                readNode(node++);
            } else if (!m_fields.empty()) {
                throw m_lines.error(std::format("{} nodes declared, but there are more lines", m_nodes));
            }
        }
        if (m_edges.count() != m_entries) {
            throw m_lines.error(
                std::format("{} edges declared, which both their ends list, but {} of those {} entries found", m_pairs,
                            m_edges.count(), m_entries));
        }
        // Editors drop the blank lines at a file's end, and every edge is accounted for.
        if (node < m_nodes) {
            if (m_dataset.features.width > 0) {
                throw m_lines.error(std::format("{} nodes declared, {} found", m_nodes, node));
            }
            m_dataset.warnings.push_back(std::format(
                "{} nodes are declared, and {} have a line. The others are taken to be isolated.", m_nodes, node));
        }
        m_edges.nodes = declaredNodes(m_reading.file, m_nodes, m_edges.count());
        m_dataset.graph = m_reading.build(m_edges);
        requireBothDirections();
        return std::move(m_dataset);
    }

private:
    bool nextLine()
    {
        std::optional<std::string_view> line = m_lines.next();
        while (line && isComment(*line)) {
            line = m_lines.next();
        }
        splitFields(line.value_or(""), blanks, m_fields);
        return line.has_value();
    }

    std::int64_t wholeNumberAt(std::size_t index, std::int64_t least, std::int64_t most, std::string_view what) const
    {
        const std::optional<std::int64_t> value = wholeNumber(m_fields[index]);
        if (!value || *value < least || *value > most) {
            throw m_lines.error(std::format("the {} {} is out of range: it must be a whole number from {} to {}", what,
                                            inQuotes(m_fields[index]), least, most));
        }
        return *value;
    }

    float weightAt(std::size_t index) const
    {
        if (const std::optional<float> weight = narrowed(parseNumber<double>(m_fields[index]))) {
            return *weight;
        }
        throw m_lines.error(std::format("the weight {} is not a finite number", inQuotes(m_fields[index])));
    }

    void readHeader()
    {
        while (nextLine() && m_fields.empty()) {
        }
        const std::string_view flags = m_fields.size() > 2 ? m_fields[2] : "0";
        if (m_fields.size() < 2 || m_fields.size() > 4 || flags.size() > 3 ||
            flags.find_first_not_of("01") != std::string_view::npos) {
            throw m_lines.error("expected METIS's header: the numbers of nodes and edges, and perhaps a format such as "
                                "011. If this is a list of edges, pass --format edges");
        }
        m_nodes = static_cast<NodeId>(wholeNumberAt(0, 1, mostNodes, "number of nodes"));
        m_pairs = wholeNumberAt(1, 0, INT64_MAX / 2, "number of edges");
        m_format = flags;
        m_entries = m_multigraph ? m_pairs : 2 * m_pairs;
        const std::string digits = std::format("{:0>3}", m_multigraph ? "" : flags);
        m_weighted = digits[2] == '1';
        const auto nodeWeights = m_fields.size() == 4 ? wholeNumberAt(3, 0, widestRow - 1, "number of weights") : 1;
        m_dataset.features.width = (digits[0] - '0') + ((digits[1] - '0') * std::max(1, static_cast<int>(nodeWeights)));
        if (m_dataset.features.width > 0) {
            m_dataset.assumptions.emplace_back("The nodes' sizes and weights are kept as their features.");
        }
    }

    void readNode(NodeId node)
    {
        const std::size_t own = m_dataset.features.width;
        const std::size_t step = m_weighted ? 2 : 1;
        if (m_fields.size() < own || (m_fields.size() - own) % step != 0) {
            throw m_lines.error("the header's format promises a weight that this line lacks");
        }
        for (std::size_t index = 0; index < own; ++index) {
            m_dataset.features.values.push_back(weightAt(index));
        }
        const EdgeIndex before = m_edges.count();
        for (std::size_t index = own; index < m_fields.size(); index += step) {
            m_edges.add(node, static_cast<NodeId>(wholeNumberAt(index, 1, m_nodes, "neighbour")) - 1);
            if (m_weighted) {
                m_edges.weights.push_back(weightAt(index + 1));
            }
        }
        if (m_edges.count() > m_entries) {
            throw m_lines.error(std::format("{} edges declared, but there are more", m_pairs));
        }
        requireRoomFor(m_reading.file, m_edges.count(), before);
    }

    void requireBothDirections() const
    {
        for (EdgeIndex edge = 0; edge < m_edges.count(); ++edge) {
            const NodeId node = m_edges.sources[edge];
            const NodeId neighbour = m_edges.targets[edge];
            if (!std::ranges::binary_search(m_dataset.graph.sourcesOf(node), neighbour)) {
                throw m_reading.file.error(
                    std::format("node {0} lists {1}, but {1} does not list {0}", node + 1, neighbour + 1));
            }
        }
    }

    const GraphReading& m_reading;
    LineReader m_lines;
    bool m_multigraph;
    std::string m_format;
    Fields m_fields;
    NodeId m_nodes = 0;
    std::int64_t m_pairs = 0;
    std::int64_t m_entries = 0;
    bool m_weighted = false;
    EdgeList m_edges;
    Dataset m_dataset{.format = "METIS", .ids = {.first = 1}};
};

} // namespace

Dataset readMetis(GraphReading& reading)
{
    MetisReader usual(reading, false);
    try {
        return usual.read();
    } catch (const InputError& error) {
        if (!usual.mayBeMultigraph()) {
            throw;
        }
        try {
            Dataset dataset = MetisReader(reading, true).read();
            dataset.assumptions.emplace_back(
                "The format 100 is taken for DIMACS10's, of a graph with loops or repeated edges.");
            return dataset;
        } catch (const InputError&) {
            throw error;
        }
    }
}

} // namespace gnnscope
