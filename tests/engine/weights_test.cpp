#include "engine/language/model_file.h"
#include "engine/weights/weights_file.h"
#include "support/text.h"
#include "tests/support/testing.h"
#include "tests/support/writers.h"

namespace gnnscope {
namespace {

using Shapes = std::vector<std::pair<std::string, std::vector<int>>>;

/// Every tensor is a view of the numbers 1, 2, 3 and so on.
std::string checkpointOf(const Shapes& shapes, const std::string& extra = pickled::integer(3))
{
    std::string steps =
        "}(" + pickled::text("extra") + extra + pickled::text("model") + "ccollections\nOrderedDict\n)R(";
    for (const auto& [key, shape] : shapes) {
        steps += pickled::text(key) +
                 pickled::tensor("0", shape, shape.size() == 2 ? std::vector{shape[1], 1} : std::vector{1});
    }
    return packed({{"c/data.pkl", pickled::whole(steps + "uu")}, {"c/data/0", bytesOf<float>({1, 2, 3, 4, 5, 6})}});
}

Weights load(const Model& model, const std::string& bytes, std::vector<std::string>& notes)
{
    const Sandbox sandbox;
    return loadWeights(model, sandbox.write("weights", bytes), notes);
}

} // namespace

class WeightsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void keysAreThoseOfPyg()
    {
        const auto keysOf = [](const char* name) {
            std::vector<std::string> keys;
            std::ranges::transform(compileModel(openModel(name), {{"layers", 1}}, {3, 2}).parameters,
                                   std::back_inserter(keys), &ParameterShape::key);
            return joined(keys, " ");
        };
        QCOMPARE(keysOf("gat"), "convs.0.lin.weight convs.0.att_src convs.0.att_dst convs.0.bias");
        QCOMPARE(keysOf("gin"),
                 "convs.0.nn.lins.0.weight convs.0.nn.lins.0.bias convs.0.nn.lins.1.weight convs.0.nn.lins.1.bias");
    }

    void aMatrixIsTransposedAndOtherNamesAreMatchedByOrder()
    {
        const Model model = compileModel(openModel("gcn"), {{"layers", 1}}, {3, 2});
        std::vector<std::string> notes;
        const Weights expected{{1, 4, 2, 5, 3, 6}, {1, 2}};
        QCOMPARE(
            load(model, checkpointOf({{"module.convs.0.bias", {2}}, {"module.convs.0.lin.weight", {2, 3}}}), notes),
            expected);
        QVERIFY(notes.empty());
        QCOMPARE(load(model, checkpointOf({{"conv1.bias", {2}}, {"conv1.lin.weight", {2, 3}}}), notes), expected);
        VERIFY_CONTAINS(notes.at(0), "'conv1.*' are taken for convs.0.*");
    }

    void aMismatchListsKeysAndShapes()
    {
        std::vector<std::string> notes;
        const std::string error = inputErrorOf([&] {
            load(compileModel(openModel("gcn"), {{"layers", 1}}, {3, 2}),
                 checkpointOf({{"convs.0.lin.weight", {3, 2}}, {"norm.weight", {2}}}), notes);
        });
        VERIFY_CONTAINS(error, "the model has convs.0.lin.weight [2, 3], and the file [3, 2]");
        VERIFY_CONTAINS(error, "the model has convs.0.bias [2], and the file lacks it");
        VERIFY_CONTAINS(error, "the file has 'norm.weight' [2], and the model lacks it");
    }

    void savedWeightsComeBackAndAFixedNumberMustAgree()
    {
        std::vector<std::string> notes;
        for (const ModelFile& file : builtInModels()) {
            const Model model = compileModel(file, {}, {.features = 5, .outputs = 3, .nodes = 4});
            const Weights weights = seededWeights(model, 1);
            const std::string bytes = safetensorsBytes(model, weights);
            QCOMPARE(load(model, bytes, notes), weights);
            VERIFY_CONTAINS(inputErrorOf([&] { load(model, bytes.substr(0, bytes.size() - 4), notes); }), "cut short");
        }
        const Model gin = compileModel(openModel("gin"), {}, {5, 3});
        Model learned = gin;
        learned.constants.at("convs.1.eps") = 0.25;
        VERIFY_CONTAINS(inputErrorOf([&] { load(gin, safetensorsBytes(learned, seededWeights(gin, 0)), notes); }),
                        "fixes convs.1.eps at 0");
    }

