#include "tests/support/reading.h"

namespace gnnscope {
namespace {

using Floats = std::vector<float>;
constexpr const char* ring = "source,target\n0,1\n1,2\n2,3\n3,0\n";

Dataset withNodes(const std::string& table, GraphChoice choice = {.nodeFile = "n.csv"}, const std::string& edges = ring)
{
    choice.name = "g.csv";
    return readFiles({{"g.csv", edges}, {"n.csv", table}}, choice);
}

Labels labelsIn(const std::string& table)
{
    return withNodes(table, {.labelFile = "n.csv"}).nodeLabels;
}

} // namespace

class NodeTablesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLabelAMaskOrAnIdIsNeverAFeature()
    {
        const std::string table =
            "name,node_id,a,class,train_mask,val_mask,test_mask,b,owner_id\n"
            "p,0,0.5,1,1,0,0,5,7\nq,1,1.5,0,True,False,False,6,7\nr,2,2.5,1,0,1,0,7,8\ns,3,3.5,2,0,0,1,8,9\n";
        const Floats features{0.5, 5, 1.5, 6, 2.5, 7, 3.5, 8};
        for (const GraphChoice& choice :
             {GraphChoice{.nodeFile = "n.csv"}, GraphChoice{.featureFile = "n.csv", .labelFile = "n.csv"}}) {
            const Dataset dataset = withNodes(table, choice);
            QCOMPARE(dataset.features.values, features);
            QCOMPARE(dataset.nodeLabels.values, (std::vector{1, 0, 1, 2}));
            QCOMPARE(dataset.nodeLabels.split,
                     (std::vector{Part::Training, Part::Training, Part::Validation, Part::Test}));
            VERIFY_CONTAINS(notesIn(dataset), "not used: 'name', 'owner_id'");
        }
        const Dataset alone = withNodes(table, {.featureFile = "n.csv"});
        QCOMPARE(alone.features.values, features);
        QVERIFY(alone.nodeLabels.empty());
        VERIFY_CONTAINS(inputErrorOf([] {
                            withNodes("0,.5,1\n1,.5,0\n2,.5,1\n3,.5,0\n",
                                      {.featureFile = "n.csv", .labelFile = "n.csv"});
                        }),
                        "--node-columns id,features,label");
    }

    void theUserOverrulesTheRoles()
    {
        const Dataset dataset = withNodes("0,.5,9,3\n1,.25,9,4\n2,1,9,5\n3,2,9,-1\n",
                                          {.nodeFile = "n.csv", .nodeColumns = "id,features,regression"});
        QCOMPARE(dataset.features.values, (Floats{0.5, 9, 0.25, 9, 1, 9, 2, 9}));
        QCOMPARE(dataset.nodeLabels.targets.values, (Floats{3, 4, 5, -1}));
        VERIFY_CONTAINS(inputErrorOf([] { withNodes("", {.nodeColumns = "id"}); }), "--nodes names none");
    }

    void aFeatureThatIsTheLabelGetsAWarning()
    {
        std::string edges;
        std::string table = "id,a,leak,label\n";
        for (int node = 0; node < 9; ++node) {
            edges += std::format("{} {}\n", node, (node + 1) % 9);
            table += std::format("{},{},{},{}\n", node, node, (node % 3) + 1, node % 3);
        }
        VERIFY_CONTAINS(notesIn(withNodes(table, {.nodeFile = "n.csv"}, edges)), "Feature 2 equals the label");
    }

    void unknownBlanksAndMinusOneAreNoLabel()
    {
        QCOMPARE(labelsIn("txId,class\n0,unknown\n1,2\n2,1\n3,\n").values, (std::vector{noLabel, 1, 0, noLabel}));
        QCOMPARE(labelsIn("id,y\n0,-1\n1,0\n2,1\n3,-1\n").values, (std::vector{noLabel, 0, 1, noLabel}));
        QCOMPARE(labelsIn("id,y\n0,-1\n1,1\n2,1\n3,-1\n").values, (std::vector{0, 1, 1, 0}));
        QCOMPARE(labelsIn("id,y\n0,-1\n1,0.5\n2,1\n3,2\n").targets.values, (Floats{-1, 0.5, 1, 2}));
    }

