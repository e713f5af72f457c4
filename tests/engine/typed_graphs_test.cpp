#include "engine/formats/save_npz.h"
#include "engine/graph/summary.h"
#include "tests/support/reading.h"

#include <format>

namespace gnnscope {
namespace {

/// "user:2 item:3 | user/rates/item 0>1 1>0", with the ids that the file has within each type.
std::string typedTextOf(const Dataset& dataset)
{
    const Types& types = dataset.types;
    const auto idOf = [&](NodeId node, int type) {
        const NodeType& own = types.ofNodes[type];
        return (types.ofNodes.size() == 1 ? dataset.ids : own.ids).text(node - own.first);
    };
    std::vector<std::string> parts(1);
    for (const NodeType& type : types.ofNodes) {
        parts[0] += std::format("{}{}:{}", parts[0].empty() ? "" : " ", type.name, type.count);
    }
    for (const EdgeType& type : types.ofEdges) {
        parts.push_back(joined({types.ofNodes[type.source].name, type.relation, types.ofNodes[type.target].name}, "/"));
    }
    const EdgeList edges = edgesOf(dataset.graph);
    for (EdgeIndex edge = 0; edge < edges.count() && !types.empty(); ++edge) {
        const int index = types.ofRows[edges.rows[edge]];
        const EdgeType& type = types.ofEdges[index];
        parts[index + 1] +=
            std::format(" {}>{}", idOf(edges.sources[edge], type.source), idOf(edges.targets[edge], type.target));
    }
    return joined(parts, " | ");
}

std::string typedIn(const std::string& text, const GraphChoice& choice = {})
{
    return typedTextOf(readFile("edges.csv", text, choice));
}

Entries typedOgbFiles()
{
    return {{"mag/raw/triplet-type-list.csv.gz", compressed("paper,cites,paper\nauthor,writes,paper\n")},
            {"mag/raw/num-node-dict.csv", "paper,author\n3,2\n"},
            {"mag/raw/relations/author___writes___paper/edge.csv", "1,0\n0,2\n"},
            {"mag/raw/relations/author___writes___paper/num-edge-list.csv", "2\n"},
            {"mag/raw/relations/paper___cites___paper/edge.csv", "2,1\n"},
            {"mag/raw/relations/paper___cites___paper/num-edge-list.csv", "1\n"},
            {"mag/raw/node-feat/paper/node-feat.csv", "1,2\n3,4\n5,6\n"},
            {"mag/raw/node-feat/paper/node_year.csv", "2010\n2011\n2012\n"},
            {"mag/raw/node-label/paper/node-label.csv", "1\n0\n2\n"},
            {"mag/split/time/paper/train.csv", "2\n"},
            {"mag/split/time/paper/test.csv", "0\n"}};
}

Entries typedDglFiles()
{
    // By hand, an etype stands on one line. yaml.dump() gives each name a line, and sorts the keys.
    return {{"meta.yaml", "dataset_name: shop\n"
                          "edge_data:\n"
                          "- file_name: follows.csv  # who follows whom\n"
                          "  etype: [user, follow, user]\n"
                          "- etype:\n  - user\n  - like\n  - item\n"
                          "  file_name: likes.csv\n"
                          "- etype: [item, none, item]\n"
                          "  file_name: none.csv\n"
                          "node_data:\n"
                          "  - file_name: users.csv\n    ntype: user\n"
                          "  - file_name: items.csv\n    ntype: 'item'\n"},
            {"users.csv", "node_id,label,feat\n7,1,\"1, 2\"\n3,0,\"3, 4\"\n5,1,\"5, 6\"\n"},
            {"items.csv", "node_id\npen\nink\n"},
            {"follows.csv", "src_id,dst_id\n7,3\n"},
            {"likes.csv", "dst_id,src_id,feat\nink,3,0.5\npen,7,1.5\n"},
            {"none.csv", "src_id,dst_id\n"}};
}

Entries changed(Entries files, const std::string& name, const std::string& bytes)
{
    std::ranges::find(files, name, &Entries::value_type::first)->second = bytes;
    return files;
}

} // namespace

class TypedGraphsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aColumnOfRelationsGivesEachEdgeAType()
    {
        QCOMPARE(typedIn("source,target,relation\n1,2,likes\n2,3,knows\n1,2,knows\n"),
                 "node:3 | node/likes/node 1>2 | node/knows/node 1>2 2>3");
        QCOMPARE(typedIn("1 2 7\n2 3 5\n", {.columns = "source,target,relation"}),
                 "node:3 | node/5/node 2>3 | node/7/node 1>2");
        VERIFY_CONTAINS(edgesIn("source,target,relation\n1,2,a\n2,3,b\n3,4,\n"), "the relation is missing");
    }

