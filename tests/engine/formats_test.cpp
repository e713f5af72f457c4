#include "engine/formats/npy.h"
#include "engine/formats/open_graph.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"

#include <archive.h>
#include <archive_entry.h>

namespace gnnscope {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// A zip file, or with `gzip` the one entry compressed.
std::string packed(const Entries& entries, bool gzip = false)
{
    std::string bytes(1 << 20, '\0');
    std::size_t used = 0;
    archive* writer = archive_write_new();
    (gzip ? archive_write_set_format_raw : archive_write_set_format_zip)(writer);
    (gzip ? archive_write_add_filter_gzip : archive_write_add_filter_none)(writer);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
    for (const auto& [name, content] : entries) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, name.c_str());
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, std::ssize(content));
        archive_write_header(writer, entry);
        archive_write_data(writer, content.data(), content.size());
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes.substr(0, used);
}

template <class Number>
std::string npy(std::string_view type, std::string_view shape, const std::vector<Number>& numbers,
                bool columnMajor = false)
{
    const std::string header = std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                           columnMajor ? "True" : "False", shape);
    return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header +
           std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number));
}

std::pair<std::string, std::string> threeEdges()
{
    return {"edge_index.npy", npy<std::int64_t>("<i8", "2, 3", {0, 1, 2, 1, 2, 0})};
}

Dataset read(std::string_view name, std::string_view bytes)
{
    const Sandbox sandbox;
    return openGraph({.name = sandbox.write(name, bytes)}, 0);
}

std::string edgesIn(std::string_view text)
{
    try {
        return textOf(read("edges.txt", text).graph);
    } catch (const InputError& error) {
        return error.what();
    }
}

