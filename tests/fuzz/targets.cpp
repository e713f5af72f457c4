// A libFuzzer target for each parser. GNNSCOPE_FUZZ_TARGET chooses one; see tests/fuzz/run.
//
// An input is the content of the target's files, parted by a marker. It may be refused with an InputError, and if it is
// read, the result must be sound.
#include "engine/codegen/script.h"
#include "engine/formats/open_graph.h"
#include "engine/graph/summary.h"
#include "engine/language/model_file.h"
#include "engine/weights/weights_file.h"
#include "storage/traces.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/support/writers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker = "\n====\n";

struct Target {
    std::vector<Entries> seeds; ///< all with the same file names
    GraphChoice choice;         ///< its names are relative to the files' folder
};

Target singleFile(const std::string& name, const std::vector<std::string>& seeds)
{
    Target target{.choice = {.name = name}};
    for (const std::string& seed : seeds) {
        target.seeds.push_back({{name, seed}});
    }
    return target;
}

Model smallModel()
{
    return compileModel(openModel("gin"), {{"layers", 1}}, {2, 1});
}

std::map<std::string, Target> allTargets()
{
    std::string manyRows;
    for (int row = 0; row < 70; ++row) {
        manyRows += std::format("{} {} 1.5 {}\n", row, row / 2, row);
    }
    const std::string edgeIndex = npy<int>("<i4", "2, 2", {0, 1, 1, 2});
    const std::string column = npy<float>("<f4", "3, 1", {0, 1, 2});
    std::vector<std::string> models;
    std::ranges::transform(builtInModels(), std::back_inserter(models), &ModelFile::text);
    return {
        {"edges", singleFile("g.txt", {manyRows, "Title\nsource;target;weight;label\n\"a\";b;1,5;x\n",
                                       "% bip\n% 1 2 2\n1 1 3 4\n", "a b {'weight': 2, 'time': 3}\n",
                                       "user_id,item_id,timestamp,state_label,features\n0,0,1,0,2,3\n"})},
        {"shapes", singleFile("g.txt", {",a,b\na,0,1\nb,2,0\n", "0 1 2 3\n1\n2 0\n3 0 1\n4\n", "0 0 1 2 3\n1 2 2 3 0\n",
                                        "1::1::5::900\n", "1400000000 7 8\n1400000020 8 9\n",
                                        "graph,src,dst,type,year,feat\n-,-,-,-,a,-\n0,a,b,Undirected,1990,[1 2]\n"})},
        {"described",
         singleFile("g", {"<graphml><key id='w' attr.name='weight'><default>2</default></key><graph><node "
                          "id='a'/><edge source='a' target='b'/></graph></graphml>",
                          "<gexf><graph><nodes><node id='1'/></nodes><edges><edge source='1' target='2' weight='2' "
                          "start='3'/></edges></graph></gexf>",
                          "graph [ directed 1 node [ id 1 label \"a\" x 1 x 2 ] edge [ source 1 target 1 value 2 ] ]",
                          "*vertices 3 1\n1 \"a\"\n*arcs\n1 2 3\n*edgeslist\n1 2 3\n*matrix\n0 1\n"})},
        {"workbook",
         {{{{"sheet1.xml",
             "<worksheet><sheetData><row r='2'><c r='B2' t='inlineStr'><is><t>a</t></is></c><c><v>1</v></c><c "
             "s='0'><v>45000.5</v></c></row></sheetData></worksheet>"}}},
          {.name = "g.xlsx"}}},
        {"node-tables",
         {{{{"edges.csv", "graph_id,src,dst\n0,0,1\n1,0,1\n"},
            {"nodes.csv", "graph_id,node_id,feat,kind,label,train_mask,date\n0,0,[1 2],a,x|y,1,2020-01-01\n0,1,[3 "
                          "4],b,-1,0,2020-01-02\n1,0,,a,,1,2020-01-03\n"},
            {"graphs.csv", "graph_id,y1,y2,split\n0,1,0,train\n1,1,1,test\n"}},
           {{"edges.csv", "a,b\nb,c\n"},
            {"nodes.csv", "id,x,y,graph\n,m,m,\na,1,2.5,0\nb,2,3,0\nc,3,4,0\n"},
            {"graphs.csv", "1\n"}}}}},
        {"pyg",
         {{{{"data.pkl", pickled::whole("}(" + pickled::text("edge_index") + pickled::tensor("0", {2, 2}, {2, 1}) +
                                        pickled::text("t") + pickled::tensor("0", {2}, {1}) + "u")}},
           {{"data.pkl", pickled::whole("(}(" + pickled::text("edge_index") + pickled::tensor("0", {2, 2}, {2, 1}) +
                                        pickled::text("y") + pickled::integer(1) + "uq\x01h\x01l")}},
           {{"data.pkl", pickled::whole("(}(" + pickled::text("edge_index") + pickled::tensor("0", {2, 1}, {1, 1}) +
                                        pickled::text("num_nodes") + pickled::tuple({5}) + "u}" +
                                        pickled::text("edge_index") + pickled::tensor("0", {2}, {1}) + "st")}}},
          {.name = "x.pt"}}},
        {"dates",
         singleFile("g.csv", {"1,2,2024-03-14T10:00:00.5+02:00\n", "1,2,3/14/24 10:00 pm\n2,3,14-Mar-2024\n"})},
        {"matrix-market",
         singleFile("g.mtx", {"%%MatrixMarket matrix coordinate real skew-symmetric\n% 3 3 1\n3 3 1\n2 1 7\n"})},
        {"metis", singleFile("g.graph", {"3 1 011 2\n1 1 3 5\n2 2\n3 3 1 5\n"})},
        {"dimacs", singleFile("g.gr", {"c x\np sp 3 2\na 1 2 5\na 2 3 6\n"})},
        {"linqs", {{{{"p.content", "a 1 0 X\nb 0 1 Y\n"}, {"p.cites", "a b\na c\n"}}}}},
        {"numpy",
         {{{{"edge_index.npy", edgeIndex}, {"x.npy", column}, {"y.npy", column}, {"train_mask.npy", column}}}}},
        {"sparse",
         {{{{"adj_shape.npy", npyOfInts({2, 2})},
            {"adj_indptr.npy", npyOfInts({0, 1, 2})},
            {"adj_indices.npy", npyOfInts({1, 0})},
            {"adj_data.npy", npyOfInts({3, 4})}}}}},
        {"planetoid", {{planetoidFiles()}}},
        {"ogb",
         {{{{"raw/edge.csv", "0,1\n1,0\n"},
            {"raw/num-node-list.csv", "2\n2\n"},
            {"raw/num-edge-list.csv", "1\n1\n"},
            {"raw/graph-label.csv", "1,0\n,1\n"},
            {"raw/edge-feat.csv", "1\n2\n"},
            {"split/s/train.csv", "1\n"}}}}},
        {"tu",
         {{{{"M_A.txt", "1, 2\n3, 3\n"},
            {"M_graph_indicator.txt", "1\n1\n2\n"},
            {"M_graph_labels.txt", "1\n-1\n"},
            {"M_node_labels.txt", "0\n2\n1\n"},
            {"M_edge_labels.txt", "1\n1\n"}}}}},
        {"side-files",
         {{{{"g.txt", "1 2\n2 4\n"}, {"x", "id,a\n1,2\n2,3\n4,5\n"}, {"y", "node,label,split\n1,a,train\n"}},
           {{"g.txt", "0 1\n"}, {"x", column}, {"y", column}}},
          {.name = "g.txt", .featureFile = "x", .labelFile = "y"}}},
        {"torch",
         {{{{"g.txt", "0 1\n"}, {"data.pkl", pickled::whole(pickled::tensor("0", {2, 2}, {1, 2}))}}},
          {.name = "g.txt", .featureFile = "x.pt"}}},
        {"model", singleFile("m.gnn", models)},
        {"trace",
         singleFile(
             "t.json",
             {R"({"traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 1.5, "dur": 2}, {"ph": "B", "ts": 1}, {"ph": "E", "ts": 4}]})"})},
        {"weights", singleFile("w.safetensors", {safetensorsBytes(smallModel(), seededWeights(smallModel(), 0))})},
    };
}

