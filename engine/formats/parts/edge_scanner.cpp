#include "engine/formats/parts/edge_scanner.h"

#include "engine/formats/bytes/input.h"
#include "engine/formats/folders/choose_file.h"
#include "engine/formats/open_graph.h"
#include "engine/formats/text/numbers.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>
#include <set>

namespace gnnscope {
namespace {

bool standsAlone(const Location& file)
{
    const Membership own = membershipOf(file);
    return own.read == nullptr || std::ranges::none_of(siblingsOf(file), [&](const Location& other) {
               return other != file && membershipOf(other).leader == own.leader;
           });
}

/// Whole lines.
std::string firstLinesOf(const Location& file)
{
    constexpr std::size_t mostBytes = 1 << 20;
    std::string start = Input(file).readUpTo(mostBytes);
    start.resize(start.size() < mostBytes ? start.size() : start.find_last_of("\r\n") + 1);
    return start;
}

/// The ids that occur, in memory that grows with their number and not with the edges'.
class IdSet {
public:
    void add(std::uint64_t id)
    {
        constexpr std::uint64_t mostBits = 1 << 29;
        if (id >= mostBits) {
            m_large.insert(id);
            return;
        }
        if (id >= m_small.size()) {
            m_small.resize(2 * (id + 1));
        }
        m_small[id] = true;
    }
    std::vector<std::uint64_t> ascending() const
    {
        std::vector<std::uint64_t> ids;
        for (std::uint64_t id = 0; id < m_small.size(); ++id) {
            if (m_small[id]) {
                ids.push_back(id);
            }
        }
        ids.insert(ids.end(), m_large.begin(), m_large.end());
        return ids;
    }

private:
    std::vector<bool> m_small;
    std::set<std::uint64_t> m_large;
};

} // namespace

std::optional<EdgeScanner> EdgeScanner::ifPlainList(const GraphChoice& choice)
try {
    const Location file{.path = choice.name};
    if (!std::filesystem::is_regular_file(file.path) || holdsFiles(file) || TableFile::isBinary(file) ||
        !standsAlone(file) || !choice.edgeFeatureFile.empty() || choice.typed) {
        return std::nullopt;
    }
    const TemporaryFolder folder;
    EdgeScanner scanner;
    scanner.m_file = {.path = folder.path() / file.plainName()};
    writeFileWhole(scanner.m_file.path, firstLinesOf(file));
    const GraphChoice ofStart{.name = scanner.m_file.path,
                              .asStored = choice.asStored,
                              .format = choice.format,
                              .columns = choice.columns,
                              .headerRows = choice.headerRows,
                              .namedIds = choice.namedIds};
    const Dataset usual = openGraph(ofStart, 0);
    if (usual.format != "edge list" || !usual.graph.rows.empty() || !usual.ids.fromEdges || usual.ids.numbers.empty() ||
        usual.graphs > 1) {
        return std::nullopt;
    }

    TableFile table(scanner.m_file);
    const EdgeLayout layout = findLayout(table, ofStart, {}, false);
    const auto isPlain = [](Role role) {
        return role == Role::Source || role == Role::Target || role == Role::Weight || role == Role::Skip;
    };
    if (!std::ranges::all_of(layout.roles, isPlain)) {
        return std::nullopt;
    }
    scanner.m_rowsAbove = layout.rowsAbove;
    scanner.m_columns = layout.roles.size();
    scanner.m_source = findFamily(layout.roles, Role::Source).value_or(0);
    scanner.m_target = findFamily(layout.roles, Role::Target).value_or(1);
    scanner.m_weight = findFamily(layout.roles, Role::Weight);

    EdgeList edges{.nodes = usual.graph.nodeCount()};
    const auto nodeOf = [&](std::uint64_t id) {
        const auto node = std::ranges::lower_bound(usual.ids.numbers, id) - usual.ids.numbers.begin();
        return std::min(static_cast<NodeId>(node), edges.nodes - 1);
    };
    scanner.scan("", {}, [&](std::uint64_t source, std::uint64_t target, float weight) {
        edges.add(nodeOf(source), nodeOf(target));
        edges.weights.resize(scanner.hasWeights() ? edges.count() : 0, weight);
    });
    const Graph scanned = buildGraph(edges);
    const auto mentionsDirection = [](const std::string& note) { return note.find("undirected") != std::string::npos; };
    scanner.m_undirected =
        scanned != usual.graph || (!choice.asStored && std::ranges::any_of(usual.assumptions, mentionsDirection));
    scanner.m_file = file;
    return !scanner.m_undirected || symmetrised(scanned) == usual.graph ? std::optional(scanner) : std::nullopt;
} catch (const InputError&) {
    // The usual reader then reads the whole file, or says what is wrong with it.
    return std::nullopt;
}

void EdgeScanner::scan(const std::string& stage, const ReadListener& listener, const OnEdge& onEdge) const
{
    constexpr std::size_t rowsBetweenNews = 1 << 18;
    TextTable table(m_file);
    const auto idIn = [&](const Fields& row, std::size_t column) {
        const std::int64_t id = wholeNumber(row[column]).value_or(-1);
        if (id < 0) {
            throw table.error(
                std::format("the id {} is no whole number, as those before it are. With --named-ids, the edges are "
                            "read into memory, and ids may be anything",
                            inQuotes(row[column])));
        }
        return static_cast<std::uint64_t>(id);
    };
    std::size_t count = 0;
    while (const Fields* row = table.next()) {
        if (count++ % rowsBetweenNews == 0) {
            listener.onProgress(stage, table.lines().shareRead());
        }
        if (count <= m_rowsAbove) {
            continue;
        }
        if (row->size() > m_columns || row->size() <= std::max({m_source, m_target, m_weight.value_or(0)})) {
            throw table.error(std::format("it has {}, and the rows before it have {}",
                                          formatCount(std::ssize(*row), "field"), m_columns));
        }
        if (count - m_rowsAbove > mostEdges) {
            throw table.error(std::format("a graph has at most {} edges", formatCount(mostEdges)));
        }
        onEdge(idIn(*row, m_source), idIn(*row, m_target),
               m_weight ? table.finiteNumber((*row)[*m_weight], "the weight") : 1);
    }
}

Dataset EdgeScanner::nodes(const ReadListener& listener) const
{
    IdSet ids;
    scan("Finding the nodes", listener, [&](std::uint64_t source, std::uint64_t target, float) {
        ids.add(source);
        ids.add(target);
    });
    Dataset dataset{.title = m_file.fileName(), .ids = {.numbers = ids.ascending(), .fromEdges = true}};
    if (std::ssize(dataset.ids.numbers) > mostNodes) {
        throw m_file.error(std::format("a graph has at most {} nodes", formatCount(mostNodes)));
    }
    dataset.graph.offsets.resize(dataset.ids.numbers.size() + 1);
    return dataset;
}

} // namespace gnnscope
