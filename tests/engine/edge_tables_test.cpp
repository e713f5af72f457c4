#include "engine/formats/text/dates.h"
#include "tests/support/reading.h"

namespace gnnscope {
namespace {

/// "0>1@5 1>2@7.5", in the stream's order.
std::string eventsOf(const Dataset& dataset)
{
    std::vector<std::string> events;
    events.reserve(dataset.events.times.size());
    for (std::size_t event = 0; event < dataset.events.times.size(); ++event) {
        events.push_back(std::format("{}>{}@{}", dataset.events.sources[event], dataset.events.targets[event],
                                     dataset.events.times[event].text()));
    }
    return joined(events, " ");
}

std::string eventsIn(const std::string& text, const GraphChoice& choice = {})
{
    try {
        return eventsOf(readFile("events.csv", text, choice));
    } catch (const InputError& error) {
        return error.what();
    }
}

template <class ValueOf>
std::string pathWithColumn(int rows, const ValueOf& valueOf)
{
    std::string text;
    for (int row = 0; row < rows; ++row) {
        text += std::format("{} {} {}\n", row, row + 1, valueOf(row));
    }
    return text;
}

} // namespace

class EdgeTablesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void areReadHoweverTheyWereSaved()
    {
        for (const char* text : {"10 20\n20 30\n",
                                 "# Nodes: 3\r\n10\t20\r\n20\t30\r\n",
                                 "10 20\r20 30",
                                 "\ufeff10,20\n20,30",
                                 "10;20;;\n;;;\n\n20;30;;\n",
                                 ";10;20\n;20;30\n",
                                 "  10   20\n  20 \t30  \n",
                                 "10\t\t20\n20 30\n",
                                 "\"10\",\"20\"\n\"20\",\"30\"\n",
                                 "10, 20\n20, 30\n",
                                 "10|20\n20|30\n",
                                 "10 20 # the first, of two\n20 30\n",
                                 "Source,Target\n10,20\n20,30\n",
                                 "source,target\n10,20\nsource,target\n20,30\n",
                                 "TO;From\n20;10\n30;20\n",
                                 "# ToNodeId FromNodeId\n20 10\n30 20\n",
                                 "id,target_id,note,Source Node\n7,20,\"two\nlines, \"\"quoted\"\"\",10\n8,30,,20\n",
                                 "paper,reference\n10,20\n20,30\n",
                                 "sep=;\nMy graph, 2024\n\nsource;target\n10;20\n20;30\n",
                                 "Citations of 2024\n10 20\n20 30\n",
                                 ",src,dst\n0,10,20\n1,20,30\n",
                                 ",0,1\n0,10,20\n1,20,30\n",
                                 "\tsrc\tdst\n0\t10\t20\n1\t20\t30\n",
                                 "1.000000000000000000e+01 2.000000000000000000e+01\n20.0 1e+05\n",
                                 "10 20 {}\n20 30 {}\n",
                                 "9007199254740992 9007199254740993\n9007199254740993 9007199254740994\n",
                                 "9 99999999999999999999\n99999999999999999999 100000000000000000000\n",
                                 "Ann Lee,Bo\nBo,\"Cy, Jr\"\n",
                                 "from,to\n北京,Zürich\nZürich,Αθήνα\n",
                                 "u v\nv w\n",
                                 "#one,#two\n#two,#three\n",
                                 "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n"}) {
            VERIFY_READS_AS(text, "3 nodes: 0>1 1>2");
        }
    }

    void numericIdsAscendAndNamesAppear()
    {
        QCOMPARE(edgesIn("10 9\n9 100\n"), "3 nodes: 1>0 0>2");
        QCOMPARE(edgesIn("z y\ny a\n"), "3 nodes: 0>1 1>2");
        QCOMPARE(edgesIn("10 9\n9 09\n", {.namedIds = true}), "3 nodes: 0>1 1>2");
        QCOMPARE(edgesIn("left right\na b\n", {.headerRows = 1}), "2 nodes: 0>1");
        VERIFY_CONTAINS(readFile("g.txt", "n/a 2\n2 3\n").warnings.at(0), "'n/a 2' is taken for a title");
        VERIFY_CONTAINS(notesIn(readFile("g.txt", "left right\na b\n")), "--header-rows 1");
    }

