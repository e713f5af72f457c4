// The CUDA back end on the host shim, from single kernels to a whole comparison.
#include "app/compare/compare.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/views.h"
#include "engine/graph/generators.h"
#include "engine/kernels/cuda/cuda_gpu.h"
#include "profiling/search_metrics.h"
#include "support/text.h"
#include "tests/gpu/kernel_checks.h"
#include "tests/gpu/races.h"
#include "tests/gpu/shim/planted_faults.h"
#include "tests/support/searches.h"
#include "tests/support/streams.h"
#include "tests/support/typed_problems.h"

namespace gnnscope {
namespace {

constexpr std::size_t plentyOfBytes = std::size_t{1} << 32;
constexpr int usualSwitching = 40;

/// Gives each operator one kernel of a microsecond, and each range 6400 bytes.
class MadeUpProfiler final : public GpuProfiler {
public:
    GpuTrace trace(const Pass& pass) override
    {
        GpuTrace made{.endNs = 1000};
        pass([&](int index) {
            const auto number = static_cast<std::uint32_t>(made.marks.size());
            made.marks.emplace_back(made.endNs, index);
            made.records.push_back({GpuRecord::Kind::Call, made.endNs, made.endNs + 100, number});
            made.records.push_back({GpuRecord::Kind::Kernel, made.endNs + 500, made.endNs + 1500, number});
            made.endNs += 2000;
        });
        return made;
    }

    /// As CUPTI, it replays the pass, and fails if that opens more ranges than it was told of.
    std::map<int, GpuCounters> count(const Pass& pass, int mostMarks) override
    {
        if (!refusal.empty()) {
            throw std::logic_error(refusal);
        }
        std::map<int, GpuCounters> counters;
        for (int replay = 0; replay < 2; ++replay) {
            int ranges = 0;
            pass([&](int index) {
                ++ranges;
                counters[index] = {.memoryBytes = 6400};
            });
            if (ranges > mostMarks) {
                throw std::runtime_error("Ranges were dropped.");
            }
        }
        return counters;
    }

    static inline std::string refusal;
};

/// Seeds that are multiples of seven give large graphs, which take long on the shim.
int smallSeed(int index)
{
    return 1 + index + (index / 6);
}

/// Of one more pass, after two that have done what is needed only once.
shim::Counts countsOfPass(const Problem& problem, const std::string& variant)
{
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    program->runPass({});
    program->runPass({});
    shim::counts = {};
    program->runPass({});
    return shim::counts;
}

/// The losses and outputs of a training that is disturbed in every way, and then its weights.
Weights courseOfTraining(const Problem& problem, const std::string& variant)
{
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    Weights course(1);
    const auto steps = [&](int count) {
        std::generate_n(std::back_inserter(course.front()), count,
                        [&] { return static_cast<float>(program->runPass({}).loss); });
    };
    steps(3);
    course.push_back(program->predict(never));
    steps(1);
    program->runPass({.onOperator = [](int) {}});
    program->trimMemory();
    steps(2);
    program->rewind();
    steps(2);
    std::ranges::copy(program->weights(), std::back_inserter(course));
    return course;
}

Weights afterTwoPasses(const Problem& problem, const std::string& variant)
{
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    program->runPass({});
    program->runPass({});
    return program->weights();
}

Request requestFor(const std::vector<std::string>& variants)
{
    Request request{.workload = {.graph = {.name = "karate"}, .settings = {{"hidden", 8}}, .task = "train"},
                    .rounds = 1};
    for (const std::string& text : variants) {
        request.variants.push_back({text, static_cast<int>(request.variants.size())});
    }
    return request;
}

std::string faultOfKernel(void (*kernel)())
{
    const cudaLaunchConfig_t configuration{.blockDim = 64};
    cudaLaunchKernelEx(&configuration, kernel);
    const cudaError_t status = cudaDeviceSynchronize();
    return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

} // namespace

class CudaTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { standInForGpu({std::make_unique<cuda::CudaGpu>(), std::make_unique<MadeUpProfiler>()}); }
    void init()
    {
        shim::setMemoryBytes(plentyOfBytes);
        MadeUpProfiler::refusal = "Run as root.";
        shim::setSwitching(0);
        gpuModule().gpu->tuning = {};
    }

