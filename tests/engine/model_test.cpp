#include "engine/language/model_file.h"
#include "engine/plan/operator_index.h"
#include "support/text.h"
#include "tests/support/testing.h"

#include <format>

namespace gnnscope {
namespace {

std::string errorIn(const std::string& text)
{
    return inputErrorOf([&] { compileModel({.name = "m.gnn", .text = text}, {}, {8, 3}); });
}

std::string errorInReturn(const std::string& expression)
{
    return errorIn("model m():\n    return " + expression + "\n");
}

/// Each step as the roles of its operators and its width: "transform+bias:16".
std::string stepsOf(const std::string& name, int features, Task task, const char* variant)
{
    const Model model = compileModel(openModel(name), {{"hidden", 16}}, {features, 3});
    std::vector<std::string> steps;
    for (const Step& step : makePlan(model, task, Variant(variant)).steps) {
        std::vector<std::string> roles;
        roles.reserve(step.operators.size());
        for (const int op : step.operators) {
            roles.emplace_back(split(model.operators[op].name, ' ')[3]);
        }
        steps.push_back(std::format("{}:{}", joined(roles, "+"), step.width));
    }
    return joined(steps, " ");
}

} // namespace

class ModelTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void operatorsAreNamedAfterTheirLayer()
    {
        QCOMPARE(
            joined(namesOf(compileModel(openModel("sage"), {{"layers", 1}}, {8, 3}).operators), ", "),
            "input, layer 1 · aggregate, layer 1 · transform, layer 1 · bias, layer 1 · transform 2, layer 1 · add");
    }

    void aFilesOwnLayerWinsOverAFunctionInThatFileAlone()
    {
        const auto kindsIn = [](const std::string& text) {
            std::vector<OperatorKind> kinds;
            for (const Operator& op : compileModel({.text = text}, {}, {8, 3}).operators) {
                kinds.push_back(op.kind);
            }
            return kinds;
        };
        const std::string ownLinear = "layer linear(h):\n    return relu(h)\n";
        QCOMPARE(kindsIn(ownLinear + "model m():\n    return linear(x)"), kindsIn("model m():\n    return relu(x)"));
        const std::string withBuiltInLayer = "model m():\n    return gcn_conv(x, 4)";
        QCOMPARE(kindsIn(ownLinear + withBuiltInLayer), kindsIn(withBuiltInLayer));
        QCOMPARE(kindsIn("model m():\n    relu = x\n    return relu(relu)"), kindsIn("model m():\n    return relu(x)"));
    }

    void settingsShapeTheWeights()
    {
        const Model model = compileModel(openModel("gcn"), {{"layers", 3}, {"hidden", 5}}, {8, 3});
        std::string shapes;
        for (const ParameterShape& shape : model.parameters) {
            shapes += std::format("{}x{} ", shape.rows, shape.columns);
        }
        QCOMPARE(shapes, "8x5 1x5 5x5 1x5 5x3 1x3 ");
        QCOMPARE(model.settings.at("dropout"), 0.0);
        VERIFY_CONTAINS(inputErrorOf([] { compileModel(openModel("gcn"), {{"hiden", 5}}, {8, 3}); }),
                        "did you mean 'hidden'");
    }

    void aUsersFileMayUseBuiltInLayersAndAnyLineEnds()
    {
        const Model model =
            compileModel({.name = "m.gnn",
                          .text = "\xef\xbb\xbfmodel mine(w = 2 * (1 + 1)):\r\n\tunused = linear(x, 9)\r\n\r\n"
                                  "\treturn gcn_conv(x,  # note\r\n   width = w)"},
                         {}, {8, 3});
        QCOMPARE(model.operators.back().width, 4);
        QCOMPARE(model.parameters.size(), 2);
    }