    void relationsFollowTheirEventsIntoTheOrderOfTime()
    {
        const Dataset dataset = readFile("e.csv", "timestamp,head,tail,relation_type\n30,1,2,1\n10,2,3,0\n20,3,1,1\n");
        QCOMPARE(typedTextOf(dataset), "entity:3 | entity/0/entity 2>3 | entity/1/entity 3>1 1>2");
        QCOMPARE(dataset.types.ofRows, (std::vector{0, 1, 1}));
        QCOMPARE(dataset.events.times.back().whole, 30);
    }

    void triplesAreRecognisedHoweverTheyAreSaved()
    {
        for (const char* text :
             {"ann\tlikes\tbob\nbob\tknows\tcy\n", "Head;Relation;Tail\r\nann;likes;bob\r\n\r\nbob;knows;cy",
              "My triples\nobject,subject,predicate\nbob,ann,likes\ncy,bob,knows\n"}) {
            QCOMPARE(typedIn(text), "entity:3 | entity/likes/entity ann>bob | entity/knows/entity bob>cy");
        }
        const std::string numbered = "1 likes 2\n2 knows 3\n";
        QCOMPARE(typedIn(numbered, {.format = "triples"}),
                 "entity:3 | entity/likes/entity 1>2 | entity/knows/entity 2>3");
        VERIFY_CONTAINS(notesIn(readFile("t.txt", numbered)), "pass --format triples");
        VERIFY_CONTAINS(edgesIn("ann bob friend\nbob cy foe\n"), "--columns source,target,relation");
    }

    void whatHasOneRelationStaysAPlainGraph()
    {
        for (const Dataset& dataset :
             {readFile("e.csv", "source,target,relation\n0,1,a\n1,2,a\n"), readFile("e.csv", "tail,head\n0,1\n1,2\n"),
              readFile("e.csv", "source,target,relation\n0,1,a\n1,2,b\n", {.columns = "source,target,skip"})}) {
            QVERIFY(dataset.types.empty());
            QCOMPARE(textOf(dataset.graph), "3 nodes: 0>1 1>2");
        }
    }

    void aKnowledgeGraphKeepsItsSplit()
    {
        const Entries files{{"test.txt", "3\tlikes\t9\n"},
                            {"train.txt", "1\tlikes\t2\n2\tknows\t3\n1\tknows\t2\n"},
                            {"valid.txt", "2\tlikes\t1\n"},
                            {"relations.dict", "0\tlikes\n"}};
        for (const Dataset& dataset : {readFiles(files), readFile("kg.tar.gz", packed(files, "ustar", "gzip")),
                                       readFiles(files, {.columns = "source,relation,target,split"})}) {
            QCOMPARE(typedTextOf(dataset), "entity:4 | entity/likes/entity 2>1 1>2 3>9 | entity/knows/entity 1>2 2>3");
            const GraphSummary summary = summarise(dataset, {}, 1);
            QCOMPARE(summary.split, (std::vector<std::int64_t>{3, 1, 1}));
            QCOMPARE(summary.distinctEdges, 4);
            QVERIFY(summary.warnings.empty());
        }
        VERIFY_CONTAINS(outcomeOf(changed(files, "valid.txt", "2\tlikes\t1\n2\tlikes\t1\n4\tlikes\n")),
                        "valid.txt: line 3");
        const Dataset repeating = readFiles(changed(files, "test.txt", "1\tlikes\t2\n"));
        VERIFY_CONTAINS(joined(summarise(repeating, {}, 1).warnings, " "), "1 repeated edge");
        QCOMPARE(outcomeOf({{"edges.csv", "0,1\n"}, files[0], files[1]}), "2 nodes: 0>1");
    }