    void weightsAreKept()
    {
        for (const char* text :
             {"1 2 0.5\n2 3 4\n", "1;2;0,5\n2;3;4\n", "1 2 0,5\n2 3 4,0\n", "1,2,\"0,5\"\n2,3,4\n",
              "Weight,source,target\n.5,1,2\n4,2,3\n", "von;nach;Gewicht\n1;2;0,5\n2;3;4\n",
              "who,whom,strength\na,b,0.5\nb,c,4\n",
              "1 2 {'weight': 0.5, 'kind': 'a, b'}\n2 3 {'list': [1, 2], 'weight': np.float64(4.0)}\n"}) {
            VERIFY_READS_AS(text, "3 nodes: 0>1*0.5 1>2*4");
        }
        QCOMPARE(edgesIn("a b {}\nb c {'weight': 2}\nc d {}\n"), "4 nodes: 0>1*1 1>2*2 2>3*1");
        QCOMPARE(edgesIn("1;2;1.234,5\n2;3;1,250\n"), "3 nodes: 0>1*1234.5 1>2*1.25");
        QCOMPARE(edgesIn("1 2 0.5\n", {.unweighted = true}), "2 nodes: 0>1");
        VERIFY_CONTAINS(notesIn(readFile("a.csv", "source,target,colour\n1,2,99\n")), "'colour' is not used");
    }

    void aLoneColumnIsATimeOnlyIfItLooksLikeOne()
    {
        const auto isStream = [](const std::string& text) { return !readFile("g.txt", text).events.times.empty(); };
        QVERIFY(isStream("1 2 1700000009\n2 3 1700000001\n"));
        QVERIFY(isStream("1 2 1700000009000\n"));
        QVERIFY(isStream(pathWithColumn(20, [](int row) { return row == 7 ? 0 : 3 * row; })));
        QVERIFY(!isStream(pathWithColumn(19, [](int row) { return 3 * row; })));
        QVERIFY(!isStream(pathWithColumn(500, [](int row) { return row / 100; })));
        QVERIFY(!isStream(pathWithColumn(600, [](int row) { return row % 60; })));
        QVERIFY(!isStream(pathWithColumn(500, [](int row) { return row * 7919 % 503; })));
        VERIFY_CONTAINS(notesIn(readFile("g.txt", "1 2 1700000009\n")), "Column 3 is taken for the time");
        QCOMPARE(edgesIn("1 2 1700000009\n", {.columns = "src,dst,weight"}), "2 nodes: 0>1*1.7e+09");
    }

    void twoUnnamedColumnsAreWeightAndTimeInAnyOrderOfRows()
    {
        const Dataset dataset = readFile("g.csv", "1,2,5,30\n2,3,-6,10.25\n3,1,7,30\n1,3,8,10.25\n");
        QCOMPARE(eventsOf(dataset), "1>2@10.25 0>2@10.25 0>1@30 2>0@30");
        QCOMPARE(textOf(dataset.graph), "3 nodes: 2>0*7 0>1*5 0>2*8 1>2*-6");
        QCOMPARE(dataset.graph.rows, (std::vector{3, 2, 1, 0}));
        QCOMPARE(eventsIn("5,1,2\n3,2,3\n", {.columns = "time,source,target"}), "1>2@3 0>1@5");
    }

    void timesKeepAllTheirDigits()
    {
        const std::vector<Time> times = readFile("g.txt", "0 1 1700000001\n0 2 1700000002\n").events.times;
        const Time query{1700000003};
        QCOMPARE(std::ranges::lower_bound(times, query) - times.begin(), 2);
        QCOMPARE(query.since(times[0]), 2);
        QCOMPARE(query.since(times[1]), 1);
        QCOMPARE(eventsIn("1,2,1700000000000000002\n2,3,1700000000000000001\n"),
                 "1>2@1700000000000000001 0>1@1700000000000000002");
        QCOMPARE(eventsIn("1,2,1700000000.000000002\n"), "0>1@1700000000.000000002");
    }

    void datesAreReadInAnySpelling()
    {
        for (const char* date :
             {"2024-03-14T10:00:00Z", "2024-03-14 10:00", "2024-03-14T12:30:00+02:30", "20240314T100000Z",
              "2024/3/14 10:00:00.000", "14.03.2024 10:00", "14/03/2024 10:00", "3/14/24 10:00 AM", "14-Mar-2024 10:00",
              "\"March 14, 2024 10:00 am\"", "\"Thu, 14 Mar 2024 05:00:00 -0500\""}) {
            QCOMPARE(eventsIn(std::format("source,target,time\n1,2,{}\n", date)), "0>1@1710410400");
        }
        QCOMPARE(eventsIn("1 2 2024-03-14 10:00:00.5\n"), "0>1@1710410400.5");
        VERIFY_CONTAINS(notesIn(readFile("g.csv", "1,2,2024-03-14\n")), "UTC");
        for (const char* text :
             {"2024-02-30", "2024-13-01", "2024-03-14 25:00", "2024-03-14 10:00 CET", "13/13/2024", "soon"}) {
            QVERIFY2(!parseDate(text), text);
        }
    }

