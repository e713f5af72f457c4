// Ranks against one process and against the float64 reference. The ranks are this program too, started by mpiexec.
// GNNSCOPE_RANK_SEEDS=5 goes through the models that many times.
#include "engine/distributed/halo_rows.h"
#include "engine/distributed/launcher/ranks_program.h"
#include "engine/distributed/rank/rank_main.h"
#include "engine/graph/generators.h"
#include "tests/support/typed_problems.h"

namespace gnnscope {
namespace {

std::unique_ptr<Program> onRanks(const Problem& problem, const std::string& variant)
{
    return prepareOnRanks(problem, Variant(variant), {}, never).program;
}

/// Relative to the largest number.
double distanceBetween(const std::vector<float>& found, const std::vector<float>& expected)
{
    double apart = found.size() == expected.size() ? 0 : HUGE_VAL;
    double largest = 1e-30;
    for (std::size_t index = 0; index < std::min(found.size(), expected.size()); ++index) {
        apart = std::isnan(found[index]) ? HUGE_VAL : std::max<double>(apart, std::abs(found[index] - expected[index]));
        largest = std::max<double>(largest, std::abs(expected[index]));
    }
    return apart / largest;
}

std::vector<float> lossesOf(Program& program, int steps)
{
    std::vector<float> losses(steps);
    std::ranges::generate(losses, [&] { return static_cast<float>(program.runPass({}).loss); });
    return losses;
}

std::vector<float> allGradientsOf(Program& program)
{
    std::vector<float> all;
    const Evidence evidence = program.gatherEvidence(never);
    for (const std::vector<float>& gradient : evidence.timed ? evidence.timed->gradients : Weights()) {
        std::ranges::copy(gradient, std::back_inserter(all));
    }
    return all;
}

/// Empty if the variant passes its check, and agrees with the same switches in one process.
std::string faultOnRanks(const Problem& problem, const std::string& variant, int steps, double tolerance)
try {
    const std::unique_ptr<Program> ranks = onRanks(problem, variant);
    const std::unique_ptr<Program> alone = prepareProgram(problem, Variant(variant));
    std::string faults;
    const auto compare = [&](std::string_view what, const auto& of) {
        if (const double distance = distanceBetween(of(*ranks), of(*alone)); !(distance <= tolerance)) {
            faults += std::format(" {} off by {:.1e};", what, distance);
        }
    };
    compare("output", [](Program& program) { return program.predict(never); });
    if (problem.task == Task::Train) {
        compare("losses", [&](Program& program) { return lossesOf(program, steps); });
        compare("gradients", allGradientsOf);
    }
    if (const Check check = Checker(problem, never).check(ranks->gatherEvidence(never)); !check.passed) {
        faults += std::format(" {} in {};", check.maxError.value_or(NAN), check.worst);
    }
    return faults.empty() ? "" : std::format("seed {}, {}, {}:{}\n", problem.seed, problem.model.name, variant, faults);
} catch (const std::exception& error) {
    return std::format("seed {}, {}, {}: {}\n", problem.seed, problem.model.name, variant, error.what());
}

/// Each seed has another number of ranks, partition and choice of exact switches.
std::string variantOfSeed(int seed, bool inBatches = false)
{
    constexpr std::array onWholeGraph{"cpu,overlap",
                                      "cpu",
                                      "cpu-plain",
                                      "cpu,fuse-transform=always",
                                      "cpu,overlap,hoist=off,fuse-edges=off",
                                      "cpu,edge-tiling=16,index-width=16",
                                      "cpu,fuse-attention=off,compact-pairs=off,overlap"};
    constexpr std::array onBatches{"cpu", "cpu,remote-cache", "cpu-plain"};
    return std::format("{},ranks={},partition={}",
                       inBatches ? onBatches.at(seed / 2 % onBatches.size())
                                 : onWholeGraph.at(seed % onWholeGraph.size()),
                       2 + (seed % 3), partitionMethods.at(seed / 3 % partitionMethods.size()));
}

/// With `range`, the last of up to four parts has no edges.
Dataset graphWithIdleEnd()
{
    Dataset dataset = generate("uniform:nodes=90,degree=3", 1).value_or(Dataset());
    dataset.graph.offsets.resize(181, dataset.graph.edgeCount());
    return dataset;
}

ModelFile normedAttention()
{
    return {.name = "normed",
            .text = "model normed(dropout = 0):\n"
                    "    h = dropout(relu(batch_norm(gcn_conv(x, 12))), dropout)\n"
                    "    h = gat_conv(h, 4, heads = 2)\n"
                    "    return gcn_conv(dropout(h, dropout), classes)\n"};
}

Run describedPass(Program& program)
{
    Run run;
    program.describe(run, never);
    program.runPass({});
    program.describeLastPass(run, never);
    return run;
}

int passesOverModels()
{
    return std::max(1, qEnvironmentVariableIntValue("GNNSCOPE_RANK_SEEDS"));
}

} // namespace

class RanksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void tenStepsEqualOneProcessWithBatchNormAttentionAndAnIdlePart()
    {
        const Problem problem =
            problemOf(graphWithIdleEnd(), normedAttention(), {.settings = {{"dropout", 0.3}}, .task = "train"});
        for (const char* variant :
             {"cpu,ranks=2,partition=range", "cpu,ranks=3,overlap", "cpu,ranks=4,partition=range,overlap"}) {
            QCOMPARE(faultOnRanks(problem, variant, 10, 1e-4), "");
        }
    }

