#include "engine/distributed/rank/batch_shares.h"
#include "engine/distributed/rank/rank_program.h"
#include "engine/distributed/rank/sharded_features.h"
#include "engine/plan/batch_problem.h"
#include "engine/runtime/variant_kernels.h"
#include "engine/workloads/minibatch/batch_runner.h"
#include "engine/workloads/minibatch/problem_samplers.h"
#include "engine/workloads/minibatch/stage_clock.h"
#include "support/parallel.h"

#include <deque>

// Mini-batch training on the very batches of one process. The ranks take turns to sample a batch and cut it into
// shares. Each then gathers its share's features, and an all-reduce joins the gradients.

namespace gnnscope {
namespace {

std::shared_ptr<const Problem> problemOfBatches(const RankSetting& setting)
{
    Problem whole = *setting.problem;
    whole.dataset = setting.job.whole;
    whole.objective = setting.job.wholeObjective;
    whole.batching = setting.job.batching;
    whole.factsOfAllRanks = setting.job.batchFacts;
    whole.relations = nullptr;
    return std::make_shared<const Problem>(std::move(whole));
}

class DataParallelProgram final : public RankProgram {
public:
    DataParallelProgram(const RankSetting& rank, const Variant& chosen)
        : RankProgram(rank, problemOfBatches(rank), chosen),
          m_kernels(kernelsFor(device(), tuning(), problem().threads)),
          m_problems(problem()),
          m_levelled(plan(), hopsOf(problem().model)),
          m_sampler(samplerFor(problem(), SamplerKind::Neighbour)),
          m_places(problem().threads),
          m_features(communicator(), m_kernels, rank.job.ownership, rank.problem->dataset->features),
          m_epochSeeds(problem().seed, "epochs")
    {
        // They sample in step, so all go by the one with the fewest threads.
        std::array fewest{-static_cast<float>(problem().threads)};
        communicator().takeMaximum(fewest);
        m_places.resize(static_cast<std::size_t>(-fewest.front()));
        if (tuning().ranks.remoteCachePercent > 0) {
            m_features.fillCache(readsOfTrialEpoch(), tuning().ranks.remoteCachePercent);
        }
    }

    PassResult runPass(const PassTools& tools) override
    {
        StageClock clock(device());
        m_features.remoteReads = m_features.cacheHits = 0;
        tools.begin(OperatorIndex::Sample);
        const Sampler::Epoch epoch = m_sampler->shuffled(m_epochSeeds.next());
        std::deque<BatchShare> ready;
        double lossSum = 0;
        for (int index = 0; index < m_sampler->batchCount(); ++index) {
            clock.enter(&Stages::sampleMs);
            tools.begin(OperatorIndex::Sample);
            const std::uint64_t seed =
                epoch.seed + (static_cast<std::uint64_t>(index) * communicator().size()) + communicator().rank();
            lossSum += step(nextShare(epoch, index, ready), seed, tools, clock);
        }
        clock.enter(&Stages::computeMs);
        return {.loss = lossSum / m_sampler->batchCount(), .stages = clock.stages};
    }

    RankEvidence probe(const Probe& /*probe*/) override
    {
        rewind();
        const BatchShare share = sharesOf(batchToCheck(*m_sampler, problem().seed), problem(), setting().job.ownership)
                                     .at(communicator().rank());
        RankEvidence evidence{.rows = share.placesOfSeeds};
        StageClock clock(device());
        evidence.pass.loss = step(share, 0, {}, clock, &evidence.pass);
        evidence.pass.output.resize(evidence.rows.size() * plan().steps.back().width);
        evidence.pass.updatedWeights = weights();
        rewind();
        return evidence;
    }

    void rewind() override
    {
        RankProgram::rewind();
        m_epochSeeds = {problem().seed, "epochs"};
    }

    /// On the whole graph, with halos.
    std::vector<float> predict(const Cancellation& cancellation) override
    {
        if (!m_inference) {
            Problem inferring = *setting().problem;
            inferring.task = Task::Infer;
            m_inference = makePartProgram(setting(), std::make_shared<const Problem>(std::move(inferring)), variant());
        }
        m_inference->resume({.weights = weights()});
        return m_inference->predict(cancellation);
    }

