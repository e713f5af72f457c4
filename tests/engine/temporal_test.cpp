#include "engine/plan/scores.h"
#include "engine/temporal/block_chain.h"
#include "profiling/stream_metrics.h"
#include "tests/support/streams.h"

namespace gnnscope {
namespace {

std::vector<float> scoresOf(const Problem& problem, const std::string& variant)
{
    return prepareProgram(problem, Variant(variant))->predict(never);
}

double largestGap(std::span<const float> one, std::span<const float> other)
{
    double gap = 0;
    for (std::size_t place = 0; place < std::min(one.size(), other.size()); ++place) {
        gap = std::max<double>(gap, std::isnan(one[place] - other[place]) ? 1 : std::abs(one[place] - other[place]));
    }
    return gap;
}

Run describedRun(const Problem& problem, const std::string& variant)
{
    Run run;
    prepareProgram(problem, Variant(variant))->describe(run, never);
    return run;
}

std::string faultIn(const std::string& body)
{
    return inputErrorOf([&] { streamProblem(0, {.name = "m", .text = "model m():\n" + body}, Task::Infer); });
}

} // namespace

class TemporalTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void case14NeighboursAreStrictlyEarlier()
    {
        const Stream stream(streamOf(4, {{0, 1, 1}, {0, 2, 5}, {0, 3, 9}}), 0);
        QCOMPARE(stream.before(0, stream.timeOf(1)).size(), 1);
        QCOMPARE(stream.before(0, stream.timeOf(1)).front().neighbour, 1);
        QVERIFY(stream.before(3, stream.timeOf(2)).empty());
    }

    void case15TheSeedReceivesItsNeighboursRows()
    {
        Dataset dataset = streamOf(4, {{0, 1, 1}, {2, 0, 2}, {0, 3, 3}});
        dataset.features = {1, {1, 10, 100, 0}};
        Problem problem = problemOf(dataset, {.text = "model m():\n with recent(5):\n  return sum(source(x))"});
        // The link's score is then the sum of its two ends' rows, and node 3 has no earlier event.
        for (std::size_t index = 0; index < problem.weights.size(); ++index) {
            problem.weights[index] = {problem.model.parameters[index].key.ends_with("weight") ? 1.0F : 0.0F};
        }
        QCOMPARE(scoresOf(problem, "cpu").at(4), 110);
        QCOMPARE(scoresOf(problem, "torch-scatter").at(4), 110);
    }