    void usersAndItemsBecomeTwoTypesOnRequest()
    {
        const std::string ratings = "userId,movieId,rating\n1,1,4\n2,1,3\n2,8,5\n";
        QCOMPARE(typedIn(ratings, {.typed = true}), "user:2 movie:2 | user/to/movie 1>1 2>1 2>8");
        QVERIFY(readFile("r.csv", ratings).types.empty());
        QCOMPARE(edgesIn(ratings, {.typed = true}), edgesIn(ratings));
        QCOMPARE(typedIn("% bip\n% 1 2 3\n2 3\n", {.typed = true}), "user:2 item:3 | user/to/item 2>3");
        QCOMPARE(typedIn("user,item,relation\n1,1,view\n1,2,buy\n"),
                 "user:1 item:2 | user/view/item 1>1 | user/buy/item 1>2");
    }

    void flagsThatWouldSpoilTheTypesAreRefused()
    {
        VERIFY_CONTAINS(edgesIn("1 2\n", {.typed = true}), "--typed needs a table of users and items");
        VERIFY_CONTAINS(edgesIn("a r b\nb s c\n", {.undirected = true}), "--undirected is not for a typed graph");
        VERIFY_CONTAINS(outcomeOf({{"r.csv", "user,item\n1,1\n"}, {"x.csv", "1\n2\n"}},
                                  {.name = "r.csv", .typed = true, .featureFile = "x.csv"}),
                        "cannot say which it describes");
    }

    void anArrayOfEdgeTypesKeepsEmptyRelationsAndIsSavedAgain()
    {
        const std::pair<std::string, std::string> edges{"edge_index.npy", npy<int>("<i4", "2, 3", {0, 1, 2, 1, 2, 0})};
        const Dataset dataset = readFile("g.npz", packed({edges, {"edge_type.npy", npyOfInts({0, 2, 0})}}));
        const std::string expected = "node:3 | node/0/node 2>0 0>1 | node/1/node | node/2/node 1>2";
        QCOMPARE(typedTextOf(dataset), expected);
        const Sandbox sandbox;
        saveNpz(sandbox.path("again.npz"), dataset, {}, NpzContent::Everything);
        QCOMPARE(typedTextOf(openGraph({.name = sandbox.path("again.npz")}, 0)), expected);

        const auto errorOf = [&](const std::string& name, const std::vector<int>& types) {
            return edgesIn(packed({edges, {name, npyOfInts(types)}}), {.name = "g.npz"});
        };
        VERIFY_CONTAINS(errorOf("edge_type.npy", {0, 1}), "edge_type.npy");
        VERIFY_CONTAINS(errorOf("edge_type.npy", {0, -1, 0}), "out of range");
        VERIFY_CONTAINS(errorOf("node_type.npy", {0, 1, 0}), "HeteroData");
    }

