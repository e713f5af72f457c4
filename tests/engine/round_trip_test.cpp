// Seeded graphs and streams, written in each format and in each wrapping, must come back as they were.
#include "tests/support/reading.h"

#include <chrono>
#include <numeric>

namespace gnnscope {
namespace {

constexpr int trials = 60;

template <class Item>
Item pick(Random& random, std::initializer_list<Item> items)
{
    return items.begin()[random.below(static_cast<int>(items.size()))];
}

/// Every node has an edge, and the first appearances ascend, so that ids of any kind give the same rows.
EdgeList connectedEdges(Random& random)
{
    const EdgeList awkward = awkwardEdges(random, 2 + random.below(60));
    EdgeList edges{.nodes = awkward.nodes};
    for (NodeId node = 1; node < edges.nodes; ++node) {
        edges.add(node - 1, node);
    }
    edges.sources.insert(edges.sources.end(), awkward.sources.begin(), awkward.sources.end());
    edges.targets.insert(edges.targets.end(), awkward.targets.begin(), awkward.targets.end());
    edges.weights = randomNumbers(random, random.below(2) * edges.count());
    return edges;
}

/// As some person or program might save these columns.
std::string savedTable(Random& random, const std::vector<std::vector<std::string>>& rows,
                       const std::vector<std::string>& names)
{
    const std::string separator = pick<const char*>(random, {" ", "\t", ",", ";", ", "});
    const std::string lineEnd = pick<const char*>(random, {"\n", "\r\n"});
    const std::string quote = pick<const char*>(random, {"", "", "\""});
    const bool hasHeader = random.below(2) == 0;
    std::vector<int> order = random.permutation(static_cast<int>(names.size()));
    if (!hasHeader) {
        std::ranges::sort(order);
    }
    const auto line = [&](const std::vector<std::string>& cells) {
        std::vector<std::string> fields;
        for (const int column : order) {
            std::string cell = cells[column];
            std::ranges::replace(cell, '.', separator == ";" ? ',' : '.');
            fields.push_back(std::format("{0}{1}{0}", quote, cell));
        }
        return joined(fields, separator) + lineEnd + (random.below(20) == 0 ? lineEnd : "");
    };
    std::string text = pick<const char*>(random, {"", "\ufeff"});
    text += hasHeader ? (random.below(2) == 0 ? "Exported from our survey" + lineEnd : "") + line(names) : "";
    for (const std::vector<std::string>& row : rows) {
        text += line(row);
    }
    return text;
}

std::string wrapped(Random& random, const std::string& bytes)
{
    const char* filter = pick<const char*>(random, {"gzip", "bzip2", "xz", "zstd"});
    const Entries entries{
        {"set/README", "About this graph."}, {"set/graph", bytes}, {"__MACOSX/set/._graph", "shadow"}};
    switch (random.below(6)) {
    case 0:
        return compressed(bytes, filter);
    case 1:
        return packed(entries);
    case 2:
        return packed(entries, "pax", filter);
    case 3:
        return packed({{"inner.zip", packed({{"graph.gz", compressed(bytes)}})}}, "pax");
    default:
        return bytes;
    }
}

std::string numberedLines(const EdgeList& edges, std::string_view prefix)
{
    std::string text;
    for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
        text += std::format("{}{} {}{}\n", prefix, edges.sources[edge] + 1, edges.targets[edge] + 1,
                            edges.weights.empty() ? "" : std::format(" {}", edges.weights[edge]));
    }
    return text;
}

} // namespace

class RoundTripTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void edgeTables()
    {
        for (int seed = 0; seed < 4 * trials; ++seed) {
            Random random(seed, "tables");
            const EdgeList edges = connectedEdges(random);
            const std::string prefix =
                pick<const char*>(random, {"1", "9007199254740", "184467440737095516", "n", "узел"});
            std::vector<std::vector<std::string>> rows;
            rows.reserve(edges.count());
            for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
                rows.push_back({std::format("{}{:04}", prefix, 7 * edges.sources[edge]),
                                std::format("{}{:04}", prefix, 7 * edges.targets[edge]),
                                edges.weights.empty() ? "" : std::format("{}", edges.weights[edge])});
            }
            std::vector<std::string> names{pick<const char*>(random, {"source", "SRC", "From"}),
                                           pick<const char*>(random, {"target", "Dst", "TO"}), "Weight"};
            names.resize(edges.weights.empty() ? 2 : 3);
            const std::string text = savedTable(random, rows, names);
            const Dataset dataset = readFile("g", wrapped(random, text));
            // Names are numbered as they appear, and the target's column may come first.
            std::vector<NodeId> order(dataset.graph.nodeCount());
            std::iota(order.begin(), order.end(), 0);
            std::ranges::sort(order, {}, [&](NodeId node) { return dataset.ids.text(node); });
            QVERIFY2(reordered(dataset.graph, order) == buildGraph(edges), text.c_str());
        }
    }

    void formatsWithASize()
    {
        for (int seed = 0; seed < trials; ++seed) {
            Random random(seed, "sized");
            const EdgeList edges = awkwardEdges(random, 1 + random.below(60));
            Entries arrays{{"num_nodes.npy", npyOfInts({edges.nodes})}};
            std::vector<int> ends = edges.sources;
            ends.insert(ends.end(), edges.targets.begin(), edges.targets.end());
            arrays.emplace_back("edge_index.npy", npy("<i4", std::format("2, {}", edges.count()), ends));
            if (!edges.weights.empty()) {
                arrays.emplace_back("edge_weight.npy", npy("<f4", std::format("{},", edges.count()), edges.weights));
            }
            for (const std::string& bytes :
                 {std::format("%%MatrixMarket matrix coordinate {0} general\n{1} {1} {2}\n{3}",
                              edges.weights.empty() ? "pattern" : "real", edges.nodes, edges.count(),
                              numberedLines(edges, "")),
                  std::format("c seeded\np sp {} {}\n{}", edges.nodes, edges.count(), numberedLines(edges, "a ")),
                  packed(arrays)}) {
                QCOMPARE(edgesIn(wrapped(random, bytes)), textOf(buildGraph(edges)));
            }
        }
    }

    void metis()
    {
        for (int seed = 0; seed < trials; ++seed) {
            Random random(seed, "metis");
            const Graph graph = symmetrised(withoutRepeats(buildGraph(awkwardEdges(random, 1 + random.below(60)))));
            EdgeList kept{.nodes = graph.nodeCount()};
            std::string lines;
            for (NodeId node = 0; node < graph.nodeCount(); ++node, lines += '\n') {
                for (const NodeId neighbour : graph.sourcesOf(node)) {
                    if (neighbour != node) {
                        kept.add(node, neighbour);
                        lines += std::format(" {}", neighbour + 1);
                    }
                }
            }
            QCOMPARE(edgesIn(std::format("{} {}\n{}", kept.nodes, kept.count() / 2, lines), {.name = "g.graph"}),
                     textOf(buildGraph(kept)));
        }
    }

    void streamsAreSortedStably()
    {
        for (int seed = 0; seed < trials; ++seed) {
            Random random(seed, "streams");
            const EdgeList edges = connectedEdges(random);
            const bool asDates = random.below(2) == 0;
            std::vector<std::pair<std::int64_t, EdgeIndex>> expected;
            std::vector<std::vector<std::string>> rows;
            for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
                const std::chrono::sys_seconds time(
                    std::chrono::seconds(1'700'000'000 + (random.below(20) * 1'000'003)));
                expected.emplace_back(time.time_since_epoch().count(), edge);
                rows.push_back({std::to_string(edges.sources[edge]), std::to_string(edges.targets[edge]),
                                asDates ? std::format("{:%FT%TZ}", time) : std::to_string(expected.back().first)});
            }
            std::ranges::sort(expected);
            const Events events =
                readFile("g", wrapped(random, savedTable(random, rows, {"src", "dst", "Timestamp"}))).events;
            QCOMPARE(events.times.size(), expected.size());
            for (std::size_t event = 0; event < expected.size(); ++event) {
                const auto [time, edge] = expected[event];
                QVERIFY(events.times[event] == Time{time} && events.sources[event] == edges.sources[edge] &&
                        events.targets[event] == edges.targets[edge]);
            }
        }
    }

    void aFileThatIsCutShortOrSpoiledIsNeverTakenForWhole()
    {
        Random random(0, "cuts");
        const std::string text = numberedLines(connectedEdges(random), "");
        const std::string whole = edgesIn(text);
        for (const std::string& bytes :
             {compressed(text), compressed(text, "bzip2"), compressed(text, "xz"), compressed(text, "zstd"),
              packed({{"g", text}}), packed({{"g", text}}, "pax", "gzip")}) {
            for (std::size_t place = 8; place < bytes.size(); place += 1 + random.below(9)) {
                std::string spoiled = bytes;
                spoiled[place] ^= 4;
                for (const std::string& outcome : {edgesIn(bytes.substr(0, place)), edgesIn(spoiled)}) {
                    QVERIFY2(outcome == whole || outcome.find("edges.txt") != std::string::npos,
                             std::format("{} at {} of {}", inQuotes(bytes.substr(0, 2)), place, bytes.size()).c_str());
                }
            }
        }
    }

    void foldersAndArchivesMustHoldOneGraph()
    {
        const Entries two{{"a.txt", "0 1\n"}, {"deep/b.txt", "0 1\n1 2\n"}};
        VERIFY_CONTAINS(outcomeOf(two), "several files that may be graphs: a.txt, deep/b.txt");
        QCOMPARE(outcomeOf({{"both.zip", packed(two)}}, {.name = "both.zip/deep/b.txt"}), "3 nodes: 0>1 1>2");
        VERIFY_CONTAINS(outcomeOf({{"both.zip", packed(two)}}, {.name = "both.zip/c.txt"}), "no such file");
        QCOMPARE(outcomeOf({{"out.g", "% asym\n1 2\n"}, {"meta.g", "name: g"}, {"ent.g.name", "a"}}), "2 nodes: 0>1");
        VERIFY_CONTAINS(outcomeOf({{"README.md", "Nothing."}}), "holds no graph");
        std::string nested = "0 1\n";
        for (int depth = 0; depth < 5; ++depth) {
            QCOMPARE(edgesIn(nested), "2 nodes: 0>1");
            nested = packed({{"inner", nested}});
        }
        VERIFY_CONTAINS(edgesIn(nested), "nested more deeply than the limit of 4");
    }

    void whatIsNoGraphIsCalledByItsName()
    {
        for (const auto& [bytes, what] : Entries{{"\n<!DOCTYPE html>\n<html>", "error page"},
                                                 {"404: Not Found", "error page"},
                                                 {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
                                                 {"<?xml version=\"1.0\"?>\n<graphml>", "GraphML"},
                                                 {"{\"nodes\": []}", "JSON"},
                                                 {"*Vertices 2\n", "Pajek"},
                                                 {std::string{'\xff', '\xfe', '1', 0, ' ', 0, '2', 0}, "UTF-16"},
                                                 {packed({{"[Content_Types].xml", ""}}), "spreadsheet"}}) {
            VERIFY_CONTAINS(edgesIn(bytes), what);
        }
        VERIFY_CONTAINS(inputErrorOf([] { openGraph({.name = "karat"}, 0); }), "did you mean 'karate'");
        VERIFY_CONTAINS(inputErrorOf([] { openGraph({.name = "ogbn-mag"}, 0); }), "name its folder");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::RoundTripTest)
#include "round_trip_test.moc"
