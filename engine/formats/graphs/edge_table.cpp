#include "engine/formats/edges/assembly.h"
#include "engine/formats/edges/plausibility.h"
#include "engine/formats/edges/relations.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/side_files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

constexpr std::string_view jodieColumns = "source,item,time,label,features";

std::vector<std::string> wordsOf(std::string_view comment)
{
    Fields fields;
    const std::string lower = lowercase(comment);
    splitFields(lower, blanks, fields);
    return {fields.begin(), fields.end()};
}

/// `% sym`, `% asym` or `% bip` on the first line, and perhaps `% edges rows columns` on the second.
struct KonectHeader {
    std::string structure; ///< empty for any other file
    std::vector<std::int64_t> sizes;

    explicit KonectHeader(const TextTable& table)
    {
        const std::vector<std::string>& comments = table.comments();
        const auto banner = comments.empty() ? std::vector<std::string>() : wordsOf(comments[0]);
        if (banner.empty() || banner.size() > 2 || !isOneOf(banner[0], "sym asym bip")) {
            return;
        }
        structure = banner[0];
        for (const std::string& word : wordsOf(comments.size() > 1 ? comments[1] : "")) {
            sizes.push_back(wholeNumber(word).value_or(-1));
        }
        if (sizes.size() != 3 || std::ranges::min(sizes) < 0) {
            sizes.clear();
        }
    }

    Roles roles() const
    {
        return structure.empty()
                   ? Roles()
                   : Roles{Role::Source, structure == "bip" ? Role::Item : Role::Target, Role::Weight, Role::Time};
    }
};

/// JODIE's rows without their header: user 0 and item 0 come first, times ascend, and a label is 0 or 1.
bool looksLikeJodieRows(const TextTable& table)
{
    const std::vector<Cells>& rows = table.sample();
    const auto fits = [](const Cells& row) {
        return row.size() >= 5 && isOneOf(row[3], "0 1") && parseExactly(row[2]);
    };
    return rows.size() > 1 && std::ranges::all_of(rows, fits) && rows[0][0] == "0" && rows[0][1] == "0" &&
           std::ranges::is_sorted(rows, {}, [](const Cells& row) { return parseExactly(row[2]); });
}

class EdgeTableReader {
public:
    EdgeTableReader(GraphReading& reading, TableFile& file, bool ofAttributes)
        : m_reading(reading), m_file(file), m_table(file.text()), m_konect(m_table), m_ofAttributes(ofAttributes)
    {
        if (!reading.choice.format.empty() && reading.choice.format != "konect") {
            m_konect.structure.clear();
            m_konect.sizes.clear();
        }
    }

    Dataset read()
    {
        showSample();
        chooseLayout();
        showSample();
        m_rows = readEdgeRows(m_file, m_layout, m_reading);
        showSample();

        m_dataset = {.format = formatName(), .assumptions = m_layout.assumptions, .warnings = m_layout.warnings};
        checkSnapCounts();
        noteWhatMayNotBeEdges();
        if (m_konect.sizes.empty() || m_layout.namedSources) {
            const auto sources = static_cast<NodeId>(m_rows.ids.numbers.size() + m_rows.ids.names.size());
            m_rows.types = typesOfTable(m_layout, m_rows, sources, m_reading);
            keepIds();
        } else {
            takeKonectSizes();
        }
        const Location* nodeFeatures = addCompanions();
        assemble();
        if (nodeFeatures != nullptr && m_reading.choice.featureFile.empty()) {
            addNodeFile(*nodeFeatures, Purpose::Features, {}, m_dataset);
        }
        return std::move(m_dataset);
    }

private:
    void showSample() const
    {
        TableSample sample = m_file.sample(TableOf::Edges, m_layout);
        sample.namedIds = m_layout.namedSources;
        m_reading.listener.onSample(sample);
    }

    void chooseLayout()
    {
        GraphChoice choice = m_reading.choice;
        choice.namedIds = choice.namedIds || m_ofAttributes;
        if (m_table.separator() == twoColons && choice.columns.empty() && m_table.sample().back().size() == 4) {
            choice.columns = "source,item,weight,time";
        }
        const bool guessesRatings = choice.columns != m_reading.choice.columns;
        const bool guessesJodie = choice.format.empty() && choice.columns.empty() && looksLikeJodieRows(m_table);
        if (guessesJodie || (choice.format == "jodie" && choice.columns.empty())) {
            choice.columns = jodieColumns;
        }
        m_layout = findLayout(m_file, choice, m_konect.roles(), m_ofAttributes);
        if (guessesRatings) {
            m_layout.assumptions.emplace_back(
                "The columns are taken for MovieLens's: user, item, rating and time. If both ids are of "
                "the same nodes, pass --columns source,target,weight,time.");
        }
        if (guessesJodie) {
            m_layout.assumptions.emplace_back(
                "The columns are taken for JODIE's: user, item, time, label and features.");
        }
    }

    bool hasColumn(std::string_view key) const { return std::ranges::count(m_layout.header, key, columnKey) > 0; }

