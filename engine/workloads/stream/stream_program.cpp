#include "engine/graph/summary.h"
#include "engine/memory/device.h"
#include "engine/plan/scores.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/streams/stream_runner.h"
#include "engine/temporal/stream_figures.h"
#include "engine/workloads/arena_program.h"
#include "engine/workloads/programs.h"
#include "profiling/stream_metrics.h"

#include "engine/baselines/baselines.h"
#include "engine/workloads/links/ranking.h"
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

class StreamProgram final : public ArenaProgram {
public:
    StreamProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : ArenaProgram(std::move(shared), chosen),
          m_plan(makeStreamPlan(problem(), chosen)),
          m_executor(problem(), m_plan.plan, device())
    {
        const auto scope = device().enter();
        const FloatTable& features = problem().dataset->features;
        m_features = device().copyIn(features.values, features.rowCount(), features.width);
        m_runner = ownKernels() ? makeKernelStreamRunner(device(), problem(), m_plan, tuning())
                                : makeTorchStreamRunner(device(), problem(), m_plan);
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        describeDevice(run);
        describeStream(problem(), m_plan, cancellation, run);
        const Graph& graph = problem().dataset->graph;
        run.adjacency = pictureOf(graph, orderNodes(graph, NodeOrder::File, 0));
        noteDisabled(run);
        const std::map<std::string, std::string> whyNot = whyNotOnStream(problem());
        if (whyNot.contains("memoize") && variant().value(findOptimization("memoize")) != switchedOff) {
            run.metrics.setUnavailable(metric::memoHitRate, whyNot.at("memoize"));
        }
    }

    void describeLastPass(Run& run, const Cancellation& /*cancellation*/) override
    {
        if (problem().task == Task::Infer) {
            const LinkScores found = scoreLinks(*problem().stream, m_scores, Part::Test);
            for (const auto& [shown, value] :
                 {std::pair(&metric::linkPrecision, found.averagePrecision), std::pair(&metric::linkAuc, found.auc)}) {
                value ? run.metrics.set(*shown, *value)
                      : run.metrics.setUnavailable(*shown, "The test part has no events, or a score is not finite.");
            }
        }
    }

    PassResult runPass(const PassTools& tools) override
    {
        const bool training = problem().task == Task::Train;
        constexpr std::int64_t simulatedBatches = 30;
        const std::int64_t mostEvents =
            tools.simulator != nullptr ? simulatedBatches * problem().eventsInBatch : INT32_MAX;
        const auto events = static_cast<EventId>(std::min<std::int64_t>(eventsInPass(problem()), mostEvents));
        // Each epoch draws other negatives.
        return run(tools, training ? Mode::Learn : Mode::Predict, events, problem().seed + (training ? m_epochs++ : 0));
    }

    Weights weights() override { return m_executor.parameters().values(); }

    void rewind() override
    {
        m_executor.parameters().rewind();
        m_epochs = 0;
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        return {.replay = [this, &cancellation](const Replay& replay) {
            rewind();
            StreamEvidence evidence;
            evidence.loss =
                run({.cancellation = &cancellation}, Mode::Check, replay.events, problem().seed, replay).loss;
            evidence.stores = std::exchange(m_copiedStores, {});
            evidence.scores = m_scores;
            std::ranges::transform(std::exchange(m_gradients, {}), std::back_inserter(evidence.gradients),
                                   &Buffer::toVector);
            return evidence;
        }};
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        run({.cancellation = &cancellation}, Mode::Predict, problem().stream->count(), problem().seed);
        return m_scores;
    }

