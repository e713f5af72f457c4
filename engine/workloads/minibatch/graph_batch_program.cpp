// Training on batches of whole graphs, as for molecules.
#include "engine/baselines/baselines.h"
#include "engine/plan/graph_batches.h"
#include "engine/runtime/cost.h"
#include "engine/runtime/variant_kernels.h"
#include "engine/workloads/minibatch/stage_clock.h"
#include "engine/workloads/planned_program.h"
#include "engine/workloads/programs.h"
#include "support/quantities.h"
#include "support/random.h"

namespace gnnscope {
namespace {

/// A pass is an epoch. The first after a rewind is always the same.
class GraphBatchProgram final : public PlannedProgram {
public:
    GraphBatchProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : PlannedProgram(std::move(shared), chosen), m_batches(problem()), m_epochSeeds(problem().seed, "epochs")
    {
        const auto scope = device().enter();
        const FloatTable& features = problem().dataset->features;
        m_features = device().copyIn(features.values, features.rowCount(), features.width);
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        const std::vector<std::vector<NodeId>> epoch = firstEpoch();
        const std::vector<int> onOneLevel(plan().steps.size());
        std::map<int, Work> work;
        double nodes = 0;
        for (const std::vector<NodeId>& graphs : epoch) {
            cancellation.throwIfRequested();
            const GraphBatch batch = m_batches.batchOf(graphs);
            for (const auto& [op, part] : workByOperator(problem(), plan(), {&batch.problem, 1}, onOneLevel)) {
                work[op] = work[op] + part;
            }
            nodes += static_cast<double>(batch.nodes.size());
            if (batch.problem.relations) {
                batch.problem.relations->addFigures(run.relations);
            }
        }
        describeOperators(work, run);
        run.metrics.set(metric::batches, static_cast<double>(epoch.size()));
        run.metrics.set(metric::batchNodes, nodes / static_cast<double>(epoch.size()));
    }

    PassResult runPass(const PassTools& tools) override
    {
        constexpr std::size_t simulatedBatches = 30;
        const auto scope = device().enter();
        StageClock clock(device());
        tools.begin(OperatorIndex::Sample);
        const std::uint64_t seed = m_epochSeeds.next();
        std::vector<std::vector<NodeId>> epoch = m_batches.epoch(seed);
        if (tools.simulator != nullptr && epoch.size() > simulatedBatches) {
            epoch.resize(simulatedBatches);
        }
        Random dropoutSeeds(seed, "batches");
        double lossSum = 0;
        for (const std::vector<NodeId>& graphs : epoch) {
            clock.enter(&Stages::sampleMs);
            tools.begin(OperatorIndex::Sample);
            const GraphBatch batch = m_batches.batchOf(graphs);
            const double uploadedMs = device().uploaded.milliseconds;
            std::unique_ptr<StepRunner> runner;
            Buffer nodesOnGpu;
            device().uploadTogether([&] {
                runner = runnerFor(batch, dropoutSeeds.next());
                nodesOnGpu = device().ownGpu() != nullptr ? device().store<NodeId>(batch.nodes) : Buffer();
            });
            clock.move(device().uploaded.milliseconds - uploadedMs, &Stages::transferMs);
            clock.enter(&Stages::gatherMs);
            tools.begin(OperatorIndex::Gather);
            const Buffer features = featuresOf(batch, tools, nodesOnGpu);
            clock.enter(&Stages::computeMs);
            lossSum += run(*runner, features, tools);
        }
        clock.enter(&Stages::computeMs);
        return {clock.milliseconds(), lossSum / static_cast<double>(epoch.size()), clock.stages};
    }

    /// Of a small batch, since the reference holds all its values.
    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        constexpr std::size_t mostGraphs = 128;
        const auto scope = device().enter();
        std::vector<NodeId> graphs = firstEpoch().front();
        graphs.resize(std::min(graphs.size(), mostGraphs));
        const GraphBatch batch = m_batches.batchOf(graphs);
        Evidence evidence =
            evidenceOf(*runnerFor(batch, 0), featuresOf(batch, {}), cancellation, std::make_shared<Kept>());
        evidence.outputRows = std::ssize(graphs);
        evidence.problem = std::make_shared<const Problem>(m_batches.completed(batch));
        evidence.subject = "a batch of " + formatCount(std::ssize(graphs), "graph");
        return evidence;
    }

    void rewind() override
    {
        PlannedProgram::rewind();
        m_epochSeeds = {problem().seed, "epochs"};
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        return predictOnAllData(problem(), weights(), variant(), cancellation);
    }

private:
    Random& drawsOfPasses() override { return m_epochSeeds; }

    std::vector<std::vector<NodeId>> firstEpoch() const
    {
        return m_batches.epoch(Random(problem().seed, "epochs").next());
    }

    std::unique_ptr<StepRunner> runnerFor(const GraphBatch& batch, std::uint64_t dropoutSeed) const
    {
        const Objective& objective = batch.problem.objective;
        return runnerMaker()({device(), batch.problem, plan(), tuning(), batch.problem.dataset->graph, batch.members,
                              objective.trainingClasses, objective.trainingTargets, batch.nodes, dropoutSeed});
    }

    Buffer featuresOf(const GraphBatch& batch, const PassTools& tools, const Buffer& nodesOnGpu = {}) const
    {
        if (!ownKernels()) {
            return torchGather(m_features, batch.nodes);
        }
        Kernels kernels = kernelsFor(device(), tuning(), problem().threads);
        attach(tools, kernels);
        Buffer features = device().allocate(std::ssize(batch.nodes), m_features.columns());
        if (nodesOnGpu.defined()) {
            kernels->moveRows(m_features.data(), nodesOnGpu.as<NodeId>(), out(features), nullptr);
        } else {
            kernels->copyRows(m_features.data(), batch.nodes, out(features), {});
        }
        return features;
    }

    GraphBatches m_batches;
    Random m_epochSeeds;
    Buffer m_features; ///< of the whole collection
};

} // namespace

std::unique_ptr<Program> makeGraphBatchProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
{
    return std::make_unique<GraphBatchProgram>(std::move(problem), variant);
}

} // namespace gnnscope