    std::string formatName() const
    {
        const bool timed = !m_rows.times.empty();
        if (!m_file.format().empty()) {
            return m_file.format();
        }
        if (m_layout.ofTriples) {
            return "triples";
        }
        if (!m_konect.structure.empty()) {
            return "KONECT";
        }
        if (timed && hasColumn("u") && hasColumn("i") && hasColumn("ts")) {
            return "DyGLib";
        }
        if (timed && (hasColumn("extroll") || (hasColumn("src") && m_reading.file.plainName() == "edges.csv"))) {
            return "TGL";
        }
        if (timed && hasColumn("statelabel")) {
            return "JODIE";
        }
        return timed ? "event list" : "edge list";
    }

    /// Some of SNAP's files count a pair once and list it twice, and people cut files short on purpose.
    void checkSnapCounts()
    {
        const EdgeIndex found = m_rows.edges.count();
        for (const std::string& comment : m_reading.choice.format.empty() ? m_table.comments() : Cells()) {
            const std::vector<std::string> words = wordsOf(comment);
            const auto declared = [&](std::string_view key) {
                const auto word = std::ranges::find(words, key);
                return words.end() - word > 1 ? wholeNumber(word[1]).value_or(-1) : -1;
            };
            const std::int64_t edges = declared("edges:");
            if (edges > found && m_table.lines().endedMidLine()) {
                throw m_table.error(std::format("the file is cut short: {} edges declared, {} found", edges, found));
            }
            if (edges >= 0 && edges != found) {
                m_dataset.warnings.push_back(std::format("The header says {}, but the file has {}.{}",
                                                         formatCount(edges, "edge"), formatCount(found),
                                                         edges > found ? " It may be cut short." : ""));
            }
            if (const std::int64_t nodes = declared("nodes:"); nodes >= 0 && nodes != m_rows.edges.nodes) {
                m_dataset.warnings.push_back(std::format("The header says {}, but the edges name {}.",
                                                         formatCount(nodes, "node"), formatCount(m_rows.edges.nodes)));
            }
        }
    }

    bool mayBeAdjacencyList() const
    {
        constexpr EdgeIndex fewestRows = 5;
        const EdgeList& edges = m_rows.edges;
        if (!m_layout.header.empty() || !m_reading.choice.columns.empty() || !m_reading.choice.format.empty() ||
            edges.count() != edges.nodes || edges.count() < fewestRows || edges.weights.empty()) {
            return false;
        }
        std::vector<bool> hasRow(edges.nodes);
        std::ranges::for_each(edges.sources, [&](NodeId source) { hasRow[source] = true; });
        return std::count(hasRow.begin(), hasRow.end(), true) == edges.nodes &&
               std::ranges::all_of(edges.weights, [&](float weight) {
                   return weight >= 0 && weight < 0x1p24F && weight == std::floor(weight) &&
                          std::ranges::binary_search(m_rows.ids.numbers, static_cast<std::uint64_t>(weight));
               });
    }

    void noteWhatMayNotBeEdges()
    {
        constexpr EdgeIndex fewestToTell = 8;
        if (m_layout.namedSources && m_table.commentsLikeRows() > 0) {
            m_dataset.warnings.push_back(std::format("{} with # at the start are skipped as comments, though they have "
                                                     "the shape of edges.",
                                                     formatCount(m_table.commentsLikeRows(), "line")));
        }
        if (mayBeAdjacencyList()) {
            m_dataset.warnings.emplace_back(
                "The third column is read as weights, but holds only ids, and each node has one row. If each "
                "row lists a node and its neighbours, pass --format adjacency-list.");
        }
        const Cells& first = m_table.sample().front();
        const EdgeIndex others = m_rows.edges.count() - 1;
        if (m_layout.rowsAbove == 0 && m_reading.choice.headerRows < 0 && others >= fewestToTell &&
            (wholeNumber(first.back()) == others) && wholeNumber(first.front()) >= m_rows.edges.nodes - 2) {
            m_dataset.warnings.emplace_back("The first line is read as an edge, but it may count the nodes and edges. "
                                            "If so, pass --header-rows 1.");
        }
    }

    void keepIds()
    {
        const NodeIds& ids = m_rows.ids;
        if (m_rows.itemIds.fromEdges) {
            const auto sources = static_cast<NodeId>(ids.numbers.size() + ids.names.size());
            m_dataset.assumptions.push_back(std::format("The graph is bipartite: {} come first, and then {}.",
                                                        formatCount(sources, "source"),
                                                        formatCount(m_rows.edges.nodes - sources, "target")));
            return;
        }
        if (m_layout.namedSources) {
            m_dataset.assumptions.emplace_back("Ids are names. Nodes are in the order of their first appearance.");
        } else if (!ids.names.empty() || ids.numbers.back() + 1 != ids.numbers.size()) {
            m_dataset.assumptions.push_back(
                std::format("Ids run from {} to {}. The nodes are those that occur, in ascending order.", ids.text(0),
                            ids.text(m_rows.edges.nodes - 1)));
        }
        m_dataset.ids = std::move(m_rows.ids);
    }