    void faultsHaveLineColumnAndCause()
    {
        VERIFY_CONTAINS(errorInReturn("linear(x, 4) + x"),
                        "m.gnn: line 2, column 25: nodes × 4 and nodes × 8 cannot be added");
        VERIFY_CONTAINS(errorInReturn("sum(x)"),
                        "column 16: expected a row for each edge, but this is nodes × 8; send it");
        VERIFY_CONTAINS(errorInReturn("source(x)"), "aggregate it with sum, mean or max");
        VERIFY_CONTAINS(errorInReturn("rellu(x)"), "did you mean 'relu'");
        VERIFY_CONTAINS(errorInReturn("linear(x, clases)"), "did you mean 'classes'");
        VERIFY_CONTAINS(errorInReturn("linear(x)"), "needs its argument 'width'");
        VERIFY_CONTAINS(errorInReturn("linear(x, 0)"), "a whole number from 1");
        VERIFY_CONTAINS(errorInReturn("relu(x, x)"), "too many arguments");
        VERIFY_CONTAINS(errorInReturn("dropout(relu(x), 1)"), "below 1");
        VERIFY_CONTAINS(errorInReturn("sum(source(x) * x)"), "edges × 8 and nodes × 8 cannot be multiplied");
        VERIFY_CONTAINS(errorInReturn("head_sum(x, 3)"), "nodes × 8 cannot be divided among 3 heads");

        VERIFY_CONTAINS(errorInReturn("bias(x, name = \"a); import os\")"), "expected a name in quotes");
        VERIFY_CONTAINS(errorInReturn("bias(x, name = \"forward\")"), "choose another name");
        VERIFY_CONTAINS(errorInReturn("gat_conv(x, 2.5)"), "m.gnn: line 2, column 12: in gat_conv (");
        VERIFY_CONTAINS(errorInReturn("relu(x"), "never closed");
        VERIFY_CONTAINS(errorInReturn("x"), "nothing to measure");
        VERIFY_CONTAINS(errorIn("model m():\n    h = x\n  return h\n"), "line 3, column 3: the indentation");
        VERIFY_CONTAINS(errorIn("model m():\n    h = x\n"), "never returns");
        VERIFY_CONTAINS(errorIn(""), "there is no model");
    }

    void aLayerCanReturnSeveralValues()
    {
        const std::string layer =
            "layer both(h, e):\n    e = e + batch_norm(linear(e, 8) + source(h))\n    return h + sum(e), e\n";
        const std::string start = layer + "model m():\n    h, e = x, target(x)\n";
        // Each layer reads its edges twice, which would pass the limit on an edge's operations if they were not stored.
        const Model model = compileModel(
            {.name = "m", .text = start + "    repeat 16:\n        h, e = both(h, e)\n    return h\n"}, {}, {8, 8});
        QCOMPARE(model.layers.size(), 16);
        QCOMPARE(model.parameters.back().key, "convs.15.norm.bias");
        VERIFY_CONTAINS(errorIn(start + "    h = both(h, e)\n"), "line 6, column 5: this gives 2 values to 1 name");
        VERIFY_CONTAINS(errorIn(start + "    h, e = relu(h)\n"), "this gives 1 value to 2 names");
        VERIFY_CONTAINS(errorIn(start + "    return relu(both(h, e))\n"),
                        "both returns 2 values, so first give each a name");
        VERIFY_CONTAINS(errorIn(start + "    return both(h, e)\n"), "a model returns one value");
    }

