#include "engine/plan/links.h"
#include "engine/plan/objective.h"
#include "tests/support/parquet_writer.h"
#include "tests/support/reading.h"

#include <cmath>

namespace gnnscope {
namespace {

using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

std::string parquetOf(const std::vector<ParquetColumn>& columns, int rowGroups = 1)
{
    const Sandbox sandbox;
    writeParquet(sandbox.path("t"), rowGroups, [&](int) { return columns; });
    return contentOf(sandbox.path("t"));
}

/// A data element of MATLAB 5: its type, its length, and its bytes padded to eight.
std::string matElement(int type, const std::string& bytes)
{
    return bytesOf<int>({type, static_cast<int>(bytes.size())}) + bytes +
           std::string((8 - (bytes.size() % 8)) % 8, '\0');
}

std::string matVariable(const std::string& name, const std::vector<int>& flags, const std::vector<int>& shape,
                        const std::string& data)
{
    return matElement(14, matElement(6, bytesOf(flags)) + matElement(5, bytesOf(shape)) + matElement(1, name) + data);
}

std::string matDense(const std::string& name, const std::vector<int>& shape, const std::vector<double>& values)
{
    return matVariable(name, {6, 0}, shape, matElement(9, bytesOf(values)));
}

std::string matFile(const std::string& variables)
{
    return std::format("{:<124}", "MATLAB 5.0 MAT-file") + std::string{0, 1, 'I', 'M'} + variables;
}

Entries ogbSet(const std::string& name, const Entries& more = {})
{
    Entries files{{name + "/raw/edge.csv", "0,1\n"},
                  {name + "/raw/num-node-list.csv", "6\n"},
                  {name + "/raw/num-edge-list.csv", "1\n"}};
    files.insert(files.end(), more.begin(), more.end());
    return files;
}

std::string savedLinks(const std::vector<int>& ends)
{
    using namespace pickled;
    return packed({{"s/data.pkl",
                    whole("}" + text("edge") + array<int>("i4", {static_cast<int>(ends.size() / 2), 2}, ends) + "s")}});
}

} // namespace

class ContainersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void describedGraphsKeepDirectionWeightsAndAttributes()
    {
        const Entries files{
            {"g.graphml",
             "<?xml version='1.0'?><graphml><key id='w' for='edge' attr.name='weight'/><key id='s' for='node' "
             "attr.name='size'>"
             "<default>4</default></key><key id='c' for='node' attr.name='class'/><graph edgedefault='undirected'>"
             "<node id='c'><data key='s'>1.5</data><data key='c'>x</data></node><node id='#a'><data "
             "key='c'>y</data></node>"
             "<node id='b'/><edge source='#a' target='c'><data key='w'>2</data></edge><edge source='c' target='#a' "
             "directed='true'/>"
             "<edge source='#a' target='b'/></graph></graphml>"},
            {"g.gexf",
             "<gexf><graph><attributes class='node'><attribute id='0' title='size'><default>4</default></attribute>"
             "<attribute id='1' title='class'/></attributes><nodes><node id='9' label='C'><attvalues><attvalue for='0' "
             "value='1.5'/>"
             "<attvalue for='1' value='x'/></attvalues></node><node id='1'><attvalues><attvalue for='1' "
             "value='y'/></attvalues></node>"
             "<node id='5'/></nodes><edges><edge source='1' target='9' weight='2'/><edge source='9' target='1' "
             "type='directed'/>"
             "<edge source='1' target='5'/></edges></graph></gexf>"},
            {"g.gml",
             "# a comment\ngraph [ directed 1 node [ id 4 label \"c\" size 1.5 class \"x\" graphics [ x 1 ] ]\n"
             "node [ id 2 label \"a\" size 4 class \"y\" ] node [ id 3 label \"b\" size 4 ]\nedge [ source 2 target 4 "
             "value 2 ]\n"
             "edge [ source 4 target 2 ] edge [ source 2 target 3 ] edge [ source 3 target 2 ] ]"}};
        for (const auto& [name, text] : files) {
            const Dataset dataset = readFile(name, text);
            QCOMPARE(name + textOf(dataset.graph), name + "3 nodes: 1>0*2 0>1*1 2>1*1 1>2*1");
            QCOMPARE(dataset.features.values, (Floats{1.5, 4, 4}));
            QCOMPARE(dataset.nodeLabels.values, (std::vector{0, 1, noLabel}));
            VERIFY_CONTAINS(edgesIn(text.substr(0, text.size() - 12), {.name = name}), "cut short");
        }
    }

    void xmlResolvesNoOutsideEntity()
    {
        const Sandbox sandbox;
        const std::string text = std::format("<?xml version='1.0'?><!DOCTYPE graphml [<!ENTITY e SYSTEM 'file://{}'>]>"
                                             "<graphml><graph><edge source='&e;' target='b'/></graph></graphml>",
                                             sandbox.write("other", "a"));
        QCOMPARE(readFile("g.xml", text).ids.names, (Texts{"&e;", "b"}));
    }

