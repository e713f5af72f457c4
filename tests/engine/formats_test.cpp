#include "engine/formats/arrays/npy.h"
#include "engine/graph/summary.h"
#include "tests/support/reading.h"

namespace gnnscope {
namespace {

std::pair<std::string, std::string> threeEdges()
{
    return {"edge_index.npy", npy<std::int64_t>("<i8", "2, 3", {0, 1, 2, 1, 2, 0})};
}

Entries ogbFiles()
{
    return {{"raw/edge.csv.gz", compressed("0,1\n0,2\n1,0\n")},
            {"raw/num-node-list.csv", "3\n2\n"},
            {"raw/num-edge-list.csv", "2\n1\n"},
            {"raw/node-feat.csv", "1\n2\n3\n4\n5\n"},
            {"raw/edge-feat.csv", "7\n8\n9\n"},
            {"raw/graph-label.csv", "1\n0\n"},
            {"split/scaffold/train.csv", "1\n"},
            {"split/scaffold/test.csv", "0\n"},
            {"mapping/mol.csv", "a,b\n"}};
}

Entries tuFiles()
{
    return {{"M_A.txt", "1, 2\n2, 1\n3, 4\n"},        {"M_graph_indicator.txt", "1\n1\n2\n2\n"},
            {"M_graph_labels.txt", "1\n-1\n"},        {"M_node_labels.txt", "3\n5\n3\n4\n"},
            {"M_edge_attributes.txt", "1\n2\n3.5\n"}, {"README.txt", "Two graphs."}};
}

Entries replaced(Entries files, const std::string& name, const std::string& bytes)
{
    std::erase_if(files, [&](const auto& file) { return file.first == name; });
    files.emplace_back(name, bytes);
    return files;
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void matrixMarketMirrorsAndSplits()
    {
        const std::string banner = "%%MatrixMarket matrix coordinate ";
        QCOMPARE(edgesIn(banner + "integer skew-symmetric\n2 2 1\n2 1 7\n"), "2 nodes: 1>0*7 0>1*-7");
        QCOMPARE(edgesIn(banner + "REAL Symmetric\r\n% 9 9 9\r\n3 3 2\r\n2 2 0\r\n3 1 .5\r\n"),
                 "3 nodes: 2>0*0.5 1>1*0 0>2*0.5");
        QCOMPARE(edgesIn(banner + "pattern general\n2 3 2\n1 1\n2 3\n"), "5 nodes: 0>2 1>4");
        QCOMPARE(edgesIn(banner + "integer general\n% 3 3 2\n3 3 1\n1 2 5\n"), "3 nodes: 0>1*5 2>2*1");
    }

    void networkRepositorysQuirksAreWarnedOf()
    {
        const Dataset dataset =
            readFile("g.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n2 1\n3 2\n");
        QCOMPARE(textOf(dataset.graph), "4 nodes: 1>0 0>1 2>1 1>2");
        VERIFY_CONTAINS(dataset.warnings.at(0), "banner");
        VERIFY_CONTAINS(dataset.warnings.at(1), "size line");
    }

    void metisKeepsIsolatedNodesAndWeights()
    {
        for (const char* name : {"g.graph", "g.txt"}) {
            QCOMPARE(edgesIn("3 1\n3\n\n1\n", {.name = name}), "3 nodes: 2>0 0>2");
        }
        const Dataset dataset = readFile("g.graph", "% a comment\n2 1 011 2\n7 8 2 5\n% another\n9 10 1 5\n");
        QCOMPARE(textOf(dataset.graph), "2 nodes: 1>0*5 0>1*5");
        QCOMPARE(dataset.features.values, (std::vector<float>{7, 8, 9, 10}));
    }

    void dimacsHasArcsOrEdges()
    {
        QCOMPARE(edgesIn("c roads\np sp 3 2\na 1 2 5\nc more\na 1 2 6\n"), "3 nodes: 0>1*5 0>1*6");
        QCOMPARE(edgesIn("p edge 2 1\ne 1 2\n"), "2 nodes: 1>0 0>1");
    }

    void countsAndIdsMustAgreeWithTheHeader()
    {
        const std::string matrix = "%%MatrixMarket matrix coordinate real general\n";
        VERIFY_CONTAINS(edgesIn(matrix + "3 3 4\n1 2 1.5\n"), "4 entries declared, 1 found");
        VERIFY_CONTAINS(edgesIn(matrix + "3 3 1\n1 2 1\n2 3 1\n"), "line 4: 1 entries declared, but there are more");
        VERIFY_CONTAINS(edgesIn(matrix + "3 3 1\n0 2 1\n"), "line 3: the row '0' is out of range");
        VERIFY_CONTAINS(edgesIn(matrix + "400000000 400000000 1\n1 2 1\n"), "it declares 400000000 nodes for 1 edge");
        VERIFY_CONTAINS(edgesIn(matrix + "9000000000 9000000000 1\n1 2 1\n"), "more than the limit");
        VERIFY_CONTAINS(edgesIn("%%MatrixMarket matrix array real general\n1 1\n5\n"), "dense array");
        VERIFY_CONTAINS(edgesIn("%%MatrixMarket matrix coordinate complex general\n"), "'complex' values");
        VERIFY_CONTAINS(edgesIn("p sp 2 3000000000\na 1 2 1\n"), "3000000000 edges declared, 1 found");
        VERIFY_CONTAINS(edgesIn("p sp 2 1\na 1 3 1\n"), "line 2: the node '3' is out of range");
        VERIFY_CONTAINS(edgesIn("3 2\n2\n1\n", {.name = "g.graph"}), "2 edges declared");
        VERIFY_CONTAINS(edgesIn("3 1\n2\n3\n\n", {.name = "g.graph"}), "node 1 lists 2, but 2 does not list 1");
    }

    void linqsKeepsTheTablesOrderAndDanglingIds()
    {
        const Dataset dataset = readFiles({{"p.content", "b 1 0 Y\na 0 1 X\n"}, {"p.cites", "b a\nb ghost\n"}});
        QCOMPARE(textOf(dataset.graph), "3 nodes: 1>0 2>0");
        QCOMPARE(dataset.features.values, (std::vector<float>{1, 0, 0, 1, 0, 0}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{1, 0, noLabel}));
        VERIFY_CONTAINS(dataset.warnings.at(0), "1 dangling id");
    }

    void linqsFaultsAreNamed()
    {
        const auto errorOf = [](const char* content, const char* cites) {
            return outcomeOf({{"p.content", content}, {"p.cites", cites}});
        };
        VERIFY_CONTAINS(errorOf("a 1 0 X\nb 1 Y\n", ""), "p.content: line 2: expected an id, 2 features and a class");
        VERIFY_CONTAINS(errorOf("a 1 X\na 1 Y\n", ""), "line 2: the id 'a' is listed twice");
        VERIFY_CONTAINS(errorOf("a 1 X\nb nan Y\n", ""), "line 2: the feature 'nan' is not a finite number");
        VERIFY_CONTAINS(errorOf("a 1 X\n", "a a\na\n"), "p.cites: line 2");
        VERIFY_CONTAINS(outcomeOf({{"alone.content", "a 1 X\n"}}), "needs a file named alone.cites");
    }

    void npzHasPygsArrays()
    {
        const Dataset dataset =
            readFile("g.npz", packed({threeEdges(),
                                      {"x.npy", npy<double>("<f8", "4, 2", {1, 2, 3, 4, 5, 6, 7, 8}, true)},
                                      {"y.npy", npy<std::int8_t>("|i1", "4,", {2, 0, -1, 1})},
                                      {"edge_attr.npy", npy<float>("<f4", "3, 1", {7, 8, 9})},
                                      {"test_idx.npy", npyOfInts({3})},
                                      {"train_mask.npy", npy<std::uint8_t>("|b1", "4,", {1, 0, 1, 0})}}));
        QCOMPARE(textOf(dataset.graph), "4 nodes: 2>0 0>1 1>2");
        QCOMPARE(dataset.features.values, (std::vector<float>{1, 5, 2, 6, 3, 7, 4, 8}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{2, 0, noLabel, 1}));
        QCOMPARE(dataset.nodeLabels.split, (std::vector{Part::Training, Part::None, Part::Training, Part::Test}));
        QCOMPARE(dataset.edgeFeatures.row(dataset.graph.rows[0])[0], 9);
    }

    void npzTakesAnyLayoutOfNumbers()
    {
        const Dataset dataset = readFile(
            "g.NPZ", packed({{"edge_index.npy", npy<std::uint16_t>(">u2", "3, 2", {0, 0x100, 0x100, 0x200, 0x200, 0})},
                             {"x.npy", npy<std::uint16_t>("<f2", "3,", {0x3c00, 0xc100, 0})},
                             {"y.npy", npyBytes(std::vector<float>{0, 1, 1, 0, 0, 0}, 2)}}));
        QCOMPARE(textOf(dataset.graph), "3 nodes: 2>0 0>1 1>2");
        QCOMPARE(dataset.features.values, (std::vector<float>{1, -2.5, 0}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{1, 0, noLabel}));
    }

    void npzHoldsSparseMatrices()
    {
        const auto scipy = [](const std::string& format, Entries arrays) {
            arrays.insert(arrays.end(), {{"format.npy", npy<char>("|S3", "", {format.begin(), format.end()})},
                                         {"shape.npy", npyOfInts({3, 3})},
                                         {"data.npy", npyOfInts({5, 6})}});
            return edgesIn(packed(arrays), {.name = "m.npz"});
        };
        const Entries compressedRows{{"indptr.npy", npyOfInts({0, 2, 2, 2})}, {"indices.npy", npyOfInts({1, 2})}};
        QCOMPARE(scipy("csr", compressedRows), "3 nodes: 0>1*5 0>2*6");
        QCOMPARE(scipy("csc", compressedRows), "3 nodes: 1>0*5 2>0*6");
        QCOMPARE(scipy("coo", {{"row.npy", npyOfInts({0, 2})}, {"col.npy", npyOfInts({1, 2})}}),
                 "3 nodes: 0>1*5 2>2*6");
        VERIFY_CONTAINS(scipy("csr", {{"indptr.npy", npyOfInts({0, 2, 1, 2})}, compressedRows[1]}), "must rise");

        const Dataset dataset = readFile("g.npz", packed({{"adj_shape.npy", npyOfInts({2, 2})},
                                                          {"adj_indptr.npy", npyOfInts({0, 1, 1})},
                                                          {"adj_indices.npy", npyOfInts({1})},
                                                          {"adj_data.npy", npyOfInts({1})},
                                                          {"attr_shape.npy", npyOfInts({2, 2})},
                                                          {"attr_indptr.npy", npyOfInts({0, 0, 1})},
                                                          {"attr_indices.npy", npyOfInts({0})},
                                                          {"attr_data.npy", npyOfInts({4})},
                                                          {"class_names.npy", npy<int>("<U1", "1,", {'a'})}}));
        QCOMPARE(textOf(dataset.graph), "2 nodes: 0>1");
        QCOMPARE(dataset.features.values, (std::vector<float>{0, 0, 4, 0}));
        QVERIFY(dataset.warnings.empty());
    }

    void npzFaultsAreNamed()
    {
        const auto errorOf = [](const Entries& entries) { return edgesIn(packed(entries), {.name = "g.npz"}); };
        VERIFY_CONTAINS(errorOf({{"roads.npy", npyOfInts({1})}}),
                        "g.npz: there is no edge_index and no sparse matrix among its arrays: 'roads'");
        VERIFY_CONTAINS(errorOf({threeEdges(), {"x.npy", npy<float>("<f4", "2, 1", {1, 2})}}), "2 is out of range");
        VERIFY_CONTAINS(errorOf({threeEdges(), {"x.npy", npy<float>("<f4", "3, 1", {1, NAN, 2})}}),
                        "x.npy: row 1, column 0: nan is not a finite");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("|O", "2, 1", {})}}), "must hold plain numbers");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("<i4", "2, 90000000000", {1})}}), "cut short");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("<i4", "2, 4000000000000000000", {1})}}), "impossible");
        VERIFY_CONTAINS(edgesIn("0 1\n", {.name = "g.npz"}), "g.npz: damaged");
    }

    void planetoidPutsTestRowsWhereTheIndexSays()
    {
        const Dataset dataset = readFiles(planetoidFiles());
        QCOMPARE(textOf(dataset.graph), "5 nodes: 1>0 4>0 0>1 0>4");
        QCOMPARE(dataset.features.values, (std::vector<float>{1, 0, 0, 2, 0, 3, 0, 0, 5, 0}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{0, 1, 0, noLabel, 1}));
        QCOMPARE(dataset.nodeLabels.split,
                 (std::vector{Part::Training, Part::Validation, Part::Test, Part::None, Part::Test}));
        QCOMPARE(outcomeOf(planetoidFiles(), {.name = "ind.t.test.index"}), textOf(dataset.graph));
    }

    void aPickleNeverNamesAnythingButData()
    {
        const auto errorOf = [](const std::string& bytes) {
            return outcomeOf(replaced(planetoidFiles(), "ind.t.graph", bytes));
        };
        VERIFY_CONTAINS(errorOf("cdatetime\ndate\n(I2024\nI1\nI1\ntR."), "it asks for 'datetime.date'");
        VERIFY_CONTAINS(errorOf(pickled::whole(pickled::text("numpy") + pickled::text("load") + "\x93")),
                        "'numpy.load'");
        VERIFY_CONTAINS(errorOf(planetoidFiles().back().second.substr(0, 60)), "ind.t.graph: byte");
        VERIFY_CONTAINS(errorOf("T\xff\xff\xff\x7f"), "cut short");
        VERIFY_CONTAINS(errorOf("}I0\n]q\x01h\x01" + std::string("as.")), "expected a whole number");
        VERIFY_CONTAINS(errorOf("(dp0\nI0\n(lp1\nI7\nas."), "the node 7 is out of range");
    }

    void ogbJoinsItsGraphsAndMirrorsTheirBonds()
    {
        const Dataset dataset = readFiles(ogbFiles());
        QCOMPARE(textOf(dataset.graph), "5 nodes: 1>0 2>0 0>1 0>2 4>3 3>4");
        QCOMPARE(dataset.graph.rows, (std::vector{0, 1, 0, 1, 2, 2}));
        QCOMPARE(dataset.graphOf, (std::vector{0, 0, 0, 1, 1}));
        QCOMPARE(dataset.graphLabels.values, (std::vector{1, 0}));
        QCOMPARE(dataset.graphLabels.split, (std::vector{Part::Test, Part::Training}));
        QCOMPARE(readFile("mol.zip", packed(ogbFiles())).graphLabels.split, dataset.graphLabels.split);
        QCOMPARE(readFiles(ogbFiles(), {.name = "raw"}).graphLabels.split, dataset.graphLabels.split);
        QVERIFY(std::isnan(
            readFiles(replaced(ogbFiles(), "raw/graph-label.csv", "1,1\n0,\n")).graphLabels.targets.values.at(3)));

        VERIFY_CONTAINS(outcomeOf(replaced(ogbFiles(), "raw/num-edge-list.csv", "2\n2\n")),
                        "4 edges declared, 3 found");
        VERIFY_CONTAINS(outcomeOf(replaced(ogbFiles(), "raw/num-node-list.csv", "2\n3\n")),
                        "line 2: the node '2' is out of range");
        VERIFY_CONTAINS(outcomeOf(replaced(ogbFiles(), "raw/edge_reltype.csv.gz", "")), "heterogeneous");
    }

    void oneOgbGraphIsMirroredOnlyIfItsLoaderDoesThat()
    {
        const auto edgesOfSet = [](const std::string& name) {
            return outcomeOf({{name + "/raw/edge.csv", "0,1\n"},
                              {name + "/raw/num-node-list.csv", "3\n"},
                              {name + "/raw/num-edge-list.csv", "1\n"}});
        };
        QCOMPARE(edgesOfSet("arxiv"), "3 nodes: 0>1");
        QCOMPARE(edgesOfSet("ogbn_products"), "3 nodes: 1>0 0>1");
    }

    void tuLabelsBecomeInputsButNotFeatures()
    {
        const Dataset dataset = readFiles(tuFiles());
        QCOMPARE(textOf(dataset.graph), "4 nodes: 1>0 0>1 2>3");
        QCOMPARE(dataset.features.values, (std::vector<float>{1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0}));
        QCOMPARE(dataset.graphLabels.values, (std::vector{1, 0}));
        const GraphSummary summary = summarise(dataset);
        QCOMPARE((std::vector{summary.features(), summary.inputWidth, summary.classes, summary.edgeFeatures}),
                 (std::vector{0, 3, 2, 1}));
        VERIFY_CONTAINS(outcomeOf(replaced(tuFiles(), "M_A.txt", "1, 3\n")), "different graphs");
        VERIFY_CONTAINS(outcomeOf(replaced(tuFiles(), "M_node_labels.txt", "1\n")),
                        "1 row found, but there are 4 nodes");
        QCOMPARE(edgesIn("5 6\n", {.name = "part_a.txt"}), "2 nodes: 0>1");
    }

    void sideFilesFindTheirNodes()
    {
        const auto featuresFrom = [](const std::string& bytes) {
            return readFiles({{"g.txt", "30 10\n10 20\n"}, {"x", bytes}}, {.name = "g.txt", .featureFile = "x"})
                .features.values;
        };
        const std::vector<float> expected{1, 0.5, 2, 0.5, 3, 0.5};
        for (const char* text :
             {"1,.5\n2,.5\n3,.5\n", "My features\n\nsize;share\n1;0,5\n2;0,5\n3;0,5\n", "30 3 .5\n10 1 .5\n20 2 .5\n",
              "a,ID,b\n2,20,.5\n3,30,.5\n1,10,.5\n", ",0,1\n0,1,.5\n1,2,.5\n2,3,.5\n"}) {
            QVERIFY2(featuresFrom(text) == expected, text);
        }
        QCOMPARE(featuresFrom(compressed(npyBytes(expected, 2))), expected);
        VERIFY_CONTAINS(inputErrorOf([&] { featuresFrom("1\n2\n"); }), "it has 2 rows, but the graph has 3 nodes");
        VERIFY_CONTAINS(inputErrorOf([&] { featuresFrom("1,2\n2,NaN\n3,4\n"); }), "line 2: the feature 'NaN'");
        VERIFY_CONTAINS(inputErrorOf([&] { featuresFrom("id,a\n10,1\n20,2\n"); }), "no row for the node '30'");
    }

    void sideFilesBringIsolatedNodesLabelsAndSplits()
    {
        const Dataset padded =
            readFiles({{"g.txt", "0 3\n"}, {"x.npy", npyOfInts({5, 6, 7, 8, 9})}, {"y.txt", "1\n2\n2\n1\n7\n"}},
                      {.name = "g.txt", .featureFile = "x.npy", .labelFile = "y.txt"});
        QCOMPARE(textOf(padded.graph), "5 nodes: 0>3");
        QCOMPARE(padded.nodeLabels.values, (std::vector{0, 1, 1, 0, 2}));

        const Dataset named = readFiles(
            {{"g.csv", "from,to\nb,a\nc,a\n"}, {"y.csv", "node,split,class\na,test,red\nd,train,blue\nb,val,\n"}},
            {.name = "g.csv", .labelFile = "y.csv"});
        QCOMPARE(named.nodeLabels.values, (std::vector{noLabel, 1, noLabel, 0}));
        QCOMPARE(named.nodeLabels.split, (std::vector{Part::Validation, Part::Test, Part::None, Part::Training}));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::FormatsTest)
#include "formats_test.moc"