    void addCounts(RankReply& reply) const override
    {
        reply.remoteReads = m_features.remoteReads;
        reply.cacheHits = m_features.cacheHits;
    }

private:
    Random& drawsOfPasses() override { return m_epochSeeds; }

    void combine(Executor::Gradients& gradients) override
    {
        if (!m_shareCounts) {
            *gradients.loss.value.data() = 0;
            std::ranges::for_each(gradients.ofParameters,
                                  [this](Buffer& each) { each = m_kernels.zeros(each.rows(), each.columns()); });
        }
        addUpGradients(gradients);
    }

    /// When none is ready, each thread of each rank samples one of the next batches.
    BatchShare nextShare(const Sampler::Epoch& epoch, int index, std::deque<BatchShare>& ready)
    {
        const int ranks = communicator().size();
        if (ready.empty()) {
            const auto threads = static_cast<int>(m_places.size());
            std::vector<std::vector<std::string>> packed(threads, std::vector<std::string>(ranks));
            parallelFor(threads, threads, [&](int thread) {
                if (const int own = index + (thread * ranks) + communicator().rank(); own < m_sampler->batchCount()) {
                    const Batch batch = m_sampler->sample(epoch, own, m_places[thread]);
                    std::ranges::transform(sharesOf(batch, problem(), setting().job.ownership), packed[thread].begin(),
                                           &BatchShare::packed);
                }
            });
            for (const std::vector<std::string>& shares : packed) {
                for (const std::string& bytes : communicator().exchange(shares)) {
                    if (!bytes.empty()) {
                        ready.push_back(BatchShare::unpacked(bytes));
                    }
                }
            }
        }
        BatchShare share = std::move(ready.front());
        ready.pop_front();
        return share;
    }

    std::vector<int> readsOfTrialEpoch()
    {
        const Sampler::Epoch epoch = m_sampler->shuffled(Random(problem().seed, "trial epoch").next());
        std::vector<int> reads(problem().dataset->graph.nodeCount());
        std::deque<BatchShare> ready;
        for (int index = 0; index < m_sampler->batchCount(); ++index) {
            const BatchShare share = nextShare(epoch, index, ready);
            std::ranges::for_each(share.batch.nodes, [&](NodeId node) { ++reads[node]; });
        }
        return reads;
    }

    double step(const BatchShare& share, std::uint64_t seed, const PassTools& tools, StageClock& clock,
                TimedPass* timed = nullptr)
    {
        std::vector<Problem> levels;
        while (levels.size() < m_levelled.parts.size()) {
            levels.push_back(m_problems.level(share.batch, static_cast<int>(levels.size())));
        }
        levels.front().objective.termsOfAllRanks = share.lossTerms;
        BatchRunner runner(m_levelled, std::move(levels), share.batch.nodes, {}, tuning(), device(), runnerMaker(),
                           seed);
        clock.enter(&Stages::gatherMs);
        tools.begin(OperatorIndex::Gather);
        ShardedFeatures::Gathering gathering = m_features.gatherLocal(runner.gathered());
        clock.enter(&Stages::transferMs);
        tools.begin(OperatorIndex::Transfer);
        const Buffer features = m_features.fetchRemote(std::move(gathering));
        clock.enter(&Stages::computeMs);
        m_shareCounts = share.counts;
        return run(runner, features, tools, nullptr, timed);
    }

    Kernels m_kernels;
    BatchProblems m_problems;
    LevelledPlan m_levelled;
    std::unique_ptr<Sampler> m_sampler;
    std::vector<Places> m_places; ///< for each thread that samples
    ShardedFeatures m_features;
    Random m_epochSeeds;
    bool m_shareCounts = true;
    std::unique_ptr<RankProgram> m_inference;
};

} // namespace

std::unique_ptr<RankProgram> makeDataParallelProgram(const RankSetting& setting, const Variant& variant)
{
    return std::make_unique<DataParallelProgram>(setting, variant);
}

} // namespace gnnscope
