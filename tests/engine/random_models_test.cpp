// Random models on odd graphs, with random switches: the check must pass each, and fail each once a fault is planted.
// GNNSCOPE_RANDOM_CASES=1000 runs that many, and GNNSCOPE_RANDOM_CASES=17..17 one.
#include "engine/kernels/cpu/instruction_set.h"
#include "support/text.h"
#include "tests/support/random_models.h"
#include "tests/support/streams.h"
#include "tests/support/timed_pass.h"

#include <QLoggingCategory>

#include <ranges>

namespace gnnscope {
namespace {

EdgeList oddEdges(Random& random)
{
    const int shape = random.below(10);
    EdgeList edges{.nodes = 4 + random.below(shape < 2 ? 1500 : 60)};
    for (NodeId node = 0; shape < 6 && node < edges.nodes; ++node) {
        if (shape == 0) { // a star
            edges.add(node, 0);
            edges.add(0, node);
        } else if (shape == 1 && node > 0) { // a path
            edges.add(node - 1, node);
        } else if (shape == 2) { // loops alone
            edges.add(node, node);
        } else if (shape == 3) { // one edge, many times
            edges.add(1, 2);
        }
        for (NodeId other = 0; shape == 4 && other < edges.nodes; ++other) { // complete
            edges.add(node, other);
        }
    }
    return shape < 6 ? edges : awkwardEdges(random, edges.nodes);
}

/// Plain, unscaled, tiny, mostly zero, or with only a few distinct rows as molecules have.
FloatTable oddFeatures(Random& random, NodeId nodes)
{
    const int kind = random.below(8);
    FloatTable features{1 + random.below(40)};
    features.values = randomNumbers(random, std::int64_t{nodes} * features.width);
    for (std::size_t place = 0; place < features.values.size(); ++place) {
        float& value = features.values[place];
        if (kind == 0) {
            value = 1000 + (30 * value);
        } else if (kind == 1) {
            value /= 1000;
        } else if (kind == 2) {
            value = value > 0.9F ? 1 : 0;
        } else if (kind == 3) {
            value = std::round(4 * features.values[place % (3 * static_cast<std::size_t>(features.width))]) / 4;
        }
    }
    return features;
}

Problem randomStreamProblem(Random& random, Workload workload)
{
    const NodeId nodes = 3 + random.below(20);
    const int events = 20 + random.below(150);
    Dataset dataset = streamOf(nodes, awkwardEvents(random, nodes, events));
    dataset.features = oddFeatures(random, nodes);
    dataset.edgeFeatures = {3, randomNumbers(random, 3L * events)};
    workload.batchSize = 3 + random.below(15);
    for (;;) {
        // One without a block would be a static model.
        if (const ModelFile file = RandomModel(random, RandomModel::Kind::Temporal).file(); looksTemporal(file)) {
            qDebug("%s", file.text.c_str());
            return problemOf(dataset, file, workload);
        }
    }
}

Problem randomCase(Random& random, int seed)
{
    Workload workload{.task = random.below(4) == 0 ? "infer" : "train", .seed = static_cast<std::uint64_t>(seed)};
    const int kind = random.below(10);
    if (kind == 0) {
        return randomStreamProblem(random, workload);
    }
    EdgeList edges = oddEdges(random);
    edges.numberRows();
    Dataset dataset{.graph = buildGraph(edges)};
    dataset.features = oddFeatures(random, edges.nodes);
    dataset.edgeFeatures = {2, randomNumbers(random, 2 * edges.count())};
    const bool ofGraphs = kind <= 2;
    if (ofGraphs) {
        dataset.graphs = 6;
        std::generate_n(std::back_inserter(dataset.graphOf), edges.nodes, [&] { return random.below(dataset.graphs); });
        dataset.graphLabels.targets = {2, randomNumbers(random, 12)};
        for (float& target : dataset.graphLabels.targets.values) {
            target = kind == 1 ? std::round(std::abs(target)) : target;
        }
    } else if (kind <= 4) {
        workload.task = "minibatch";
        workload.batchSize = 2 + random.below(40);
        workload.fanouts = {1 + random.below(5), -1, 2};
    } else if (kind == 5 && edges.count() > 40) {
        workload.predict = "links";
    }
    const ModelFile file =
        RandomModel(random, ofGraphs ? RandomModel::Kind::OfGraphs : RandomModel::Kind::OfNodes).file();
    qDebug("%s", file.text.c_str());
    Problem problem = problemOf(std::move(dataset), file, workload, {.classes = 2 + random.below(6)});
    // With more threads, the gradients of sources take a walk of their own.
    problem.threads = seed % 4 == 1 ? 3 : problem.threads;
    return problem;
}

Variant randomVariant(Random& random, const char* backend, const Problem& problem)
{
    const std::string kind = workKind(problem.batching ? "minibatch" : "train", problem.stream != nullptr);
    Variant variant(backend);
    for (const Optimization& each : allOptimizations()) {
        if (random.below(5) > 0 || each.name == "gpu" || !each.whyNot(variant.backend()).empty() ||
            !each.whyNotFor(kind).empty()) {
            continue;
        }
        const auto choice = static_cast<std::size_t>(random.below(static_cast<int>(each.choices.size()) + 1));
        const std::string_view value = choice < each.choices.size() ? each.choices[choice].value : switchedOff;
        if (each.name != "simd" || std::ranges::count(instructionSets(), value, &InstructionSet::name) > 0) {
            variant.set(each, value);
        }
    }
    // Privacy chooses the sampler itself, and refuses any other.
    if (variant.tuning().privacyEpsilon) {
        variant.set(findOptimization("sampler"), "sign");
    }
    return variant;
}

std::pair<int, int> wantedSeeds()
{
    const std::string wanted = qEnvironmentVariable("GNNSCOPE_RANDOM_CASES", QStringLiteral("100")).toStdString();
    const std::vector<std::string_view> ends = split(wanted, '.');
    const int first = parseNumber<int>(ends.front()).value_or(0);
    return ends.size() == 1 ? std::pair(1, first) : std::pair(first, parseNumber<int>(ends.back()).value_or(0));
}

/// Whether the check notices that the largest of all gradients is 1% too large.
bool noticesPlantedFault(Checker& checker, Evidence evidence)
{
    Weights& gradients = timedPassIn(evidence).gradients;
    float* largest = nullptr;
    for (float& number : gradients | std::views::join) {
        largest = largest == nullptr || std::abs(number) > std::abs(*largest) ? &number : largest;
    }
    *largest *= 1.01F;
    return !checker.check(evidence).passed;
}

} // namespace

class RandomModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void correctResultsPassAndWrongOnesDoNot()
    {
        const auto [first, last] = wantedSeeds();
        QLoggingCategory::setFilterRules(first == last ? QString() : QStringLiteral("default.debug=false"));
        std::vector<std::string> failures;
        int refused = 0;
        int planted = 0;
        int noticed = 0;
        for (int seed = first; seed <= last; ++seed) {
            Random random(seed, "random case");
            try {
                const Problem problem = randomCase(random, seed);
                // Every third case is checked as a large graph would be.
                Checker checker(problem, never, seed % 3 == 0 ? -1 : Checker::mostEdgesCheckedWhole);
                for (const char* backend : {"cpu", "cpu-plain", "torch-scatter", "torch-sparse"}) {
                    if (problem.stream && backend == std::string_view("torch-sparse")) {
                        continue;
                    }
                    const Variant variant = randomVariant(random, backend, problem);
                    const std::unique_ptr<Program> program = prepareProgram(problem, variant);
                    const Evidence evidence = program->gatherEvidence(never);
                    if (const Check check = checker.check(evidence); !check.passed) {
                        failures.push_back(std::format("case {}, {}: {:.1e} in {}", seed, variant.text(),
                                                       check.maxError.value_or(NAN), check.worst));
                    } else if (backend == std::string_view("cpu") && evidence.timed && problem.task == Task::Train &&
                               evidence.allowance == 0 && seed % 3 != 0 && !evidence.stepByStep) {
                        ++planted;
                        noticed += noticesPlantedFault(checker, evidence) ? 1 : 0;
                    }
                }
            } catch (const InputError& error) {
                // Such as a graph with too few links to split.
                qInfo("case %d is refused: %s", seed, error.what());
                ++refused;
            }
        }
        qInfo("%d cases, %d refused; %d of %d planted faults noticed", last - first + 1, refused, noticed, planted);
        std::ranges::for_each(failures, [](const std::string& failure) { qInfo("%s", failure.c_str()); });
        QCOMPARE(failures.size(), 0);
        QCOMPARE_LE(refused, (last - first) / 10);
        // In the others, float32 itself cannot tell that much, or every gradient is zero.
        QCOMPARE_GE(noticed, planted * 9 / 10);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::RandomModelsTest)
#include "random_models_test.moc"