Dataset readPapers(std::string_view content, std::string_view cites)
{
    const Sandbox sandbox;
    sandbox.write("papers.content", content);
    sandbox.write("papers.cites", cites);
    return openGraph({.name = sandbox.path()}, 0);
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void edgeListsAreReadHoweverTheyWereSaved()
    {
        for (const char* text : {"10 20\n20 30\n",
                                 "# Nodes: 3\r\n10\t20\r\n20\t30\r\n",
                                 "10 20\r20 30",
                                 "\ufeff10,20\n20,30",
                                 "10;20;;\n;;;\n\n20;30;;\n",
                                 "  10   20\n  20 \t30  \n",
                                 "\"10\",\"20\"\n\"20\",\"30\"\n",
                                 "10, 20\n20, 30\n",
                                 "10|20\n20|30\n",
                                 "Source,Target\n10,20\n20,30\n",
                                 "TO;From\n20;10\n30;20\n",
                                 "paper,reference\n10,20\n20,30\n",
                                 "My graph, 2024\n\nsource\ttarget\n10\t20\n20\t30\n",
                                 "Citations of 2024\n10 20\n20 30\n",
                                 ",src,dst\n0,10,20\n1,20,30\n",
                                 "\tsrc\tdst\n0\t10\t20\n1\t20\t30\n",
                                 "1.000000000000000000e+01 2.000000000000000000e+01\n20.0 30.0\n",
                                 "10 20 {}\n20 30 {}\n",
                                 "% konect\n5000000000 7000000000\n7000000000 9000000000000\n",
                                 "Ann Lee,Bo\nBo,\"Cy, Jr\"\n"}) {
            QVERIFY2(edgesIn(text) == "3 nodes: 0>1 1>2", (text + ("\ngave " + edgesIn(text))).c_str());
        }
    }

    void numericIdsAscendAndNamesAppear()
    {
        QCOMPARE(edgesIn("10 9\n9 100\n"), "3 nodes: 1>0 0>2");
        QCOMPARE(edgesIn("z y\ny a\n"), "3 nodes: 0>1 1>2");
    }

    void aThirdColumnIsTheWeight()
    {
        for (const char* text :
             {"1 2 0.5\n2 3 4\n", "1;2;0,5\n2;3;4\n", "1 2 0,5\n2 3 4,0\n", "Weight,source,target\n.5,1,2\n4,2,3\n"}) {
            QCOMPARE(edgesIn(text), "3 nodes: 0>1*0.5 1>2*4");
        }
        VERIFY_CONTAINS(read("a.csv", "source,target,time\n1,2,99\n").warnings.at(0), "'time' is not used");
    }

    void faultsNameFileLineAndCause()
    {
        VERIFY_CONTAINS(edgesIn("# c\n1 2\n2 x\n3 4\n"), "edges.txt: line 3: 'x' is not a node id");
        VERIFY_CONTAINS(edgesIn("1 x\n2 3\n3 4\n"), "line 1: 'x' is not a node id");
        VERIFY_CONTAINS(edgesIn("1 2\n2 x\n"), "line 2: 'x' is not a node id");
        VERIFY_CONTAINS(edgesIn("1 2\r\n\r\n3\r\n"), "line 3: an edge needs a source and a target");
        VERIFY_CONTAINS(edgesIn("1 2\n-2 3\n"), "line 2: '-2' is not a node id");
        VERIFY_CONTAINS(edgesIn("1 2 1\n2 3 nan\n"), "line 2: the weight 'nan' is not a finite number");
        VERIFY_CONTAINS(edgesIn("1 2 1\n2 3\n"), "line 2: the edge has no weight");
        VERIFY_CONTAINS(edgesIn("1 2\n2 3 5\n"), "line 2: the line has more fields");
        VERIFY_CONTAINS(edgesIn(std::string("\xff\xfe"
                                            "1\0 \0"
                                            "2\0",
                                            8)),
                        "UTF-16");
        VERIFY_CONTAINS(edgesIn("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n"), "Matrix Market");
        VERIFY_CONTAINS(edgesIn(std::string(17 << 20, '1')), "longer than the limit");
        for (const char* empty : {"", "# nothing\n", "source,target\n"}) {
            VERIFY_CONTAINS(edgesIn(empty), "holds no edges");
        }
        VERIFY_CONTAINS(inputErrorOf([] { openGraph({.name = "karat"}, 0); }), "did you mean 'karate'");
    }

    void gzipIsUnpackedAndChecked()
    {
        std::string text;
        for (int node = 0; node < 150'000; ++node) {
            text += std::format("{} {}\r\n", node, node + 1);
        }
        const std::string bytes = packed({{"", text}}, true);
        QCOMPARE(read("path.txt.gz", bytes).graph.edgeCount(), 150'000);
        VERIFY_CONTAINS(inputErrorOf([&] { read("path.txt.gz", bytes.substr(0, bytes.size() / 2)); }),
                        "path.txt.gz: damaged or cut short");
        VERIFY_CONTAINS(edgesIn(text + "x\r\n"), "line 150001:");
    }

    void linqsKeepsTheTablesOrderAndDanglingIds()
    {
        const Dataset dataset = readPapers("b 1 0 Y\na 0 1 X\n", "b a\nb ghost\n");
        QCOMPARE(textOf(dataset.graph), "3 nodes: 1>0 2>0");
        QCOMPARE(dataset.features, (std::vector<float>{1, 0, 0, 1, 0, 0}));
        QCOMPARE(dataset.labels, (std::vector{1, 0, noLabel}));
        VERIFY_CONTAINS(dataset.warnings.at(0), "1 paper");
    }

    void linqsFaultsAreNamed()
    {
        VERIFY_CONTAINS(inputErrorOf([] { readPapers("a 1 0 X\nb 1 Y\n", ""); }),
                        "papers.content: line 2: expected an id, 2 features and a class");
        VERIFY_CONTAINS(inputErrorOf([] { readPapers("a 1 X\na 1 Y\n", ""); }), "line 2: the id 'a' is listed twice");
        VERIFY_CONTAINS(inputErrorOf([] { readPapers("a 1 X\n", "a a\na\n"); }), "papers.cites: line 2");
        VERIFY_CONTAINS(inputErrorOf([] { read("alone.content", "a 1 X\n"); }), "there is no .cites file");
    }

    void npzHasPygsArrays()
    {
        const Dataset dataset =
            read("g.npz", packed({threeEdges(),
                                  {"x.npy", npy<double>("<f8", "4, 2", {1, 2, 3, 4, 5, 6, 7, 8}, true)},
                                  {"y.npy", npy<std::int8_t>("|i1", "4,", {2, 0, -1, 1})},
                                  {"train_mask.npy", npy<std::uint8_t>("|b1", "4,", {1, 0, 1, 0})}}));
        QCOMPARE(textOf(dataset.graph), "4 nodes: 2>0 0>1 1>2");
        QCOMPARE(dataset.features, (std::vector<float>{1, 5, 2, 6, 3, 7, 4, 8}));
        QCOMPARE(dataset.classes, 3);
        QCOMPARE(dataset.trainingTargets, (std::vector{2, noLabel, noLabel, noLabel}));
    }

    void npzTakesAnyLayoutOfNumbers()
    {
        const Dataset dataset = read(
            "g.NPZ", packed({{"edge_index.npy", npy<std::uint16_t>(">u2", "3, 2", {0, 0x100, 0x100, 0x200, 0x200, 0})},
                             {"x.npy", npy<std::uint16_t>("<f2", "3,", {0x3c00, 0xc100, 0})}}));
        QCOMPARE(textOf(dataset.graph), "3 nodes: 2>0 0>1 1>2");
        QCOMPARE(dataset.features, (std::vector<float>{1, -2.5, 0}));
        QCOMPARE(read("g.npz", packed({threeEdges(), {"x.npy", npyBytes(std::vector<float>{1, 2, 3}, 1)}})).features,
                 (std::vector<float>{1, 2, 3}));
    }

    void npzFaultsAreNamed()
    {
        const auto errorOf = [](const Entries& entries) {
            return inputErrorOf([&] { read("g.npz", packed(entries)); });
        };
        VERIFY_CONTAINS(errorOf({{"adj.npy", ""}}), "g.npz: there is no array named edge_index, only 'adj'");
        VERIFY_CONTAINS(errorOf({threeEdges(), {"x.npy", npy<float>("<f4", "2, 1", {1, 2})}}),
                        "edge 1: 2 is not a node from 0 to 1");
        VERIFY_CONTAINS(errorOf({threeEdges(), {"x.npy", npy<float>("<f4", "3, 1", {1, NAN, 2})}}),
                        "x, row 1: nan is not a finite");
        VERIFY_CONTAINS(errorOf({threeEdges(), {"y.npy", npy<float>("<f4", "3,", {1, 0.5, 2})}}),
                        "y, row 1: 0.5 is not a class");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("|O", "2, 1", {})}}), "must hold plain numbers");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("<i4", "2, 9", {1})}}), "cut short");
        VERIFY_CONTAINS(errorOf({{"edge_index.npy", npy<int>("<i4", "2, 4000000000000000000", {1})}}),
                        "would need about");
        VERIFY_CONTAINS(inputErrorOf([] { read("g.npz", "0 1\n"); }), "g.npz: damaged");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::FormatsTest)
#include "formats_test.moc"