    void dayAndMonthAreToldApartByEvidenceOrAskedFor()
    {
        QCOMPARE(eventsIn("1,2,01/02/1970\n2,3,13/01/1970\n"), "1>2@1036800 0>1@2678400");
        QCOMPARE(eventsIn("1,2,01/02/1970\n2,3,01/13/1970\n"), "0>1@86400 1>2@1036800");
        VERIFY_CONTAINS(eventsIn("1,2,01/01/2024\n2,3,03/04/2024\n"), "line 2: the date '03/04/2024' is ambiguous");
        VERIFY_CONTAINS(eventsIn("1,2,24/03/04\n"), "ambiguous");
        VERIFY_CONTAINS(eventsIn("1,2,13/01/2024\n2,3,01/13/2024\n"), "line 2: '01/13/2024' has the month first");
        QCOMPARE(eventsIn("1,2,01/02/1970\n", {.columns = "source,target,time-mdy"}), "0>1@86400");
    }

    void jodiesUsersAndItemsAreDifferentNodes()
    {
        const std::string rows = "0,0,1.0,0,0.5,1\n1,0,2.0,1,0.5,2\n0,1,3.0,0,0.5,3\n";
        for (const char* header : {"user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n", ""}) {
            const Dataset dataset = readFile("wiki.csv", header + rows);
            QCOMPARE(eventsOf(dataset), "0>2@1 1>2@2 0>3@3");
            QCOMPARE(dataset.graph.nodeCount(), 4);
            QCOMPARE(dataset.edgeFeatures.values, (std::vector<float>{0.5, 1, 0.5, 2, 0.5, 3}));
            QCOMPARE(dataset.edgeLabels.values, (std::vector{0, 1, 0}));
        }
    }

    void dyglibAndTglBringTheirCompanions()
    {
        const Dataset dyglib = readFiles({{"ml_x.csv", ",u,i,ts,label,idx\n0,1,2,9.0,0,1\n1,2,1,4.0,0,2\n"},
                                          {"ml_x.npy", npy<double>("<f8", "3, 1", {0, 90, 40})},
                                          {"ml_x_node.npy", npy<double>("<f8", "3, 1", {0, 1, 2})}});
        QCOMPARE(eventsOf(dyglib), "2>1@4 1>2@9");
        QCOMPARE(dyglib.edgeFeatures.values, (std::vector<float>{40, 90}));
        QCOMPARE(dyglib.features.values, (std::vector<float>{0, 1, 2}));

        const std::string transposedTensor =
            packed({{"e/data.pkl", pickled::whole(pickled::tensor("0", {2, 2}, {1, 2}))},
                    {"e/data/0", bytesOf<float>({1, 2, 3, 4})}});
        const Dataset tgl = readFiles({{"edges.csv", ",src,dst,time,ext_roll\n0,0,1,1.0,0\n1,1,2,2.0,2\n"},
                                       {"edge_features.pt", transposedTensor}});
        QCOMPARE(tgl.edgeLabels.split, (std::vector{Part::Training, Part::Test}));
        QCOMPARE(tgl.edgeFeatures.values, (std::vector<float>{1, 3, 2, 4}));
    }

    void konectsHeaderIsObeyed()
    {
        QCOMPARE(edgesIn("% sym unweighted\n% 2 4 4\n1 2\n3 3\n"), "4 nodes: 1>0 0>1 2>2");
        QCOMPARE(edgesIn("% bip posweighted\n1 1  1700000000\n2 1 3\n"), "3 nodes: 0>2*1.7e+09 1>2*3");
        QCOMPARE(edgesIn("% bip unweighted\n% 1 2 3\n1 2\n"), "5 nodes: 0>3");
        VERIFY_CONTAINS(edgesIn("% asym unweighted\n% 3 2 2\n1 2\n"), "3 edges declared, 1 found");
        VERIFY_CONTAINS(edgesIn("% asym unweighted\n% 1 2 2\n1 3\n"), "out of range");
        QCOMPARE(edgesIn("% sym unweighted\n% 3 2 2\n1 2\n", {.format = "edges"}), "2 nodes: 0>1");
    }