    void theShimNoticesABarrierOrALaneThatIsMissed()
    {
        QCOMPARE(faultOfKernel([] { __syncthreads(); }), "");
        VERIFY_CONTAINS(faultOfKernel([] { threadIdx.x == 5 ? void() : __syncthreads(); }), "never reached");
        VERIFY_CONTAINS(faultOfKernel([] { __shfl_sync(1U << (threadIdx.x % 32), 0, 3, 32); }), "outside its mask");
    }

    void theShimShowsARaceAndACopyThatIsReadTooSoon()
    {
        QCOMPARE(shim::unarrivedCopies(true), 0);
        QCOMPARE(shim::unarrivedCopies(false), 64);
#ifdef GNNSCOPE_SHIM_SWITCHES
        QCOMPARE(shim::lostUpdates(false), 0);
        shim::setSwitching(usualSwitching);
        QCOMPARE(shim::lostUpdates(true), 0);
        int lost = 0;
        for (int trial = 0; trial < 10; ++trial) {
            lost += shim::lostUpdates(false);
        }
        QCOMPARE_GT(lost, 0);
#endif
    }

    void theShimRefusesWhatCudaWould()
    {
        Gpu& gpu = *gpuModule().gpu;
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, gpu.record([&] { gpu.wait(); }));
        DeviceData data(gpu);
        const Matrix output = data.matrix(2, 1);
        const ConstMatrix input{data.put<float>({1, 2}), 2, 1};
        const auto repeated = [&](int entries) {
            return gpu.prepareLibrarySum({data.put<std::int32_t>({0, entries, entries}),
                                          data.put(std::vector<NodeId>(entries)), data.put(std::vector<float>(entries)),
                                          entries});
        };
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, repeated(5)->run(input, output));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, repeated(2)->run(input, output));
    }

    void everyKernelMatchesFloat64InAnyOrderOfLanesAndBlocks()
    {
        shim::setSwitching(usualSwitching);
        for (int seed = 0; seed < 21; ++seed) {
            shim::setSeed(seed);
            QCOMPARE(joined(checkEveryKernel(*gpuModule().gpu, seed, seed % 5 == 1 ? 200 : 30), "; "), "");
        }
    }

    void everyModelMatchesFloat64()
    {
        const std::vector<ModelFile> files = everyModel();
        const std::array others{"cuda,fuse=off,fuse-attention=off,reuse-buffers=off", "cuda,tiles,reorder",
                                "cuda,cusparse,sparse-features=always", "cuda,tiles=auto,balance=off"};
        for (int index = 0; index < 2 * std::ssize(files); ++index) {
            const Problem problem = randomProblem(smallSeed(index), files[index % files.size()],
                                                  index % 11 < 2 ? Task::Infer : Task::Train);
            Checker checker(problem, never);
            shim::setSwitching(index % 2 == 0 ? usualSwitching : 0);
            // Chunks so short that they cut through the edges of most nodes.
            gpuModule().gpu->tuning.rowsInChunk = index % 3 == 0 ? 11 + (26 * (index % 2)) : 1 << 17;
            QCOMPARE(faultOf(checker, problem, "cuda"), "");
            QCOMPARE(faultOf(checker, problem, others.at(index % others.size())), "");
        }
    }

    void typedModelsMatchFloat64()
    {
        for (int seed = 0; seed < 7; ++seed) {
            Workload workload = typedWorkload(seed, seed == 5 ? "minibatch" : "train");
            workload.batchSize = seed == 5 ? std::optional(16) : std::nullopt;
            const Problem problem = typedProblem(awkwardTypedGraph(seed), typedModelNames.at(seed), workload);
            Checker checker(problem, never);
            QCOMPARE(faultOf(checker, problem, "cuda"), "");
            QCOMPARE(faultOf(checker, problem, "cuda,group-relations=off,compact-pairs=off"), "");
            QCOMPARE(seed == 5 ? "" : faultOf(checker, problem, "cuda,cusparse"), "");
        }
    }

    void trainingFollowsTheCpu()
    {
        const Problem problem = randomProblem(
            2, {.text = "model m():\n return gat_conv(dropout(relu(batch_norm(x)), 0.5), classes)"}, Task::Train);
        const Weights ours = afterTwoPasses(problem, "cuda");
        const Weights expected = afterTwoPasses(problem, "cpu");
        QCOMPARE_NE(ours, problem.weights);
        // The gain, and the running mean and variance.
        for (std::size_t parameter = 0; parameter < 3; ++parameter) {
            QVERIFY(std::ranges::equal(ours[parameter], expected[parameter],
                                       [](float one, float other) { return std::abs(one - other) < 1e-4; }));
        }
    }

    void aCudaGraphChangesNoBit()
    {
        const auto small = [](const char* model, const Workload& workload) {
            return problemOf(generate("uniform:nodes=12,degree=2", 0).value_or(Dataset()), openModel(model), workload,
                             workload.graph);
        };
        const Workload dropping{
            .graph = {.features = 4, .classes = 3}, .settings = {{"hidden", 4}, {"dropout", 0.3}}, .task = "train"};
        Workload links = dropping;
        links.predict = "links";
        const ModelFile normed{
            .text =
                "model m():\n return gat_conv(dropout(relu(batch_norm(x)), 0.5), classes, heads = 1, dropout = 0.2)"};
        for (const Problem& problem :
             {small("gcn", dropping), small("sage", links), randomProblem(2, normed, Task::Train),
              typedProblem(awkwardTypedGraph(0), "rgcn", typedWorkload(0, "train"))}) {
            const Weights expected = courseOfTraining(problem, "cuda");
            shim::counts = {};
            QVERIFY2(courseOfTraining(problem, "cuda,cuda-graphs") == expected, problem.model.name.c_str());
            // All but the first step, the watched one, and the first after the memory was trimmed.
            QCOMPARE(shim::counts.replays, 6);
        }
    }

    void aStepWaitsOnceAndARecordedOneLaunchesNothing()
    {
        const Problem problem = randomProblem(2, openModel("gcn"), Task::Train);
        QCOMPARE(countsOfPass(problem, "cuda").waits, 1);
        const shim::Counts recorded = countsOfPass(problem, "cuda,cuda-graphs,cusparse");
        QCOMPARE(recorded.launches, 0);
        QCOMPARE(recorded.replays, 1);
        QCOMPARE(recorded.waits, 1);
    }

    void aBatchGoesUpInOneCopyAndWaitsOnlyForItsLoss()
    {
        const Problem problem = problemOf(generate("grid:rows=4,columns=5", 0).value_or(Dataset()), openModel("sage"),
                                          {.graph = {.features = 4},
                                           .settings = {{"hidden", 4}},
                                           .task = "minibatch",
                                           .batchSize = 4,
                                           .fanouts = {2, 2}});
        const shim::Counts counts = countsOfPass(problem, "cuda");
        QCOMPARE(counts.uploads, 3);
        QCOMPARE(counts.waits, 3);
    }

    void anEdgeProgramWithoutProductsIsOneKernel()
    {
        const auto launchesOf = [](const std::string& message) {
            const ModelFile file{.text = "model m():\n return sum(" + message + ")"};
            return countsOfPass(randomProblem(2, file, Task::Infer), "cuda,hoist=off").launches;
        };
        // The second merges the nodes whose edges several blocks share.
        QCOMPARE(launchesOf("sigmoid(source(x) + target(x)) * tanh(source(x) * target(x))"), 2);
    }

    void peakMemoryHasTheScratchAndCusparsesBuffers()
    {
        const Problem problem = randomProblem(2, openModel("gat"), Task::Train);
        const Problem summing = randomProblem(2, openModel("gcn"), Task::Train);
        for (const auto& [each, variant] : {std::pair(&problem, "cuda"), {&summing, "cuda,cusparse"}}) {
            // The first frees the scratch that earlier kernels had outside any variant.
            prepareProgram(*each, Variant(variant));
            const std::size_t before = shim::allocatedBytes();
            const std::unique_ptr<Program> program = prepareProgram(*each, Variant(variant));
            program->runPass({});
            QCOMPARE(program->peakBytes(), shim::allocatedBytes() - before);
        }
    }

    void batchesMatchFloat64AndNoCacheChangesABit()
    {
        for (const char* model : {"sage", "gat"}) {
            Problem problem = randomProblem(2, openModel(model), Task::Train);
            problem.batching = {.size = 6, .fanouts = {3, 2}};
            Checker checker(problem, never);
            for (const std::string_view sampler : samplerNames) {
                QCOMPARE(faultOf(checker, problem, std::format("cuda,sampler={}", sampler)), "");
            }
            QVERIFY(afterTwoPasses(problem, "cuda,feature-cache=lru,cache-percent=50") ==
                    afterTwoPasses(problem, "cuda"));
        }
    }

    void temporalModelsMatchFloat64()
    {
        int seed = 0;
        for (const ModelFile& file : temporalModels()) {
            for (const char* variant : {"cuda", "cuda,fold-projections=off,preload=off"}) {
                const Problem problem = streamProblem(seed, file, seed % 3 == 1 ? Task::Infer : Task::Train, 20);
                Checker checker(problem, never);
                QCOMPARE(faultOf(checker, problem, variant), "");
                ++seed;
            }
        }
    }

    void searchesSurviveEverySwitchOfProcessor()
    {
        constexpr std::array<std::string_view, 6> kernels{"push",     "bucket",     "pull",
                                                          "gpu-push", "gpu-bucket", "gpu-pull"};
        for (int seed = 0; seed < 16; ++seed) {
            shim::setSeed(seed);
            const Problem problem = searchProblem(seed, seed % 4 == 0 ? 20 : 300);
            Checker checker(problem, never);
            for (const std::string& variant :
                 {std::format("cuda,bfs={}", std::array{"push", "bucket", "pull", "heuristic", "learned"}.at(seed % 5)),
                  std::string("hybrid"), "hybrid,force=" + forcedAtRandom(seed, kernels)}) {
                QCOMPARE(faultOf(checker, problem, variant), "");
            }
        }
    }

    void aSwitchMovesOnlyTheFrontierAndTheNews()
    {
        Workbench workbench(never);
        Request request = requestFor({"cpu", "hybrid,bfs=push,force=2:gpu-push"});
        request.workload = {.graph = {.name = "grid:rows=1,columns=400"}, .task = "bfs", .source = "0"};
        const Run run = compare(workbench, request).runs[1];
        QCOMPARE(run.metrics.value(metric::switches), 2);
        const std::vector<LevelRecord> levels = run.search.value_or(SearchFigures()).levels;
        QCOMPARE(levels.at(2).movedBytes, (1 + 3) * 4);
        QCOMPARE(levels.at(3).movedBytes, (1 + 1) * 4);
    }

    void aWarpSharesItsAtomicAndOnlyWhatWasVisitedComesBack()
    {
        // A star of 640 leaves, among many nodes that cannot be reached.
        EdgeList star{.nodes = 5000};
        for (NodeId leaf = 1; leaf <= 640; ++leaf) {
            star.add(0, leaf);
        }
        const Problem problem =
            problemOf({.graph = buildGraph(star)}, openModel("gcn"), {.task = "bfs", .source = "0"});
        const shim::Counts counts = countsOfPass(problem, "cuda,bfs=push");
        QCOMPARE(counts.atomicAdds, 1 + (640 / 32));
        // Each of the two levels has two counters.
        QCOMPARE(counts.downloadedBytes, (640 * sizeof(Arrival)) + (sizeof(std::int64_t) * 2 * 2));
    }

    void aPassEndsOnlyWhenTheDeviceHasFinished()
    {
        for (const Task task : {Task::Infer, Task::Train}) {
            const Problem problem = randomProblem(2, openModel("gcn"), task);
            const std::unique_ptr<Program> program = prepareProgram(problem, Variant("cuda"));
            program->runPass({});
            std::size_t mostQueued = 0;
            program->runPass({.onOperator = [&](int) { mostQueued = std::max(mostQueued, shim::queuedLaunches()); }});
            QCOMPARE_GT(mostQueued, 0);
            QCOMPARE(shim::queuedLaunches(), 0);
        }
    }

    void aComparisonShowsTheGpuAndSaysWhatItLacks()
    {
        Workbench workbench(never);
        const Comparison comparison = compare(workbench, requestFor({"cpu", "cuda,tiles"}));
        const Run& run = comparison.runs[1];
        QVERIFY(run.succeeded());
        VERIFY_CONTAINS(machineText(comparison), "host shim");
        QCOMPARE_GT(run.metrics.value(metric::uploadedBytes).value_or(0), 34 * 34);
        QCOMPARE_GT(run.metrics.value(metric::resultError).value_or(0), 1e-6);
        QCOMPARE(findOperator(run, "loss")->metrics.value(metric::kernelTime), 0.001);
        QCOMPARE(metricCell(run.metrics, metric::gpuOccupancy).tip, "Run as root.");
        VERIFY_CONTAINS(metricCell(run.metrics, metric::l2HitRate).tip, "not simulated");
        const auto tracks = std::get<Timeline>(view::timeline(comparison, {}).drawing).tracks;
        QCOMPARE(std::ranges::find(tracks, "GPU kernels", &Timeline::Track::label)->blocks.size(),
                 run.metrics.value(metric::kernelCount));
        for (const Placement& placement : allPlacements()) {
            const Table table = placement.describe(comparison, {.run = 1}).table;
            QVERIFY(std::ranges::all_of(
                table.rows, [&](const Table::Row& row) { return row.cells.size() == table.columns.size(); }));
        }
    }

    void aPassThatComesBackToItsOperatorsKeepsItsOwnCounters()
    {
        MadeUpProfiler::refusal.clear();
        const auto runOf = [](const Workload& workload) {
            Workbench workbench(never);
            Request request = requestFor({"cuda"});
            request.workload = workload;
            return compare(workbench, request).runs.at(0);
        };
        const Run once = runOf(requestFor({}).workload);
        QCOMPARE(findOperator(once, "loss")->metrics.value(metric::gpuMemoryTraffic), 6400);
        for (const Workload& workload :
             {Workload{.graph = {.name = "grid:rows=1,columns=100"}, .task = "bfs", .source = "0"},
              Workload{.graph = {.name = "stream:nodes=8,events=12"},
                       .model = "jodie",
                       .settings = {{"hidden", 4}},
                       .batchSize = 4}}) {
            const Run run = runOf(workload);
            QCOMPARE(run.metrics.value(metric::gpuMemoryTraffic), 6400);
            VERIFY_CONTAINS(metricCell(run.operators.at(0).metrics, metric::gpuMemoryTraffic).tip, "comes back");
        }
        // The time is that of one search, from one of four sources.
        QCOMPARE(
            runOf({.graph = {.name = "grid:rows=2,columns=2"}, .task = "bfs"}).metrics.value(metric::gpuMemoryTraffic),
            6400 / 4);
    }

    void theRaceAndTheSweepsReportEachKernel()
    {
        std::ostringstream printed;
        Races races(*gpuModule().gpu, printed, {.widths = {8}, .rounds = 1, .calls = 1});
        std::istringstream list("# a comment\n10 20\n20 30\n10\t20\n");
        const Graph graph = graphOfEdgeList(list);
        QCOMPARE(graph.nodeCount(), 3);
        races.againstCusparse("tiny", graph);
        races.sweep("tiny", graph);
        races.summarise();
        for (const char* line : {"| tiny | 8 |", "CUDA cores, float32", "Tiles, TF32", "widestTeam = 8",
                                 "mostEdges = 64", "blocksAtOnce = 3"}) {
            VERIFY_CONTAINS(printed.str(), line);
        }
    }

    void runningOutOfMemoryFailsThatRunAlone()
    {
        const std::size_t before = shim::allocatedBytes();
        shim::setMemoryBytes(before + 4000);
        Workbench workbench(never);
        const Comparison comparison = compare(workbench, requestFor({"cuda", "cpu"}));
        VERIFY_CONTAINS(comparison.runs[0].failure, "B more were needed, and ");
        QVERIFY(comparison.runs[1].succeeded());
        QCOMPARE(shim::allocatedBytes(), before);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CudaTest)
#include "cuda_test.moc"