    void takeKonectSizes()
    {
        EdgeList& edges = m_rows.edges;
        if (m_konect.sizes[0] != edges.count()) {
            throw m_reading.file.error(
                std::format("line 2: {} edges declared, {} found. --format edges ignores the header", m_konect.sizes[0],
                            edges.count()));
        }
        const bool bipartite = m_rows.itemIds.fromEdges;
        const NodeId rows = declaredNodes(m_reading.file, m_konect.sizes[1], edges.count());
        const NodeId columns = declaredNodes(m_reading.file, m_konect.sizes[2], edges.count());
        std::vector<NodeId> declaredRow;
        for (const auto& [ids, first, count] : {std::tuple(&m_rows.ids, 0, bipartite ? rows : std::max(rows, columns)),
                                                std::tuple(&m_rows.itemIds, rows, columns)}) {
            if (!ids->names.empty() || (!ids->numbers.empty() &&
                                        (ids->numbers.front() == 0 || std::cmp_greater(ids->numbers.back(), count)))) {
                throw m_reading.file.error(std::format(
                    "an id is out of range: line 2 declares ids from 1 to {}. --format edges ignores the header",
                    count));
            }
            for (const std::uint64_t id : ids->numbers) {
                declaredRow.push_back(first + static_cast<NodeId>(id) - 1);
            }
        }
        for (std::vector<NodeId>* ends : {&edges.sources, &edges.targets}) {
            std::ranges::transform(*ends, ends->begin(), [&](NodeId node) { return declaredRow[node]; });
        }
        edges.nodes = bipartite ? rows + columns : std::max(rows, columns);
        m_dataset.ids.first = 1;
        m_rows.ids = {.first = 1};
        m_rows.itemIds = {.first = 1, .fromEdges = bipartite};
        m_rows.types = typesOfTable(m_layout, m_rows, rows, m_reading);
    }

    /// Reads the edges' features from the files that DyGLib and TGL keep beside the table. Returns those of the nodes.
    const Location* addCompanions()
    {
        const bool dyglib = m_dataset.format == "DyGLib";
        const std::string stem = std::filesystem::path(m_reading.file.plainName()).stem();
        const bool hasCompanions = dyglib || m_dataset.format == "TGL";
        if (hasCompanions && m_reading.nearby.empty()) {
            m_reading.nearby = siblingsOf(m_reading.file);
        }
        const Location* ofEdges =
            hasCompanions ? m_reading.optionalPart(dyglib ? stem + ".npy" : "edge_features.pt") : nullptr;
        if (const std::string& chosen = m_reading.choice.edgeFeatureFile; !chosen.empty() || ofEdges != nullptr) {
            const Location file = chosen.empty() ? *ofEdges : locate(chosen);
            m_reading.used.push_back(file);
            m_rows.features = readEdgeFeatures(file, m_rows.edges.count(), dyglib);
            m_dataset.assumptions.push_back(std::format("The edges' features are those of {}.", file.fileName()));
        }
        return hasCompanions ? m_reading.optionalPart(dyglib ? stem + "_node.npy" : "node_features.pt") : nullptr;
    }

    void assemble()
    {
        const bool mirrored = m_konect.structure == "sym" && !m_reading.choice.asStored && m_rows.types.empty();
        assembleEdges(std::move(m_rows), m_reading, m_dataset, mirrored);
        if (mirrored) {
            m_dataset.assumptions.emplace_back("The header says sym, so each edge stands for both directions.");
        }
        const auto saysUndirected = [](const std::string& comment) {
            return lowercase(comment).starts_with("undirected");
        };
        if (m_reading.choice.format.empty() && std::ranges::any_of(m_table.comments(), saysUndirected)) {
            m_reading.makeUndirected(m_dataset, "The header calls the graph undirected");
        }
    }

    GraphReading& m_reading;
    TableFile& m_file;
    TextTable& m_table;
    KonectHeader m_konect;
    bool m_ofAttributes;
    EdgeLayout m_layout;
    EdgeRows m_rows;
    Dataset m_dataset;
};

} // namespace

Dataset readEdgeTable(GraphReading& reading)
{
    TableFile table(reading.file);
    const GraphChoice& choice = reading.choice;
    const bool isOpen = choice.format.empty() && choice.columns.empty() && choice.headerRows < 0 &&
                        KonectHeader(table.text()).structure.empty() && !looksLikeJodieRows(table.text());
    std::vector<std::string> warnings;
    switch (isOpen ? shapeOf(table, warnings) : TableShape::EdgeRows) {
    case TableShape::AdjacencyList:
        return readAdjacencyList(reading);
    case TableShape::AdjacencyMatrix:
        return readAdjacencyMatrix(reading);
    case TableShape::TwoRows:
        return readTwoRows(reading);
    case TableShape::EdgeRows:
        break;
    }
    Dataset dataset = EdgeTableReader(reading, table, false).read();
    dataset.warnings.insert(dataset.warnings.end(), warnings.begin(), warnings.end());
    return dataset;
}

Dataset readEdgesWithAttributes(GraphReading& reading, MadeTable edges)
{
    TableFile table(reading.file.withTable(std::move(edges)));
    return EdgeTableReader(reading, table, true).read();
}

} // namespace gnnscope