    void pajeksSectionsMix()
    {
        QCOMPARE(
            edgesIn("% title\n*Vertices 4\n1 \"a b\" 0.1 0.2\n*Arcs\n1 2 2.5 c Red\n*Edges\n2 3\n*Arcslist\n4 1 2\n"),
            "4 nodes: 3>0*1 0>1*2.5 2>1*1 3>1*1 1>2*1");
        QCOMPARE(edgesIn("*vertices 2\n*matrix\n0 1\n0 0\n"), "2 nodes: 0>1");
        VERIFY_CONTAINS(edgesIn("*vertices 2\n*arcs\n1 3\n"), "line 3: the node '3' is out of range");
        VERIFY_CONTAINS(edgesIn("*vertices 400000000\n*arcs\n1 3\n"), "The limit is");
        VERIFY_CONTAINS(edgesIn("*vertices 2\n*arcs :1\n1 2\n*arcs :2\n2 1\n"), "heterogeneous");
    }

    void parquetIsATableLikeAnyOther()
    {
        const std::string events = parquetOf({{"when_sent", Integers{2500, 1000}, 0, true},
                                              {"src", Integers{10, 30}},
                                              {"dst", Integers{30, 20}},
                                              {"weight", Floats{0.5, 2}},
                                              {"feat", Floats{1, 2, 3, 4}, 2}});
        const Dataset stream = readFile("e.parquet.gz", compressed(events));
        QCOMPARE(textOf(stream.graph), "3 nodes: 2>1*2 0>2*0.5");
        QCOMPARE(stream.events.times, (std::vector<Time>{{1, 0}, {2, 0.5}}));
        QCOMPARE(stream.edgeFeatures.values, (Floats{3, 4, 1, 2}));
        VERIFY_CONTAINS(edgesIn(events.substr(0, events.size() / 2), {.name = "e.parquet"}), "damaged or cut short");

        const std::string edges = parquetOf({{"from", Texts{"a", "b"}}, {"to", Texts{"b", "c"}}}, 50);
        const Dataset named = readFiles(
            {{"edges.parquet", edges},
             {"nodes.parquet",
              parquetOf({{"id", Texts{"c", "b", "a"}}, {"size", Floats{1, 2, 3}}, {"y", Integers{0, -1, 1}}})}});
        QCOMPARE(named.graph.edgeCount(), 100);
        QCOMPARE(named.features.values, (Floats{1, 2, 3}));
        QCOMPARE(named.nodeLabels.values, (std::vector{0, noLabel, 1}));
    }

    void aWorkbooksSheetIsATable()
    {
        const std::string sheet = "<worksheet><sheetData><row r='1'><c r='A1' t='s'><v>0</v></c><c r='B1' "
                                  "t='inlineStr'><is><t>source</t></is></c><c r='D1' t='s'><v>1</v></c></row>"
                                  "<row r='2'><c r='A2'><v>7</v></c><c r='B2'><v>5</v></c><c r='D2' "
                                  "s='1'><v>25570.5</v></c></row></sheetData></worksheet>";
        const std::string book = packed(
            {{"[Content_Types].xml", "<Types/>"},
             {"xl/workbook.xml", "<workbook><sheets><sheet name='S' sheetId='1'/></sheets></workbook>"},
             {"xl/sharedStrings.xml",
              "<sst count='2' uniqueCount='2'><si><t>target</t></si><si><t>sent on</t></si></sst>"},
             {"xl/styles.xml", "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='22'/></cellXfs></styleSheet>"},
             {"xl/worksheets/sheet1.xml", sheet}});
        const Dataset dataset = readFile("g.xlsx", book);
        QCOMPARE(textOf(dataset.graph), "2 nodes: 0>1");
        QCOMPARE(dataset.events.times.at(0).whole, 86'400 + 43'200);
    }

    void matlabsMatricesAreFoundByNameOrShape()
    {
        const std::string sparse =
            matVariable("network", {5, 2}, {3, 3},
                        matElement(5, bytesOf<int>({0, 1})) + matElement(5, bytesOf<int>({0, 0, 1, 2})) +
                            matElement(9, bytesOf<double>({1, 2})));
        const Dataset dataset = readFile("g.mat", matFile(sparse + matDense("Label", {1, 3}, {1, 2, 1}) +
                                                          matDense("X", {3, 2}, {1, 2, 3, 4, 5, 6})));
        QCOMPARE(textOf(dataset.graph), "3 nodes: 0>1*1 1>2*2");
        QCOMPARE(dataset.nodeLabels.values, (std::vector{0, 1, 0}));
        QCOMPARE(dataset.features.values, (Floats{1, 4, 2, 5, 3, 6}));
        const std::string roads = matDense("roads", {2, 2}, {0, 0, 1, 0});
        QCOMPARE(edgesIn(matFile(roads)), "2 nodes: 0>1");
        VERIFY_CONTAINS(edgesIn(matFile(roads + matDense("rails", {2, 2}, {0, 0, 1, 0}))), "several matrices");
    }