    void case16UnixSecondsKeepEveryDigit()
    {
        const Problem problem =
            problemOf(streamOf(4, {{0, 1, 1'700'000'001}, {0, 2, 1'700'000'002}, {0, 3, 1'700'000'003}}),
                      openModel("tgat"), {.settings = {{"layers", 1}}});
        const StreamPlan plan = makeStreamPlan(problem, Variant("cpu-plain"));
        BlockChain chain(problem, plan, 0);
        const BlockRows& block = chain.next(2, 1).stages[1].blocks.begin()->second;
        QCOMPARE(std::vector(block.ages.begin(), block.ages.begin() + block.offsets[1]), (std::vector{2.0, 1.0}));
    }

    void scoresAndGradientsMatchFloat64()
    {
        const std::array others{"cpu-plain",
                                "torch-scatter,dedup,memoize,time-table",
                                "cpu,fuse-encoding=off,memoize=7",
                                "cpu,fold-projections=off,dedup=off,simd=sse2",
                                "cpu,dedup=off,time-table=off,simd=off",
                                "torch-scatter"};
        for (const ModelFile& file : temporalModels()) {
            for (int seed = 0; seed < 12; ++seed) {
                const Problem problem = streamProblem(seed, file, seed / 6 == 0 ? Task::Train : Task::Infer);
                Checker checker(problem, never);
                QCOMPARE(faultOf(checker, problem, "cpu"), "");
                QCOMPARE(faultOf(checker, problem, others.at(seed % others.size())), "");
                QCOMPARE_LT(largestGap(scoresOf(problem, "cpu"), scoresOf(problem, "torch-scatter")), 1e-4);
            }
        }
    }

    void theCheckNoticesOtherWeights()
    {
        const Problem problem = streamProblem(0, openModel("tgn"), Task::Train);
        Problem other = problem;
        other.weights.back().front() += 0.01F;
        Checker checker(problem, never);
        QVERIFY(!faultOf(checker, other, "cpu").empty());
    }

    void nothingLeaksFromTheFuture()
    {
        for (const ModelFile& file : temporalModels()) {
            for (int seed = 0; seed < 6; ++seed) {
                Random random(seed, "future");
                const std::vector<TimedEdge> events = awkwardEvents(random, 12, 60);
                const int kept = 10 + random.below(40);
                std::vector<TimedEdge> changed = events;
                for (TimedEdge& event : std::span(changed).subspan(kept)) {
                    event = {random.below(12), random.below(12), event.time + 5};
                }
                const auto scores = [&](const std::vector<TimedEdge>& given) {
                    return scoresOf(streamProblem(seed, file, Task::Infer, given), seed < 4 ? "cpu" : "torch-scatter");
                };
                const std::vector<float> whole = scores(events);
                const auto earlier = std::span(whole).first(2 * static_cast<std::size_t>(kept));
                QCOMPARE_LT(largestGap(earlier, scores(changed)), 1e-5);
                QCOMPARE_LT(largestGap(earlier, scores({events.begin(), events.begin() + kept})), 1e-5);
                QCOMPARE_GT(largestGap(whole, scores(changed)), 1e-4);
            }
        }
    }

    void eachSwitchShrinksTheWork()
    {
        const Problem problem = streamProblem(1, openModel("tgat"), Task::Infer, 200);
        const auto computed = [&](const std::string& variant) {
            return describedRun(problem, variant).stream.value_or(StreamFigures()).stages.at(1).computed;
        };
        QCOMPARE_LT(computed("cpu-plain,dedup"), computed("cpu-plain"));
        QCOMPARE_LT(computed("cpu-plain,dedup,memoize"), computed("cpu-plain,dedup"));
        QCOMPARE(describedRun(problem, "cpu,memoize=5").metrics.value(metric::memoEntries), 5);
        QCOMPARE_LT(describedRun(problem, "cpu").metrics.value(metric::flops),
                    describedRun(problem, "cpu,fold-projections=off").metrics.value(metric::flops));
    }

    void aSwitchThatWouldBeWrongIsDisabledWithItsReason()
    {
        VERIFY_CONTAINS(whyNotOnStream(streamProblem(0, openModel("tgat"), Task::Train))["memoize"], "Training");
        VERIFY_CONTAINS(whyNotOnStream(streamProblem(0, openModel("tgn"), Task::Infer))["memoize"], "memory");
        VERIFY_CONTAINS(whyNotOnStream(streamProblem(4, openModel("tgat"), Task::Infer))["memoize"], "random");
        QVERIFY(whyNotOnStream(streamProblem(0, openModel("tgat"), Task::Infer)).empty());
        VERIFY_CONTAINS(
            describedRun(streamProblem(0, openModel("tgn"), Task::Infer), "torch-scatter,memoize").notes.at(0),
            "memoize is disabled");
    }

    void memoryDoesNotGrowAlongTheStream()
    {
        for (const ModelFile& file : temporalModels()) {
            const auto peak = [&](int events) {
                const Problem problem = streamProblem(0, file, Task::Infer, events);
                const std::unique_ptr<Program> program =
                    prepareProgram(problem, Variant("cpu,memoize=100,reuse-buffers=off"));
                program->runPass({});
                return program->peakBytes() - (std::int64_t{4} * events);
            };
            QCOMPARE_LT(peak(8000), peak(1000) * 5 / 4);
        }
    }

    void linksAreScoredOnTheLastEvents()
    {
        const Stream stream(streamOf(2, std::vector<TimedEdge>(20, {0, 1, 0})), 0);
        std::vector<float> scores(34);
        // In descending order: an event, a negative, two events and two negatives.
        scores.insert(scores.end(), {6, 5, 4, -1, 3, -2});
        const LinkScores found = scoreLinks(stream, scores, Part::Test);
        QCOMPARE(found.averagePrecision.value_or(0), (1 + (2.0 / 3) + (3.0 / 4)) / 3);
        QCOMPARE(found.auc.value_or(0), 7.0 / 9);
    }

    void trainingLearnsToTellAnswersFromNegatives()
    {
        const Problem problem = problemOf(
            generate("stream:nodes=60,events=4000", 0).value_or(Dataset()), openModel("tgn"),
            {.settings = {{"hidden", 16}, {"neighbours", 4}}, .task = "train", .learningRate = 0.003, .batchSize = 20});
        const std::unique_ptr<Program> program = prepareProgram(problem, Variant("cpu"));
        for (int epoch = 0; epoch < 3; ++epoch) {
            program->runPass({});
        }
        QCOMPARE_GT(scoreLinks(*problem.stream, program->predict(never), Part::Test).averagePrecision.value_or(0), 0.6);
    }

    void aModelThatCouldSeeTheFutureIsRefused()
    {
        VERIFY_CONTAINS(faultIn(" with events:\n  return sum(source(x))"), "must not reach its scores");
        VERIFY_CONTAINS(faultIn(" with recent(2):\n  return batch_norm(sum(source(x)))"), "see later events");
        VERIFY_CONTAINS(faultIn(" return time_encoding(edge_age, 4)"), "known only inside");
        VERIFY_CONTAINS(inputErrorOf([] { problemOf({.graph = graphOf(2, {{0, 1}})}, openModel("tgat")); }), "events");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TemporalTest)
#include "temporal_test.moc"
