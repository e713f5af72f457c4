// Models on typed graphs, on every back end, against the float64 reference.
#include "tests/support/typed_problems.h"

namespace gnnscope {
namespace {

/// The output of a one-column model whose weights are all 1 and whose biases are 0.
std::string typedOutputOf(const std::string& body)
{
    // Users 0 and 1 buy item 2, and user 0 views it, too.
    Dataset dataset;
    EdgeList edges{.nodes = 3};
    edges.add(0, 2);
    edges.add(1, 2);
    edges.add(0, 2);
    edges.numberRows();
    dataset.graph = buildGraph(edges);
    dataset.types = {.ofNodes = {{.name = "user", .count = 2, .features = {1, {2, 6}}},
                                 {.name = "item", .first = 2, .count = 1, .features = {1, {100}}}},
                     .ofEdges = {{0, "buys", 1}, {0, "views", 1}},
                     .ofRows = {0, 0, 1}};
    Problem problem = makeProblem(std::make_shared<const Dataset>(std::move(dataset)),
                                  {.text = "model m():\n  " + body}, {.threads = 1});
    for (std::size_t index = 0; index < problem.weights.size(); ++index) {
        std::ranges::fill(problem.weights[index], problem.model.parameters[index].key.ends_with("bias") ? 0 : 1);
    }
    const std::vector<float> output = prepareProgram(problem, Variant("cpu"))->predict(never);
    return std::format("{:.4g} {:.4g} {:.4g}", output[0], output[1], output[2]);
}

} // namespace

class TypedModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachRelationAggregatesByItselfAndTheResultsAddUp()
    {
        QCOMPARE(typedOutputOf("return mean(source(x))"), "0 0 6");
        // Each of the two copies adds the item's own row, and a type that receives nothing gets zeros.
        QCOMPARE(typedOutputOf("return sage_conv(x, 1)"), "0 0 206");
        QCOMPARE(typedOutputOf("return rgcn_conv(x, 1)"), "2 6 106");
    }

    void betweenTwoTypesNoLoopsAreAddedAndTheNormTakesBothDegrees()
    {
        // (2 + 6) / sqrt(1 * 2) + 2 / sqrt(1 * 1)
        QCOMPARE(typedOutputOf("return gcn_conv(x, 1)"), "0 0 7.657");
    }

    void everyVariantMatchesFloat64()
    {
        for (int seed = 0; seed < 4 * std::ssize(typedModelNames); ++seed) {
            // Some relations are so large that threads share them.
            const Problem problem = typedProblem(awkwardTypedGraph(seed, seed % 9 == 1 ? 3000 : 60),
                                                 typedModelNames.at(seed % typedModelNames.size()),
                                                 typedWorkload(seed, seed % 7 == 6 ? "infer" : "train"));
            Checker checker(problem, never);
            for (const char* variant :
                 {"cpu", "cpu-plain", "cpu,group-relations=off", "cpu,compact-pairs=off", "cpu,simd=off,fuse=off",
                  "cpu,reorder=rcm,transform-first=off", "torch-scatter", "torch-sparse,compact-pairs=off"}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }

    void typedModelsTakeAPlainGraphAsOneRelation()
    {
        int seed = 0;
        for (const char* model : {"rgcn", "rgat", "hgt", "lightgcn"}) {
            const Problem problem = randomProblem(seed += 2, openModel(model), Task::Train);
            Checker checker(problem, never);
            QCOMPARE(faultOf(checker, problem, "cpu"), "");
        }
    }

    void sampledBatchesMatchFloat64()
    {
        for (int seed = 0; seed < 2 * std::ssize(typedModelNames); ++seed) {
            Workload workload = typedWorkload(seed, "minibatch");
            workload.batchSize = 8;
            workload.fanouts = {3, 2, 2};
            const Problem problem =
                typedProblem(awkwardTypedGraph(seed), typedModelNames.at(seed % typedModelNames.size()), workload);
            Checker checker(problem, never);
            for (const char* variant : {"cpu", "cpu-plain", "cpu,feature-cache=lru", "torch-scatter"}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }

    void theReferencesGradientsMatchFiniteDifferences()
    {
        int seed = 0;
        for (const char* model : typedModelNames) {
            ++seed;
            Problem problem = typedProblem(awkwardTypedGraph(seed), model, typedWorkload(seed, "train"));
            const Topology topology(*problem.dataset, problem.model.sizes);
            const auto lossAt = [&](float& weight, float value) {
                const float before = std::exchange(weight, value);
                Evaluator evaluator(problem, topology, never);
                evaluator.storeValues();
                const double loss = evaluator.loss();
                weight = before;
                return loss;
            };
            Evaluator evaluator(problem, topology, never);
            evaluator.storeValues(true);
            evaluator.prepareGradients(true);
            const std::vector<Row> gradients =
                evaluator.parameterGradients(std::vector(problem.weights.size(), std::vector{0}));
            for (std::size_t parameter = 0; parameter < gradients.size(); ++parameter) {
                if (problem.model.parameters[parameter].trained()) {
                    float& weight = problem.weights[parameter].front();
                    // A power of two survives the rounding of a sum of weights.
                    const float above = weight + 0x1p-18F;
                    const float below = weight - 0x1p-18F;
                    const double slope = (lossAt(weight, above) - lossAt(weight, below)) / (above - below);
                    QVERIFY2(std::abs(gradients[parameter][0] - slope) < 1e-5 * (1 + std::abs(slope)),
                             std::format("{}: {}", model, problem.model.parameters[parameter].name).c_str());
                }
            }
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TypedModelsTest)
#include "typed_models_test.moc"