    void everyModelAgrees()
    {
        std::string faults;
        int seed = 0;
        for (int pass = 0; pass < passesOverModels(); ++pass, ++seed) {
            for (const ModelFile& file : everyModel()) {
                faults += faultOnRanks(randomProblem(seed, file, seed % 9 == 8 ? Task::Infer : Task::Train),
                                       variantOfSeed(seed), 1, 1e-3);
                ++seed;
            }
        }
        QVERIFY2(faults.empty(), faults.c_str());
    }

    void typedModelsAgree()
    {
        std::string faults;
        for (int seed = 0; seed < passesOverModels() * std::ssize(typedModelNames); ++seed) {
            const Problem problem =
                typedProblem(awkwardTypedGraph(seed), typedModelNames.at(seed % typedModelNames.size()),
                             typedWorkload(seed, "train"));
            faults += faultOnRanks(problem, variantOfSeed(seed), 1, 1e-3);
        }
        QVERIFY2(faults.empty(), faults.c_str());
    }

    void aTypedModelsDropoutDoesNotDependOnTheCut()
    {
        const Problem problem =
            typedProblem(awkwardTypedGraph(2), "rgat", {.settings = {{"dropout", 0.4}}, .task = "train"});
        QCOMPARE_LT(distanceBetween(lossesOf(*onRanks(problem, "cpu,ranks=2"), 3),
                                    lossesOf(*onRanks(problem, "cpu,ranks=3,partition=hash"), 3)),
                    1e-4);
    }

    void aDataParallelEpochEqualsOneProcess()
    {
        std::string faults;
        // The last batch has fewer seeds than there are ranks, and the third model looks further than the fan-outs
        // reach.
        const Workload workload{.task = "minibatch", .batchSize = 53, .fanouts = {3, 2}};
        int seed = 0;
        for (const ModelFile& file :
             {openModel("sage"), openModel("gcn"), normedAttention(), openModel("appnp"), openModel("gine")}) {
            faults += faultOnRanks(problemOf(graphWithIdleEnd(), file, workload), variantOfSeed(++seed, true), 1, 1e-4);
        }
        for (seed = 0; seed < 6 * passesOverModels(); ++seed) {
            Workload typed = typedWorkload(seed, "minibatch");
            typed.batchSize = 9;
            typed.fanouts = {2, 2};
            faults += faultOnRanks(
                typedProblem(awkwardTypedGraph(seed), typedModelNames.at(seed % typedModelNames.size()), typed),
                variantOfSeed(seed, true), 1, 1e-3);
        }
        QVERIFY2(faults.empty(), faults.c_str());
    }

    void aRankMayOwnNothing()
    {
        EdgeList path{.nodes = 4};
        path.add(0, 1);
        path.add(1, 2);
        const Problem problem = problemOf({.graph = buildGraph(path)}, normedAttention(), {.task = "train"});
        const std::unique_ptr<Program> program = onRanks(problem, "cpu,ranks=4,partition=hash");
        QCOMPARE_GT(std::ranges::count(describedPass(*program).ranks, 0, &RankFigures::nodes), 0);
        program->rewind();
        QCOMPARE_LT(distanceBetween(lossesOf(*program, 1), lossesOf(*prepareProgram(problem, Variant("cpu")), 1)),
                    1e-4);
    }