    void aPlainLinearIsNotTakenForALayersOwn()
    {
        const Model model =
            compileModel({.text = "model m():\n return linear(batch_norm(gcn_conv(x, 2)), classes)"}, {}, {2, 2});
        for (const std::string conv : {"convs.0.", "conv1."}) {
            std::vector<std::string> notes;
            Shapes shapes{
                {conv + "bias", {2}}, {conv + "lin.weight", {2, 2}}, {"lin.weight", {2, 2}}, {"lin.bias", {2}}};
            for (const std::string leaf : {"weight", "bias", "running_mean", "running_var"}) {
                shapes.push_back({"norms.0.module." + leaf, {2}});
            }
            QCOMPARE(load(model, checkpointOf(shapes), notes).size(), 8);
            VERIFY_CONTAINS(notes.back(), "'norms.0.module.*' are taken for norm.*");
        }
    }

    void modulesOfOneShapeAreOrderedByTheirNames()
    {
        const auto matchOf = [](const std::vector<std::string>& declared) {
            Shapes shapes;
            for (const std::string& name : declared) {
                shapes.insert(shapes.end(), {{name + ".bias", {2}}, {name + ".lin.weight", {2, 2}}});
            }
            const Model model = compileModel(openModel("gcn"), {{"hidden", 2}, {"layers", declared.size()}}, {2, 2});
            std::vector<std::string> notes;
            const std::string error = inputErrorOf([&] { load(model, checkpointOf(shapes), notes); });
            std::ranges::for_each(notes, [](std::string& note) { note = std::string(split(note, '\'')[1]); });
            return notes.empty() ? error : joined(notes, " ");
        };
        QCOMPARE(matchOf({"conv2", "conv10", "conv1"}), "conv1.* conv2.* conv10.*");
        QCOMPARE(matchOf({"conv_in", "conv_out", "convs.0", "convs.1"}), "conv_in.* convs.0.* convs.1.* conv_out.*");
        QCOMPARE(matchOf({"conv1", "convs.0"}), "conv1.* convs.0.*");
        QCOMPARE(matchOf({"decoder.conv_in", "encoder.conv_out"}), "encoder.conv_out.* decoder.conv_in.*");
        VERIFY_CONTAINS(matchOf({"upper", "lower"}), "the order of 'lower.*', 'upper.*' is ambiguous");
    }

    void unknownClassesInACheckpointAreLeftOpaque()
    {
        using pickled::text;
        const Model model = compileModel(openModel("gcn"), {{"layers", 1}}, {3, 2});
        const auto loadWith = [&](const std::string& extra) {
            std::vector<std::string> notes;
            return load(model, checkpointOf({{"convs.0.bias", {2}}, {"convs.0.lin.weight", {2, 3}}}, extra), notes);
        };
        for (const std::string& extra : {"cpathlib\nPosixPath\n(" + text("runs") + "tR",
                                         "ctorch.torch_version\nTorchVersion\n(" + text("2.7") + "t\x81",
                                         "ceasydict\nEasyDict\n)\x81(" + text("lr") + pickled::integer(1) + "u}b",
                                         "cmine\nSettings\n" + pickled::tuple(std::vector<int>(20)) + "\x81",
                                         "c__builtin__\ngetattr\n(cmine\nMode\n" + text("FAST") + "tR"}) {
            QCOMPARE(loadWith(extra).back(), (std::vector<float>{1, 2}));
        }
        VERIFY_CONTAINS(inputErrorOf([&] { loadWith("cposix\nsystem\n(" + text("true") + "tR"); }), "posix.system");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::WeightsTest)
#include "weights_test.moc"