    void ogbsTypedLayoutIsRead()
    {
        for (const Dataset& dataset : {readFiles(typedOgbFiles()), readFiles(typedOgbFiles(), {.name = "mag/raw"}),
                                       readFile("mag.zip", packed(typedOgbFiles()))}) {
            QCOMPARE(typedTextOf(dataset), "author:2 paper:3 | author/writes/paper 1>0 0>2 | paper/cites/paper 2>1");
            const NodeType& papers = dataset.types.ofNodes[1];
            QCOMPARE(papers.features.values, (std::vector<float>{1, 2, 3, 4, 5, 6}));
            QCOMPARE(papers.labels.values, (std::vector{1, 0, 2}));
            QCOMPARE(papers.labels.split, (std::vector{Part::Test, Part::None, Part::Training}));
            QCOMPARE(dataset.types.ofNodes[0].features.width, 0);
        }
        VERIFY_CONTAINS(notesIn(readFiles(typedOgbFiles(), {.name = "mag"})), "node_year.csv");
        const std::string writes = "mag/raw/relations/author___writes___paper/edge.csv";
        VERIFY_CONTAINS(outcomeOf(changed(typedOgbFiles(), writes, "2,0\n0,2\n")), "the node '2' is out of range");
        VERIFY_CONTAINS(outcomeOf(changed(typedOgbFiles(), writes, "1,0\n")), "not what num-edge-list.csv declares");
        VERIFY_CONTAINS(outcomeOf(changed(typedOgbFiles(), "mag/raw/num-node-dict.csv", "paper\n3\n")),
                        "'author' is not in num-node-dict.csv");
    }

    void dglsTypedFoldersAreRead()
    {
        const Dataset dataset = readFiles(typedDglFiles());
        QCOMPARE(typedTextOf(dataset),
                 "user:3 item:2 | user/follow/user 7>3 | user/like/item 7>pen 3>ink | item/none/item");
        QCOMPARE(dataset.types.ofNodes[0].features.values, (std::vector<float>{3, 4, 5, 6, 1, 2}));
        QCOMPARE(dataset.types.ofNodes[0].labels.values, (std::vector{0, 1, 1}));
        QCOMPARE(dataset.types.ofEdges[1].features.values, (std::vector<float>{0.5, 1.5}));
        VERIFY_CONTAINS(outcomeOf(changed(typedDglFiles(), "follows.csv", "src_id,dst_id\n7,4\n")),
                        "the id '4' is not in the table of the node type 'user'");
        VERIFY_CONTAINS(outcomeOf(changed(typedDglFiles(), "follows.csv", "a,b\n7,3\n")), "no column 'src_id'");
        VERIFY_CONTAINS(outcomeOf(changed(typedDglFiles(), "items.csv", "node_id\npen\nink\npen\n")), "twice");
        VERIFY_CONTAINS(outcomeOf(changed(typedDglFiles(), "users.csv", "node_id\n7\n3\n5\nTotal\n")), "line 5");
    }

    void theGeneratorsRelationsAreSkewedAndStayWithinTheirTypes()
    {
        const GraphChoice choice{.name = "typed:nodes=3000,types=3,relations=20,degree=5,features=8"};
        const Dataset dataset = openGraph(choice, 1);
        const EdgeList edges = edgesOf(dataset.graph);
        for (EdgeIndex edge = 0; edge < edges.count(); ++edge) {
            const EdgeType& type = dataset.types.ofEdges[dataset.types.ofRows[edges.rows[edge]]];
            const auto holds = [&](int index, NodeId node) {
                const NodeType& nodes = dataset.types.ofNodes[index];
                return node >= nodes.first && node < nodes.first + nodes.count;
            };
            QVERIFY(holds(type.source, edges.sources[edge]) && holds(type.target, edges.targets[edge]));
        }
        const GraphSummary summary = summarise(dataset, choice, 1);
        QCOMPARE(summary.nodes, 3000);
        QCOMPARE(summary.selfLoops, 0);
        QVERIFY(summary.warnings.empty());
        QCOMPARE(summary.nodeTypes.back().features, 2);
        QCOMPARE(summary.edgeTypes.size(), 20);
        QVERIFY(summary.edgeTypes.front().edges > 15 * summary.edgeTypes.back().edges);
        QVERIFY(openGraph(choice, 1).graph == dataset.graph && openGraph(choice, 2).graph != dataset.graph);
        VERIFY_CONTAINS(inputErrorOf([] { openGraph({.name = "typed:nodes=2"}, 0); }), "each type needs a node");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TypedGraphsTest)
#include "typed_graphs_test.moc"