    /// Each batch of the test is scored once more for each negative, before it changes the stores.
    Ranking rankTestEvents(const Cancellation& cancellation)
    {
        constexpr int negatives = 50;
        const Stream& stream = *problem().stream;
        const EventId firstOfTest = stream.rangeOf(Part::Test).first;
        const PassTools tools{.cancellation = &cancellation};
        const auto scope = device().enter();
        Ranking ranking{
            .method = std::format("Each event is ranked against {} seeded targets, without those that are its own.",
                                  negatives)};
        m_runner->start(tools, problem().seed);
        for (EventId first = 0; first < stream.count(); first += problem().eventsInBatch) {
            const EventId count = std::min(problem().eventsInBatch, stream.count() - first);
            std::vector<int> above(count);
            std::vector<int> tied(count);
            Random seeds(problem().seed, "rivals");
            for (int rival = 0; rival < negatives && first + count > firstOfTest; ++rival) {
                const std::uint64_t seed = seeds.next();
                m_runner->nextBatch(tools, first, count, seed);
                const std::vector<float> scores =
                    m_executor.forward(*m_runner, m_features, tools, Mode::Predict).toVector();
                for (EventId event = 0; event < count; ++event) {
                    if (stream.negativeFor(first + event, seed) != stream.targetOf(first + event)) {
                        above[event] += static_cast<int>(!std::islessequal(scores[count + event], scores[event]));
                        tied[event] += static_cast<int>(scores[count + event] == scores[event]);
                    }
                }
            }
            for (EventId event = std::max(firstOfTest - first, 0); event < count; ++event) {
                ranking.add(above[event], tied[event]);
            }
            m_runner->nextBatch(tools, first, count);
            m_executor.forward(*m_runner, m_features, tools, Mode::Predict);
            m_runner->writeStores(tools, m_executor.takeWritten());
        }
        m_runner->finish();
        return ranking;
    }

private:
    /// Only a check gives a `replay`.
    PassResult run(const PassTools& tools, Mode mode, EventId events, std::uint64_t seed, const Replay& replay = {})
    {
        const Stopwatch stopwatch;
        const auto scope = device().enter();
        const SubnormalsAsZeroInTeam flushing(libraryThreads());
        m_runner->start(tools, seed);
        PassResult result;
        m_scores.resize(mode == Mode::Learn ? 0 : 2 * static_cast<std::size_t>(events));
        for (EventId first = 0; first < events;) {
            if (first == replay.storesBefore) {
                m_copiedStores = m_runner->stores();
            }
            const Stopwatch ofBatch;
            const EventId count = std::min(problem().eventsInBatch, events - first);
            m_runner->nextBatch(tools, first, count);
            if (mode == Mode::Learn) {
                result.loss += learnFromBatch(tools, count) * count / events;
            } else if (first + count == events && !replay.labels.empty()) {
                result.loss = checkBatch(tools, first, replay.labels);
            } else {
                keep(m_executor.forward(*m_runner, m_features, tools, Mode::Predict), first);
                m_runner->writeStores(tools, m_executor.takeWritten());
            }
            device().wait();
            result.batchMs.push_back(ofBatch.milliseconds());
            first += count;
        }
        m_runner->finish();
        result.milliseconds = stopwatch.milliseconds();
        return result;
    }

    double learnFromBatch(const PassTools& tools, EventId count)
    {
        std::vector<float> labels(2 * static_cast<std::size_t>(count));
        std::fill_n(labels.begin(), count, 1);
        m_runner->setLabels(std::move(labels));
        Buffer scores = m_executor.forward(*m_runner, m_features, tools, Mode::Learn);
        const Executor::Gradients found = m_executor.gradients(*m_runner, std::move(scores), tools);
        m_runner->writeStores(tools, m_executor.takeWritten());
        m_executor.update(*m_runner, found.ofParameters, tools);
        return found.loss.read();
    }

    /// The last batch of a check, whose gradients are evidence.
    double checkBatch(const PassTools& tools, EventId first, const std::vector<float>& labels)
    {
        m_runner->setLabels(labels);
        const Buffer scores = m_executor.forward(*m_runner, m_features, tools, Mode::Check);
        keep(scores, first);
        const Executor::Gradients found = m_executor.gradients(*m_runner, scores, tools);
        m_runner->writeStores(tools, m_executor.takeWritten());
        m_gradients = found.ofParameters;
        return found.loss.read();
    }

    void keep(const Buffer& scores, EventId first)
    {
        const std::vector<float> numbers = scores.toVector();
        const std::int64_t count = scores.rows() / 2;
        for (std::int64_t link = 0; link < 2 * count; ++link) {
            m_scores[(2 * (first + (link % count))) + (link / count)] = numbers[link];
        }
    }

    StreamPlan m_plan;
    Executor m_executor;
    std::unique_ptr<StreamRunner> m_runner;
    Buffer m_features;
    std::uint64_t m_epochs = 0;
    std::vector<float> m_scores; ///< of each event and its negative, from the last pass that did not learn
    Buffers m_gradients;
    std::vector<StoreState> m_copiedStores;
};

} // namespace

std::unique_ptr<Program> makeStreamProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
{
    return std::make_unique<StreamProgram>(std::move(problem), variant);
}

Ranking rankEvents(Problem problem, Weights weights, const Cancellation& cancellation)
{
    problem.task = Task::Infer;
    problem.weights = std::move(weights);
    return StreamProgram(std::make_shared<const Problem>(std::move(problem)), Variant("cpu"))
        .rankTestEvents(cancellation);
}

} // namespace gnnscope