void require(bool sound)
{
    if (!sound) {
        std::abort();
    }
}

void requireSound(const Labels& labels, std::int64_t count)
{
    require(labels.classes == 0 || std::ssize(labels.values) == count);
    require(labels.targets.width == 0 || labels.targets.rowCount() == count);
    require(labels.split.empty() || std::ssize(labels.split) == count);
    require(std::ranges::all_of(labels.values, [&](int label) { return label >= noLabel && label < labels.classes; }));
}

void requireSound(const Dataset& dataset)
{
    const Graph& graph = dataset.graph;
    const auto isFinite = [](float value) { return std::isfinite(value); };
    require(summarise(dataset).nodes > 0);
    require(std::ranges::all_of(graph.sources, [&](NodeId node) { return node >= 0 && node < graph.nodeCount(); }));
    require(graph.weights.empty() || graph.weights.size() == graph.sources.size());
    require(std::ranges::all_of(graph.weights, isFinite) && std::ranges::all_of(dataset.features.values, isFinite));
    require(std::ssize(dataset.features.values) == std::int64_t{graph.nodeCount()} * dataset.features.width);
    require(dataset.edgeFeatures.width == 0 ||
            std::ranges::all_of(graph.rows, [&](EdgeRow row) { return row < dataset.edgeFeatures.rowCount(); }));
    require(std::ranges::is_sorted(dataset.events.times));
    requireSound(dataset.nodeLabels, graph.nodeCount());
    requireSound(dataset.graphLabels, dataset.graphs);
}