    void halosHaveTheBytesOfTheirFormat()
    {
        // Two rows of the grid of ten columns lie at the cut, and the second layer sums 16 classes. Its gradient
        // returns.
        const Problem problem =
            problemOf(generate("grid:rows=4,columns=10", 0).value_or(Dataset()), openModel("gcn"), {.task = "train"});
        for (const auto& [format, rowBytes] : {std::pair("fp32", 64), {"bf16", 32}, {"int8", 20}}) {
            const std::unique_ptr<Program> program =
                onRanks(problem, std::format("cpu,ranks=2,partition=range,halo-precision={}", format));
            const Run run = describedPass(*program);
            QCOMPARE(run.metrics.value(metric::haloBytes), 2 * 20 * rowBytes);
            QCOMPARE(run.ranks.front().bytesTo, (std::vector<std::int64_t>{0, 2L * 10 * rowBytes}));
            QVERIFY(Checker(problem, never).check(program->gatherEvidence(never)).passed);
        }
    }

    void packedRowsRoundToTheNearest()
    {
        const auto afterTravel = [](HaloFormat format, const std::vector<float>& row) {
            std::vector<std::byte> packed(bytesOfHaloRow(format, std::ssize(row)));
            packHaloRow(format, row, packed.data());
            std::vector<float> sum(row.size(), 1);
            addHaloRow(format, packed.data(), 2, sum);
            return sum;
        };
        QCOMPARE(afterTravel(HaloFormat::Bfloat16, {257, 259, -0.5}), (std::vector<float>{513, 521, 0}));
        QCOMPARE(afterTravel(HaloFormat::Int8, {-254, 2.9F, 3.1F, 0}), (std::vector<float>{-507, 5, 9, 1}));
        QCOMPARE(afterTravel(HaloFormat::Int8, {0, 0}), (std::vector<float>{1, 1}));
        QVERIFY(std::isnan(afterTravel(HaloFormat::Int8, {NAN, 1}).front()));
    }

    void staleHalosAreThoseOfTheStepBefore()
    {
        const Problem problem = problemOf(graphWithIdleEnd(), openModel("gcn"), {.task = "train"});
        const std::vector<float> exact = lossesOf(*prepareProgram(problem, Variant("cpu")), 2);
        const std::unique_ptr<Program> stale = onRanks(problem, "cpu,ranks=2,partition=hash,stale-halos,overlap");
        QCOMPARE_LT(distanceBetween(lossesOf(*stale, 1), {exact[0]}), 1e-5);
        // At the same weights again, the step before sent just what this one would.
        stale->rewind();
        QCOMPARE_LT(distanceBetween(lossesOf(*stale, 1), {exact[0]}), 1e-5);
        QCOMPARE_GT(distanceBetween(lossesOf(*stale, 1), {exact[1]}), 1e-4);
    }

    void boundarySamplingSendsItsShareAndStillLearns()
    {
        const Problem problem = problemOf(generate("uniform:nodes=2000,degree=4", 0).value_or(Dataset()),
                                          openModel("gcn"), {.task = "train"});
        const std::unique_ptr<Program> program = onRanks(problem, "cpu,ranks=2,boundary-sampling=25");
        const Run run = describedPass(*program);
        const double whole = 2.0 * 64 * static_cast<double>(run.partitioning.value_or(Partitioning()).haloNodes);
        QCOMPARE_LT(std::abs((run.metrics.value(metric::haloBytes).value_or(0) / whole) - 0.25), 0.04);
        const std::vector<float> losses = lossesOf(*program, 40);
        QCOMPARE_LT(losses.back(), 0.98F * losses.front());
    }

    void theRemoteCacheSavesWhatItHolds()
    {
        const Problem problem = problemOf(generate("rmat:scale=10", 0).value_or(Dataset()), openModel("sage"),
                                          {.task = "minibatch", .batchSize = 16, .fanouts = {3, 3}});
        const Run plain = describedPass(*onRanks(problem, "cpu,ranks=2,partition=hash"));
        const Run cached = describedPass(*onRanks(problem, "cpu,ranks=2,partition=hash,remote-cache=10"));
        // The hubs are read far more often than their tenth.
        QCOMPARE_GT(cached.metrics.value(metric::remoteHitRate).value_or(0), 0.25);
        QCOMPARE_LT(cached.metrics.value(metric::networkBytes).value_or(0),
                    plain.metrics.value(metric::networkBytes).value_or(0));
    }
};

} // namespace gnnscope

int main(int argc, char** argv)
{
    if (argc == 3 && std::string_view(argv[1]) == "rank") {
        return gnnscope::serveAsRank(argv[2]);
    }
    const QCoreApplication application(argc, argv);
    gnnscope::RanksTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "ranks_test.moc"