    void arraysMayBeEventsOrAMatrix()
    {
        const std::string times = npy<std::int64_t>("<i8", "2,", {1700000000000000002, 1700000000000000001});
        const Dataset stream = readFile("e.npz", packed({{"src.npy", npyOfInts({0, 1})},
                                                         {"dst.npy", npyOfInts({1, 2})},
                                                         {"t.npy", times},
                                                         {"msg.npy", npyOfInts({5, 6})}}));
        QCOMPARE(stream.events.sources, (std::vector{1, 0}));
        QCOMPARE(stream.events.times.back().whole, 1700000000000000002);
        QCOMPARE(stream.edgeFeatures.values, (Floats{6, 5}));
        QCOMPARE(edgesIn(npy<int>("<i4", "3, 3", {0, 1, 0, 0, 0, 1, 0, 0, 0})), "3 nodes: 0>1 1>2");

        const std::string nothing = npy<char>("|O", "", {}) + pickled::whole("cnumpy\nndarray\n)R(NNNN]Natb");
        QCOMPARE(readFile("g.npz", packed({{"edge_index.npy", npy<int>("<i4", "2, 1", {0, 1})}, {"x.npy", nothing}}))
                     .features.width,
                 0);
    }

    void thePublishersLoaderIsFollowed()
    {
        const Entries tu{{"T_A.txt", "1, 2\n1, 2\n2, 2\n2, 1\n"},
                         {"T_graph_indicator.txt", "1\n1\n"},
                         {"T_edge_attributes.txt", "1\n2\n4\n8\n"}};
        const Dataset simple = readFiles(tu);
        QCOMPARE(textOf(simple.graph), "2 nodes: 1>0 0>1");
        QCOMPARE(simple.edgeFeatures.row(simple.graph.rows.at(1))[0], 3);
        VERIFY_CONTAINS(notesIn(simple), "1 self loop");
        QCOMPARE(readFiles(tu, {.asStored = true}).graph.edgeCount(), 4);

        QCOMPARE(outcomeOf(ogbSet("ppassoc")), "6 nodes: 1>0 0>1");
        QCOMPARE(outcomeOf(ogbSet("ppassoc"), {.asStored = true}), "6 nodes: 0>1");
        QCOMPARE(outcomeOf(ogbSet("code2", {{"code2/raw/graph-label.csv", "1\n"}})), "6 nodes: 0>1");
        QCOMPARE(edgesIn("3 7 100\n2 2 3\n1 1\n1 3\n", {.name = "g.graph"}), "3 nodes: 1>0 1>0 2>0 0>1 0>1 0>2 2>2");
        const std::string huge = "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1e40\n";
        VERIFY_CONTAINS(edgesIn(huge), "--unweighted");
        QCOMPARE(edgesIn(huge, {.unweighted = true}), "2 nodes: 0>1");
    }

    void ogbsLabelsMayLackRowsAndColumns()
    {
        const Floats targets = readFiles(ogbSet("t", {{"t/raw/node-label.csv", "0,1,\n,,\n1,1,\n1,1,\n1,1,\n1,,0\n"}}))
                                   .nodeLabels.targets.values;
        QCOMPARE(targets.size(), 18);
        QCOMPARE(std::ranges::count_if(targets, [](float target) { return std::isnan(target); }), 8);
        QCOMPARE(targets.back(), 0);
    }

    void ogbsLinkSplitsAndBinaryLayoutAreRead()
    {
        Dataset links = readFiles(ogbSet(
            "ddi", {{"ddi/split/s/valid.pt", savedLinks({2, 3})}, {"ddi/split/s/test.pt", savedLinks({5, 4, 1, 2})}}));
        QCOMPARE(links.graph.edgeCount(), 2);
        const Objective objective = linkObjective(links, 0);
        QCOMPARE(std::ranges::count(objective.trainingPairs.linked, 1), 1);
        QCOMPARE(objective.validationPairs.firsts.front(), 2);
        QCOMPARE(std::ranges::count(objective.testPairs.linked, 1), 2);

        const Dataset binary =
            readFiles({{"p/raw/data.npz", packed({{"edge_index.npy", npy<int>("<i4", "2, 2", {0, 1, 1, 0})},
                                                  {"num_nodes_list.npy", npyOfInts({2, 3})},
                                                  {"num_edges_list.npy", npyOfInts({1, 1})}})},
                       {"p/raw/graph-label.npz", packed({{"graph_label.npy", npyOfInts({1, 0})}})},
                       {"p/split/s/train.csv", "1\n"}});
        QCOMPARE(textOf(binary.graph), "5 nodes: 1>0 0>1 3>2 2>3");
        QCOMPARE(binary.graphLabels.values, (std::vector{1, 0}));
        QCOMPARE(binary.graphLabels.split, (std::vector{Part::None, Part::Training}));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::ContainersTest)
#include "containers_test.moc"