    void pandasNumberedHeaderIsNoNode()
    {
        const Dataset dataset = withNodes("0,1\n1.5,2\n2.5,3\n3.5,4\n4.5,5\n", {.featureFile = "n.csv"});
        QCOMPARE(dataset.features.values, (Floats{1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5}));
        QCOMPARE(labelsIn("0\n1\n0\n2\n1\n").values, (std::vector{1, 0, 2, 1}));
        QCOMPARE(labelsIn("0\n1\n0\n2\n").values, (std::vector{0, 1, 0, 2}));
        QCOMPARE(labelsIn("0,1\n1,0\n2,0\n3,1\n").values, (std::vector{1, 0, 0, 1}));
        VERIFY_CONTAINS(notesIn(readFile("g.csv", "0,1\n0,1\n1,2\n")), "pandas");
    }

    void embeddingsAreMatchedById()
    {
        QCOMPARE(withNodes("4 2\n3 .5 4\n0 .5 1\n2 .5 3\n1 .5 2\n", {.featureFile = "n.csv"}).features.values,
                 (Floats{0.5, 1, 0.5, 2, 0.5, 3, 0.5, 4}));
    }

    void aNodeMayHaveSeveralLabels()
    {
        for (const char* table : {"0,a\n1,b\n0,b\n2,a\n3,b\n", "id,art,food\n0,1,1\n1,0,1\n2,1,0\n3,0,1\n",
                                  "id,labels\n0,a|b\n1,b\n2,a\n3,b\n", "id;label\n0;[4, 7]\n1;[7]\n2;[4]\n3;[7]\n",
                                  "id,y1,y2\n0,True,True\n1,False,True\n2,True,False\n3,False,True\n"}) {
            QVERIFY2(labelsIn(table).targets.values == (Floats{1, 1, 0, 1, 1, 0, 0, 1}), table);
        }
    }

    void cellsMayHoldListsAndCategories()
    {
        const Dataset dataset =
            withNodes("id,feat,colour,remark,born\n0,\"1, 2\",red,a,2020-01-01\n1,\"[3, 4]\",blue,b,2020-01-02\n"
                      "2,5 6,red,c,2020-01-03\n3,\"7,8.5\",,d,2020-01-04\n");
        QCOMPARE(dataset.features.values, (Floats{1, 2, 0, 1, 3, 4, 1, 0, 5, 6, 0, 1, 7, 8.5, 0, 0}));
        QCOMPARE(dataset.features.oneHotWidth, 2);
        QCOMPARE(dataset.attributes.at(0).name, "node_time");
        VERIFY_CONTAINS(notesIn(dataset), "not used: 'remark'");
        VERIFY_CONTAINS(inputErrorOf([] { withNodes("id,feat\n0,[1 2]\n1,[1 2]\n2,[1 2 3]\n3,[1 2]\n"); }),
                        "line 4: the list in column 'feat' has 3 numbers");
    }

    void aRowOfUnitsIsPassedOver()
    {
        QCOMPARE(labelsIn("id,height,label\n,m,\n0,1,a\n1,2,b\n2,3,a\n3,4,b\n").values, (std::vector{0, 1, 0, 1}));
        QCOMPARE(edgesIn("source,target,weight\n-,-,kg\na,b,2\n"), "2 nodes: 0>1*2");
    }