void write(const fs::path& path, std::string_view bytes)
{
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
}

class Fuzzer {
public:
    /// Writes the target's seeds into the corpus. Without a target, it lists them all and exits.
    Fuzzer()
    {
        const char* name = std::getenv("GNNSCOPE_FUZZ_TARGET");
        const std::map<std::string, Target> targets = allTargets();
        if (name == nullptr || !targets.contains(name)) {
            std::ranges::for_each(targets, [](const auto& entry) { std::cout << entry.first << '\n'; });
            std::exit(name == nullptr ? 0 : 1);
        }
        m_target = targets.at(name);
        for (std::size_t index = 0; index < m_target.seeds.size(); ++index) {
            std::vector<std::string> contents;
            std::ranges::transform(m_target.seeds[index], std::back_inserter(contents), &Entries::value_type::second);
            write(std::format("corpus/seed-{}", index), joined(contents, marker));
        }
        GraphChoice& choice = m_target.choice;
        choice.name = m_folder / choice.name;
        for (std::string* side : choice.sideFiles()) {
            *side = side->empty() ? "" : (m_folder / *side).string();
        }
    }

    void run(std::string_view input) const
    {
        if (m_target.choice.name.ends_with(".gnn")) {
            const Model model = compileModel({.name = "m.gnn", .text = std::string(input)}, {}, {3, 2, 1});
            for (const Framework framework : {Framework::Pyg, Framework::Dgl}) {
                if (whyNoScript(model, framework).empty()) {
                    generateScript(model, framework);
                }
            }
            return;
        }
        if (m_target.choice.name.ends_with(".json")) {
            exportTrace(importTrace(input, "t.json"));
            return;
        }
        if (std::vector<std::string> notes; m_target.choice.name.ends_with(".safetensors")) {
            write(m_target.choice.name, input);
            loadWeights(smallModel(), m_target.choice.name, notes);
            return;
        }
        for (const auto& [name, seed] : m_target.seeds.front()) {
            const std::string content(input.substr(0, input.find(marker)));
            input.remove_prefix(std::min(input.size(), content.size() + marker.size()));
            // An archive's checksum would turn nearly every change away.
            if (name == "data.pkl") {
                write(m_folder / "x.pt", packed({{"x/data.pkl", content}, {"x/data/0", bytesOf<float>({1, 2, 3, 4})}}));
            } else if (name == "sheet1.xml") {
                write(m_folder / "g.xlsx", packed({{"xl/workbook.xml", "<workbook/>"},
                                                   {"xl/styles.xml", "<s><cellXfs><xf numFmtId='14'/></cellXfs></s>"},
                                                   {"xl/worksheets/sheet1.xml", content}}));
            } else {
                write(m_folder / name, content);
            }
        }
        requireSound(openGraph(m_target.choice, 0));
    }

private:
    Target m_target;
    TemporaryFolder m_temporary;
    fs::path m_folder = m_temporary.path();
};

const Fuzzer& fuzzer()
{
    static const Fuzzer one;
    return one;
}

} // namespace
} // namespace gnnscope

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/)
{
    gnnscope::fuzzer();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count)
{
    try {
        gnnscope::fuzzer().run({reinterpret_cast<const char*>(bytes), count});
    } catch (const gnnscope::InputError&) {
        return 0;
    }
    return 0;
}
// NOLINTEND(readability-identifier-naming)