    void faultsNameFileLineAndCause()
    {
        for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"# c\n1 2\n2 x\n3 4\n", "edges.txt: line 3: 'x' is not a node id"},
                 {"1 x\n2 3\n3 4\n", "line 1: 'x' is not a node id"},
                 {"1 2\n2 x\n", "line 2: 'x' is not a node id"},
                 {"1 2\r\n\r\n3\r\n", "line 3: expected 2 fields (source, target), but found 1"},
                 {"1 2\n-2 3\n", "line 2: '-2' is not a node id"},
                 {"1.23457E+17,5\n", "line 1: the id '1.23457E+17' has lost digits"},
                 {"1 2 1\n2 3 nan\n", "line 2: the weight or time 'nan' is not a finite number"},
                 {"from,to,weight,note\n1,2,,a\n", "line 2: the weight is missing"},
                 {"1 2 1\n2 3\n", "line 2: expected 3 fields"},
                 {"1 2\n2 3 5\n", "line 2: expected 2 fields"},
                 {"1 2 1,250\n2 3 7\n", "line 1: in '1,250' the mark may be decimal or part thousands"},
                 {"1,2\n2,\"3\n", "line 2: a quote is never closed"},
                 {"1 2 3 4 5\n", "3 extra columns of numbers"},
                 {"# Nodes: 9 Edges: 8\n1 2\n3 4", "cut short: 8 edges declared, 2 found"},
                 {"", "holds no edges"},
                 {"# nothing\n", "holds no edges"},
                 {"source,target\n", "holds no edges"}}) {
            VERIFY_CONTAINS(edgesIn(text), cause);
        }
        VERIFY_CONTAINS(edgesIn(std::string(17 << 20, '1')), "longer than the limit");
        VERIFY_CONTAINS(edgesIn("1 2\n", {.columns = "source,traget"}), "did you mean 'target'");
        VERIFY_CONTAINS(edgesIn("1 2\n", {.columns = "source,weight"}), "needs a source, and a target");
        VERIFY_CONTAINS(notesIn(readFile("g.txt", "# Nodes: 9 Edges: 8\n1 2\n")), "The header says 8 edges");
    }

    void aTimeIsFoundInFrontAndUnderAnyUsualName()
    {
        QCOMPARE(eventsIn("1400000000 7 8\n1400000020 8 9\n"), "0>1@1400000000 1>2@1400000020");
        QCOMPARE(eventsIn("1970-01-02,a,b\n1970-01-03,b,c\n"), "0>1@86400 1>2@172800");
        QCOMPARE(eventsIn("year,nation,trading nation,weight\n1990,a,b,0.5\n1991,b,c,2\n"), "0>1@1990 1>2@1991");
        QCOMPARE(eventsIn("day,src,dst,callsign\n1970-01-02,a,b,X1\n"), "0>1@86400");
        QCOMPARE(eventsIn("src,dst,signed\n1,2,1970-01-02\n"), "0>1@86400");
        QCOMPARE(eventsIn("day,src,dst\n2 January 1970,a,b\n3 January 1970,b,c\n"), "0>1@86400 1>2@172800");
        QCOMPARE(eventsIn("src,dst,day\n1,2,Monday\n"), "");
        VERIFY_CONTAINS(notesIn(readFile("g.txt", "1400000020 7 1\n1400000000 8 2\n")), "--columns time,source,target");

        std::string contacts;
        for (int row = 0; row < 30; ++row) {
            contacts += std::format("{} {} {}\n", 20 * row, 1000 + (row % 10), 1000 + (row * 3 % 10));
        }
        VERIFY_CONTAINS(edgesIn(contacts),
                        "(--format edges) or as events with their time in front (--columns time,source,target)");
        QCOMPARE(readFile("g.txt", contacts, {.format = "edges"}).graph.nodeCount(), 40);
    }

    void adjacencyListsAndMatricesAreNoEdgeRows()
    {
        const std::string graph = "4 nodes: 3>0 0>1 0>2 1>2 2>3";
        for (const char* text :
             {"#script.py\n# GMT Tue Dec 29 02:59:28 2026\n# \n0 1 2\n1 2\n2 3\n3 0\n", "0: 1 2\n1: 2\n2: 3\n3: 0\n",
              "0,1,1,0\n0,0,1,0\n0,0,0,1\n1,0,0,0\n", ",a,b,c,d\nd,1,0,0,0\na,0,1,1,0\nb,0,0,1,0\nc,0,0,0,1\n",
              ",0,1,2,3\n0,0,1,1,0\n1,0,0,1,0\n2,0,0,0,1\n3,1,0,0,0\n", "0,1,2,3\n0,1,1,0\n0,0,1,0\n0,0,0,1\n1,0,0,0\n",
              "0 0 1 2 3\n1 2 2 3 0\n"}) {
            VERIFY_READS_AS(text, graph);
        }
        QCOMPARE(edgesIn("0 1 2\n1 2 0\n", {.name = "g.adjlist"}), "3 nodes: 1>0 0>1 0>2 1>2");
        QCOMPARE(edgesIn("0 1 2 3\n1\n2 0\n3 0 1\n4\n"), "5 nodes: 2>0 3>0 0>1 3>1 0>2 0>3");
        QCOMPARE(edgesIn("Tree\nof my own making\nsaved\na b\nb c\nc d\nd e\n"), "5 nodes: 0>1 1>2 2>3 3>4");
        VERIFY_CONTAINS(edgesIn("0 2 5\n2 0 3\n5 3 0\n"), "(--format adjacency-matrix)");
        QCOMPARE(edgesIn("0 2 0\n2 0 0\n0 0 0\n", {.format = "adjacency-matrix"}), "3 nodes: 1>0*2 0>1*2");
        VERIFY_CONTAINS(notesIn(readFile("g.txt", "0 1 2\n1 2 3\n2 3 4\n3 4 0\n4 0 1\n")), "--format adjacency-list");
    }

    void whatChangesTheGraphIsHonoured()
    {
        const std::string gephi =
            "Source,Target,Type,Id,Label,timeset,Weight\na,b,Undirected,0,,,2\nb,c,Directed,1,,,3\n";
        QCOMPARE(edgesIn(gephi), "3 nodes: 1>0*2 0>1*2 1>2*3");
        QCOMPARE(edgesIn(gephi, {.asStored = true}), "3 nodes: 0>1*2 1>2*3");
        QCOMPARE(edgesIn("# Undirected graph: shops.txt\n1\t2\n2\t1\n2\t3\n"), "3 nodes: 1>0 0>1 2>1 1>2");
        QCOMPARE(edgesIn("from,to,cost\n0,1,2.5\n"), "2 nodes: 0>1*2.5");
        QCOMPARE(edgesIn("from,to,cost,weight\n0,1,2.5,4\n"), "2 nodes: 0>1*4");
        VERIFY_CONTAINS(notesIn(readFile("g.csv", "from,to,cost\n0,1,2\n1,2,n/a\n")),
                        "not taken for the weight, since it holds 'n/a'");
        QCOMPARE(edgesIn("graph,from,to\na,0,1\nb,0,1\n"), "4 nodes: 0>1 2>3");
        QCOMPARE(eventsIn("1::1::5::900\n2::1::3::800\n"), "1>2@800 0>2@900");
    }

    void spellingsOfOneValueAreOne()
    {
        QCOMPARE(edgesIn("from,to\nZu\u0308rich,Bern\nZ\u00fcrich,Chur\n"), "3 nodes: 0>1 0>2");
        VERIFY_CONTAINS(notesIn(readFile("g.csv", "from,to\nOAK,Elm\nOak,Ash\n")),
                        "'OAK' and 'Oak' differ only in letter case");
        QCOMPARE(edgesIn("from;to;weight\na;b;1 250,5\nb;c;2\u202f000\n"), "3 nodes: 0>1*1250.5 1>2*2000");
        VERIFY_CONTAINS(
            edgesIn("from,to,weight\na,b,\nb,c,2\nc,d,3\n"),
            "line 2: expected 3 fields (source, target, weight), but found 2 fields, so the weight is missing");
        VERIFY_CONTAINS(edgesIn("from,to,weight\na,b,1e40\n"), "--unweighted");
        QCOMPARE(edgesIn("from,to,weight\na,b,1e40\nb,c,\n", {.unweighted = true}), "3 nodes: 0>1 1>2");
    }

    void aLongFileReadsTheSameAcrossThreadsAndOddLines()
    {
        constexpr int rows = 120'000;
        EdgeList edges{.nodes = rows + 1};
        std::string text;
        for (int node = 0; node < rows; ++node) {
            edges.add(node, node + 1);
            edges.weights.push_back(static_cast<float>(node % 8) / 4);
            text += std::format("{}\t{}{}\t{}\r\n{}", node, node + 1, node % 50'000 == 49'999 ? ".0" : "",
                                edges.weights.back(), node % 30'000 == 29'999 ? "# a comment\r\n\r\n" : "");
        }
        QVERIFY(readFile("g.txt", text).graph == buildGraph(edges));
        VERIFY_CONTAINS(edgesIn(text + "x\t1\t1\r\n" + text), "line 120009: 'x'");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::EdgeTablesTest)
#include "edge_tables_test.moc"