    void aFoldersFilesAreReadTogether()
    {
        const Entries files{{"edges.csv", "from,to\nb,a\nc,a\n"},
                            {"nodes.csv", "Id,Label,size,modularity_class\na,Ann,1,0\nb,Bo,2,1\nc,Cy,3,1\nd,Di,4,0\n"},
                            {"other.csv", "1,2\n"}};
        const Dataset dataset = readFiles(files);
        QCOMPARE(textOf(dataset.graph), "4 nodes: 1>0 2>0");
        QCOMPARE(dataset.features.values, (Floats{1, 2, 3, 4}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{0, 1, 1, 0}));
        VERIFY_CONTAINS(notesIn(dataset), "These files are not used: 'other.csv'");
        VERIFY_CONTAINS(notesIn(readFiles(files, {.name = "edges.csv"})), "nodes.csv lies beside it");

        const Dataset misfit = readFiles({files[0], {"nodes.csv", "id,a\nx,1\ny,2\n"}});
        QCOMPARE(textOf(misfit.graph), "3 nodes: 0>1 2>1");
        VERIFY_CONTAINS(notesIn(misfit), "none of its ids is a node");
    }

    void dglsGraphsStayApart()
    {
        const Dataset dataset =
            readFiles({{"meta.yaml", "dataset_name: t\nedge_data:\n- file_name: e.csv\nnode_data:\n- file_name: "
                                     "n.csv\ngraph_data:\n  file_name: g.csv\n"},
                       {"e.csv", "graph_id,src_id,dst_id,feat\n0,0,1,\"1, 2\"\n1,1,0,\"3, 4\"\n"},
                       {"n.csv", "graph_id,node_id,feat\n0,0,1\n0,1,2\n0,2,3\n1,0,4\n1,1,5\n"},
                       {"g.csv", "graph_id,label\n1,0\n0,1\n"}});
        QCOMPARE(textOf(dataset.graph), "5 nodes: 0>1 4>3");
        QCOMPARE(dataset.graphOf, (std::vector{0, 0, 0, 1, 1}));
        QCOMPARE(dataset.features.values, (Floats{1, 2, 3, 4, 5}));
        QCOMPARE(dataset.edgeFeatures.values, (Floats{1, 2, 3, 4}));
        QCOMPARE(dataset.graphLabels.values, (std::vector{1, 0}));
    }

    void cellsThatMayBeListsOfTwoGetAWarning()
    {
        const auto read = [](const std::string& nodes) {
            return readFiles({{"edges.csv", "0,1\n"}, {"nodes.csv", nodes}});
        };
        VERIFY_CONTAINS(notesIn(read("id,feat\n0,\"1,2\"\n1,\"3,4\"\n")), "write them as [1, 2]");
        QCOMPARE(read("id,feat\n0,\"[1, 2]\"\n1,\"[3, 4]\"\n").features.values, (Floats{1, 2, 3, 4}));
        QVERIFY(read("id;feat\n0;1,2\n1;3,4\n").warnings.empty());
    }

    void aTableOfNodesCanSayWhichGraphEachIsIn()
    {
        const std::string table = "id,graph\n0,x\n1,x\n2,y\n3,y\n";
        QCOMPARE(withNodes(table, {.nodeFile = "n.csv"}, "0 1\n2 3\n").graphOf, (std::vector{0, 0, 1, 1}));
        VERIFY_CONTAINS(inputErrorOf([&] { withNodes(table); }), "into different graphs");
    }

    void geomGcnsEdgesBringTheirNodes()
    {
        const Dataset dataset =
            readFiles({{"out1_graph_edges.txt", "node_id\tnode_id\n1\t0\n"},
                       {"out1_node_feature_label.txt", "node_id\tfeature\tlabel\n1\t0,1,1\t0\n0\t1,0,0\t1\n"}},
                      {.name = "out1_graph_edges.txt"});
        QCOMPARE(dataset.features.values, (Floats{1, 0, 0, 0, 1, 1}));
        QCOMPARE(dataset.nodeLabels.values, (std::vector{1, 0}));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::NodeTablesTest)
#include "node_tables_test.moc"
