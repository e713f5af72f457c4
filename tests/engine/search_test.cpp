#include "engine/traversal/calibration.h"
#include "engine/traversal/chooser.h"
#include "profiling/search_metrics.h"
#include "tests/support/searches.h"

namespace gnnscope {
namespace {

Run describedRun(const Problem& problem, const std::string& variant)
{
    Run run;
    const std::unique_ptr<Program> program = prepareProgram(problem, Variant(variant));
    program->describe(run, never);
    program->describeLastPass(run, never);
    return run;
}

constexpr int serial = candidateFor(SearchMethod::Serial, false);
constexpr int pushing = candidateFor(SearchMethod::Push, false);
constexpr int pulling = candidateFor(SearchMethod::Pull, false);

} // namespace

class SearchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyStrategyGivesTheSerialDepthsAndValidParents()
    {
        constexpr std::array<std::string_view, 4> kernels{"serial", "push", "bucket", "pull"};
        for (int seed = 0; seed < 48; ++seed) {
            // The large ones have levels that the threads share.
            const Problem problem = searchProblem(seed, seed % 3 == 0 && seed % 4 != 0 ? 40'000 : 300);
            Checker checker(problem, never);
            for (const char* strategy : {"push", "bucket", "pull", "heuristic", "learned"}) {
                QCOMPARE(faultOf(checker, problem, std::format("cpu,bfs={}", strategy)), "");
            }
            QCOMPARE(faultOf(checker, problem, "cpu-plain,force=" + forcedAtRandom(seed, kernels)), "");
            QCOMPARE(faultOf(checker, problem, "cpu,reorder=rcm,force=" + forcedAtRandom(-seed, kernels)), "");
        }
    }

    void theCheckNoticesAWrongDepthAndAWrongParent()
    {
        const Problem problem = searchProblem(0, 50);
        const std::unique_ptr<Program> program = prepareProgram(problem, Variant("cpu"));
        for (const auto array : {&SearchEvidence::depths, &SearchEvidence::parents}) {
            const auto spoilt = [&](NodeId source) {
                SearchEvidence found = program->gatherEvidence(never).search(source);
                (found.*array).front() += 2;
                return found;
            };
            QVERIFY(!Checker(problem, never).check({.search = spoilt}).passed);
        }
    }

    void aSearchFollowsTheArrowsAndCountsWhatItReaches()
    {
        const Problem problem = problemOf({.graph = graphOf(6, {{0, 1}, {0, 2}, {2, 3}, {4, 0}})}, openModel("gcn"),
                                          {.task = "bfs", .source = "0"});
        QCOMPARE(prepareProgram(problem, Variant("cpu"))->predict(never), (std::vector<float>{0, 1, 1, 2, -1, -1}));
        const Run run = describedRun(problem, "cpu,force=1:pull");
        QCOMPARE(run.metrics.value(metric::reached), 4);
        QCOMPARE(run.metrics.value(metric::levels), 3);
        QCOMPARE(run.metrics.value(metric::traversedEdges), 3);
        const SearchFigures figures = run.search.value_or(SearchFigures());
        QCOMPARE(figures.levels.at(1).frontier, 2);
        QCOMPARE(figures.levels.at(1).chosen, pulling);
        QCOMPARE(figures.nodes.size(), 6);
    }

    void badSourcesAndKernelsAreNamed()
    {
        const auto from = [](const std::string& source) {
            return problemOf({.graph = graphOf(2, {{0, 1}})}, openModel("gcn"), {.task = "bfs", .source = source});
        };
        VERIFY_CONTAINS(inputErrorOf([&] { from("7"); }), "'7'");
        VERIFY_CONTAINS(inputErrorOf([] { Variant("cpu,force=pull").text(); }), "LEVEL:KERNEL");
        VERIFY_CONTAINS(inputErrorOf([&] { prepareProgram(from("0"), Variant("cpu,force=0:gpu-pull")); }), "gpu-pull");
    }

    void theHeuristicPullsOnlyALargeFrontier()
    {
        const Chooser chooser({.strategy = SearchStrategy::Heuristic}, Processors::Cpu, {});
        SearchState state{
            .level = 2, .nodes = 1'000'000, .edges = 9'000'000, .frontier = 50'000, .unvisitedEdges = 7'000'000};
        state.frontierEdges = 499'000;
        QCOMPARE(chooser.choose(state), pushing);
        state.frontierEdges = 501'000;
        QCOMPARE(chooser.choose(state), pulling);
    }

    void theBestPathPaysForItsSwitches()
    {
        LevelTimes times{.levels = std::vector<LevelTimes::Level>(3)};
        for (LevelTimes::Level& level : times.levels) {
            level.kernelMs[pushing] = 2;
            level.kernelMs[pulling] = 9;
        }
        times.levels[1].kernelMs[pulling] = 1;
        QCOMPARE(times.bestPath(), (std::vector{pushing, pulling, pushing}));
        times.levels[2].switchMs[static_cast<int>(Whereabouts::Bitmap)][static_cast<int>(Whereabouts::List)] = 5;
        QCOMPARE(times.bestPath(), (std::vector{pushing, pushing, pushing}));
        QCOMPARE(times.millisecondsOf({pushing, pulling, pushing}), 10);
    }

    void theTreeWeighsTimeLostAndNotVotes()
    {
        std::vector<DecisionTree::Example> examples;
        for (int index = 0; index < 200; ++index) {
            DecisionTree::Example& example =
                examples.emplace_back(DecisionTree::Example{{.frontier = index < 100 ? 10 : 9000}});
            example.losses.fill(1);
            // Among the large frontiers, pushing is mostly a little faster, and now and then far slower.
            example.losses[index < 100 ? serial : pushing] = index < 100 || index % 10 != 0 ? 0 : 1;
            example.losses[pulling] = index < 100 ? 1 : 0.01;
        }
        const DecisionTree tree = DecisionTree::parse(DecisionTree::train(examples, Processors::Cpu).text(), "tree");
        QCOMPARE(tree.choose({.frontier = 10}), serial);
        QCOMPARE(tree.choose({.frontier = 9000}), pulling);
        VERIFY_CONTAINS(inputErrorOf([] { DecisionTree::parse("{}", "some.json"); }), "some.json");
    }

    void theTreeThatShipsSaysWhereItWasTrained()
    {
        const DecisionTree tree = treeFor(Processors::Cpu, 999);
        VERIFY_CONTAINS(tree.origin, "It was trained with");
        QCOMPARE_GT(tree.nodes.size(), 3);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::SearchTest)
#include "search_test.moc"
