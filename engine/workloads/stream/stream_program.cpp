#include "engine/graph/summary.h"
#include "engine/memory/device.h"
#include "engine/plan/scores.h"
#include "engine/runtime/parameters.h"
#include "engine/runtime/streams/stream_pass.h"
#include "engine/temporal/stream_figures.h"
#include "engine/workloads/arena_program.h"
#include "engine/workloads/programs.h"
#include "profiling/stream_metrics.h"

#include "engine/baselines/baselines.h"
#include "engine/runtime/streams/stream_ops.h"
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

class StreamProgram final : public ArenaProgram {
public:
    StreamProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : ArenaProgram(std::move(shared), chosen),
          m_index(problem()),
          m_parameters(problem(), device()),
          m_plan(makeStreamPlan(problem(), chosen)),
          m_ops(ownKernels() ? makeKernelStreamOps(device(), problem(), tuning()) : makeTorchStreamOps(problem())),
          m_setup{problem(), m_plan, m_index, *m_ops, m_parameters.all()}
    {
        const auto scope = device().enter();
        const Dataset& dataset = *problem().dataset;
        const Stream& stream = *problem().stream;
        const int width = dataset.edgeFeatures.width;
        m_setup.nodeFeatures =
            device().copyIn(dataset.features.values, dataset.features.rowCount(), dataset.features.width);
        m_setup.eventFeatures = device().copyIn(dataset.edgeFeatures.values, stream.count(), width);
        std::vector<float> weights(stream.count());
        std::ranges::generate(weights, [&, event = 0]() mutable { return stream.weightOf(event++); });
        m_setup.eventWeights = device().copyIn(weights, stream.count(), 1);
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        describeDevice(run);
        describeStream(problem(), m_plan, cancellation, run);
        const Graph& graph = problem().dataset->graph;
        run.adjacency = pictureOf(graph, orderNodes(graph, NodeOrder::File, 0));
        for (const auto& [name, reason] : whyNotOnStream(problem())) {
            const Optimization& optimization = findOptimization(name);
            if (variant().value(optimization) == switchedOff) {
                continue;
            }
            // A default that does not apply is no news.
            if (optimization.usualValue(variant().backend()) != variant().value(optimization) || name == "dedup") {
                run.notes.push_back(std::format("{} is disabled. {}", name, reason));
            }
            if (name == "memoize") {
                run.metrics.setUnavailable(metric::memoHitRate, reason);
            }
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

    Weights weights() override { return m_parameters.values(); }

    void rewind() override
    {
        m_parameters.rewind();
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

private:
    /// Only a check gives a `replay`.
    PassResult run(const PassTools& tools, Mode mode, EventId events, std::uint64_t seed, const Replay& replay = {})
    {
        const Stopwatch stopwatch;
        const auto scope = device().enter();
        const SubnormalsAsZeroInTeam flushing(libraryThreads());
        StreamPass pass(m_setup, tools, mode, seed);
        PassResult result;
        m_scores.resize(mode == Mode::Learn ? 0 : 2 * static_cast<std::size_t>(events));
        for (EventId first = 0; first < events;) {
            if (first == replay.storesBefore) {
                m_copiedStores = pass.stores();
            }
            const Stopwatch ofBatch;
            const EventId count = std::min(problem().eventsInBatch, events - first);
            const bool checksGradients = first + count == events && !replay.labels.empty();
            const Buffer scores = pass.score(first, count, mode == Mode::Learn || checksGradients);
            if (mode == Mode::Learn) {
                std::vector<float> labels(2 * static_cast<std::size_t>(count));
                std::fill_n(labels.begin(), count, 1);
                tools.begin(m_index.loss());
                result.loss += m_ops->learn(scores, labels, m_gradients) * count / events;
            } else {
                keep(scores, first);
                result.loss = checksGradients ? m_ops->learn(scores, replay.labels, m_gradients) : 0;
            }
            pass.write();
            if (mode == Mode::Learn) {
                tools.begin(m_index.update());
                m_ops->update(m_parameters.nextStep(), std::exchange(m_gradients, {}));
            }
            device().wait();
            result.batchMs.push_back(ofBatch.milliseconds());
            first += count;
        }
        m_ops->beginBatch({}, mode, {});
        result.milliseconds = stopwatch.milliseconds();
        return result;
    }

    void keep(const Buffer& scores, EventId first)
    {
        const std::vector<float> numbers = scores.toVector();
        const std::int64_t count = scores.rows() / 2;
        for (std::int64_t link = 0; link < 2 * count; ++link) {
            m_scores[(2 * (first + (link % count))) + (link / count)] = numbers[link];
        }
    }

    OperatorIndex m_index;
    Parameters m_parameters;
    StreamPlan m_plan;
    std::unique_ptr<StreamOps> m_ops;
    StreamSetup m_setup;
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

} // namespace gnnscope