    void runawayModelsAreRefused()
    {
        VERIFY_CONTAINS(errorInReturn(std::string(50'000, '(') + "x" + std::string(50'000, ')')), "nested more deeply");
        VERIFY_CONTAINS(errorIn("layer a(h):\n  return a(h)\nmodel m():\n  return a(x)\n"), "cannot call itself");
        VERIFY_CONTAINS(errorIn("layer a(h = a()):\n  return h\nmodel m():\n  return a(x)\n"), "cannot call itself");
        VERIFY_CONTAINS(errorIn("model m():\n repeat 1000:\n  repeat 1000:\n   repeat 1000:\n    h = x\n return h\n"),
                        "too large");
        VERIFY_CONTAINS(errorIn("model m():\n h = x\n repeat 1000:\n  h = relu(relu(relu(h)))\n return h\n"),
                        "more operators");
        VERIFY_CONTAINS(errorIn("model m():\n e = target(x)\n repeat 40:\n  e = e + e\n return sum(e)\n"),
                        "operations on each edge");
    }

    void attentionIsFusedWhoeverWroteIt()
    {
        const auto edgeSteps = [](const ModelFile& file, const char* variant) {
            const Plan plan = makePlan(compileModel(file, {}, {8, 4}), Task::Train, Variant(variant));
            return std::ranges::count_if(plan.steps, isEdges, &Step::domain);
        };
        const auto returning = [](const std::string& score) {
            return ModelFile{.text = "model m():\n z = linear(x, 4)\n return sum(source(z) * dropout(edge_softmax(" +
                                     score + "), 0.5))"};
        };
        for (const ModelFile& file :
             {openModel("gat"), openModel("gatv2"), returning("relu(target(linear(z, 1)) + source(linear(z, 1)))"),
              returning("head_sum(source(z) * target(z), 2) / 3")}) {
            QCOMPARE(edgeSteps(file, "cpu"), 0);
            QCOMPARE_GT(edgeSteps(file, "cpu,fuse-attention=off"), 5);
        }
        // Of a score in another form, the softmax and the sum are still fused.
        QCOMPARE(edgeSteps(returning("tanh(source(linear(z, 1)))"), "cpu"), 2);
    }

    void plansFollowTheSwitches()
    {
        QCOMPARE(stepsOf("gcn", 100, Task::Infer, "cpu"),
                 "transform:16 aggregate+bias+relu:16 transform:3 aggregate+bias:3");
        QCOMPARE(stepsOf("gcn", 100, Task::Infer, "cpu-plain"),
                 "aggregate:100 transform:16 bias:16 relu:16 aggregate:16 transform:3 bias:3");
        QCOMPARE(stepsOf("gcn", 8, Task::Infer, "torch-sparse"),
                 "aggregate:8 transform+bias:16 relu:16 transform:3 aggregate:3 bias:3");
        QCOMPARE(stepsOf("sage", 8, Task::Infer, "cpu"),
                 "aggregate:8 transform+bias:16 transform+add+relu:16 transform:3 aggregate+bias:3 transform+add:3");
    }

    void trainingTransformsFeaturesFirstOnlyIfThatHalvesThem()
    {
        QCOMPARE(makePlan(compileModel(openModel("sgc"), {}, {100, 3}), Task::Infer, Variant("cpu")).steps.at(1).width,
                 3);
        QVERIFY(stepsOf("gcn", 20, Task::Infer, "cpu").starts_with("transform:16"));
        QVERIFY(stepsOf("gcn", 20, Task::Train, "cpu").starts_with("aggregate:20"));
        QVERIFY(stepsOf("gcn", 40, Task::Train, "cpu").starts_with("transform:16"));
    }

    void operatorsKeepTheirIdentityThroughFusion()
    {
        const Model model = compileModel(openModel("gcn"), {}, {8, 3});
        const auto recordsOf = [&](const char* variant) {
            return OperatorIndex(model, Task::Train).records(makePlan(model, Task::Train, Variant(variant)));
        };
        QCOMPARE(namesOf(recordsOf("cpu")), namesOf(recordsOf("torch-scatter")));
        QCOMPARE(recordsOf("cpu")[3].name, "layer 1 · relu");
        QCOMPARE(recordsOf("cpu")[3].fusedInto, "layer 1 · transform");
        QCOMPARE(recordsOf("cpu,fuse=off")[3].fusedInto, "");
    }

    void recordsSayWhatAnOperatorIsAndWhereItWasWritten()
    {
        const Model model = compileModel({.name = "m",
                                          .text = "layer own(h):\n    return sum(relu(source(h)))\n"
                                                  "model m():\n    h = own(x)\n    return gcn_conv(h, 3)\n"},
                                         {}, {8, 3});
        const std::vector<OperatorRecord> records = OperatorIndex(model, Task::Train).records({});
        const OperatorRecord& relu = records.at(1);
        QCOMPARE(relu.kind, "relu");
        QVERIFY(relu.hasEdgeRows());
        QCOMPARE((std::array{relu.width, relu.layer, relu.line}), (std::array{8, 1, 2}));
        // After the loss comes the backward pass of the last operator, which a built-in layer made.
        const OperatorRecord& last = records.at(records.at(model.output() + 1).forward);
        QCOMPARE(last.kind, "bias");
        QCOMPARE((std::array{last.width, last.layer, last.line}), (std::array{3, 2, 5}));
    }

    void variantsHaveOneShortestText()
    {
        QCOMPARE(Variant(" CPU, reorder , fuse=OFF,balance=on,transform_first=true").text(),
                 "cpu,fuse=off,reorder=community");
        QCOMPARE(Variant("cpu,fuse=off,reorder=degree").withBackend(Variant("torch-sparse").backend()).text(),
                 "torch-sparse,reorder=degree");
        for (const Optimization& optimization : allOptimizations()) {
            QCOMPARE(Variant("cpu-plain").value(optimization), switchedOff);
            for (const Optimization::Choice& choice : optimization.choices) {
                Variant variant(std::ranges::find_if(allBackends(), [&](const Backend& backend) {
                                    return optimization.whyNot(backend).empty();
                                })->name);
                variant.set(optimization, choice.value);
                QCOMPARE(Variant(variant.text()).value(optimization), choice.value);
            }
        }
    }

    void badVariantsSayWhy()
    {
        const auto errorOf = [](const char* text) { return inputErrorOf([&] { return Variant(text); }); };
        VERIFY_CONTAINS(errorOf("torch-spars"), "did you mean 'torch-sparse'");
        VERIFY_CONTAINS(errorOf("cpu,reorder=best"), "choose from off, community, degree,");
        VERIFY_CONTAINS(errorOf("torch-sparse,fuse"),
                        "does not apply to torch-sparse: libtorch runs one operator at a time");
        VERIFY_CONTAINS(errorOf("cpu,fuse,fuse=off"), "given twice");
    }

    void aValueKeepsTheEdgesOnWhichItWasWritten()
    {
        const auto compiled = [](const std::string& body) {
            return compileModel({.name = "m.gnn", .text = "model m():\n" + body}, {}, {3, 2, 2});
        };
        const auto sumsLoops = [](const Model& model) { return model.operators.back().aggregation.selfLoops; };
        for (const std::string value : {"source(x)", "edge_norm * source(x)", "edge_weight", "edge_features"}) {
            const Model inside = compiled(" with self_loops:\n  m = " + value + "\n return sum(m)");
            const Model outside = compiled(" m = " + value + "\n with self_loops:\n  s = sum(m)\n return s");
            QVERIFY2(sumsLoops(inside) && !sumsLoops(outside), value.c_str());
            VERIFY_CONTAINS(inside.warnings.at(0), "m.gnn, line 4: a value is written on one side");
            VERIFY_CONTAINS(outside.warnings.at(0), "this result differs");
            QVERIFY(compiled(" with self_loops:\n  return sum(" + value + ")").warnings.empty());
        }
        // The first release refused this, so no result of its changes.
        const Model added = compiled(" with self_loops:\n  a = source(x)\n  b = target(x)\n return sum(a + b)");
        QVERIFY(sumsLoops(added) && added.warnings.empty());
        // And it took this, which must go on compiling.
        const Model mixed = compiled(" w = edge_norm\n with self_loops:\n  return sum(w * source(x))");
        QVERIFY(sumsLoops(mixed));
        VERIFY_CONTAINS(mixed.warnings.at(0), "take the edges of where they are used");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::ModelTest)
#include "model_test.moc"
