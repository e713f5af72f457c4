#include "engine/graph/summary.h"
#include "engine/operators/kernels.h"
#include "engine/runtime/cost.h"
#include "engine/sampling/feature_cache.h"
#include "engine/sampling/mapped_features.h"
#include "engine/workloads/minibatch/batch_runner.h"
#include "engine/workloads/minibatch/stage_clock.h"
#include "engine/workloads/planned_program.h"
#include "engine/workloads/programs.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/random.h"

#include "engine/baselines/baselines.h"
#include "engine/runtime/variant_kernels.h"
#include "engine/workloads/minibatch/problem_samplers.h"
#include "profiling/trade_off_metrics.h"
#include <format>

namespace gnnscope {
namespace {

int samplingThreads(const Problem& problem, const Tuning& tuning)
{
    return tuning.pipeline ? std::max(1, problem.threads / 4) : problem.threads;
}

Problem withoutSamplingThreads(Problem problem, const Tuning& tuning)
{
    problem.threads = std::max(1, problem.threads - (tuning.pipeline ? samplingThreads(problem, tuning) : 0));
    return problem;
}

void countReadsByType(const Batch& batch, std::span<const NodeId> hits, std::vector<NodeTypeFigures>& types)
{
    for (std::size_t place = 0; place < batch.nodeTypes.size() && !types.empty(); ++place) {
        ++types[batch.nodeTypes[place]].reads;
    }
    for (const NodeId place : types.empty() ? std::span<const NodeId>() : hits) {
        std::optional<std::int64_t>& count = types[batch.nodeTypes[place]].hits;
        count = count.value_or(0) + 1;
    }
}

class HitsByGroup {
public:
    explicit HitsByGroup(const NodeGroups& groups)
        : m_groups(groups), m_hits(groups.names.size()), m_reads(groups.names.size())
    {
    }

    void count(const Batch& batch, std::span<const NodeId> hits)
    {
        std::ranges::for_each(batch.nodes, [this](NodeId node) { ++m_reads[m_groups.ofNode[node]]; });
        std::ranges::for_each(hits, [&](NodeId place) { ++m_hits[m_groups.ofNode[batch.nodes[place]]]; });
    }

    std::vector<GroupFigures> figures() const
    {
        std::vector<GroupFigures> all = m_groups.emptyFigures();
        for (std::size_t group = 0; group < all.size(); ++group) {
            all[group].featureHitRate =
                m_reads[group] > 0 ? std::optional(m_hits[group] / m_reads[group]) : std::nullopt;
        }
        return all;
    }

private:
    const NodeGroups& m_groups;
    std::vector<double> m_hits;
    std::vector<double> m_reads;
};

void notePrivacy(const PrivacyAccount& account, double epsilon, Run& run)
{
    const double noise = account.noiseFor(epsilon);
    run.metrics.set(metric::privacyEpsilon, account.epsilonOf(noise));
    run.metrics.set(metric::privacyDelta, account.delta);
    run.metrics.set(metric::privacyNoise, noise);
    run.notes.push_back(std::format("It hides each {} edge with ε = {:g} and δ = {:g}, by noise of deviation {} on {}. "
                                    "That is for study, since the noise is seeded.",
                                    account.undirected ? "undirected" : "directed", epsilon, account.delta,
                                    formatSignificant(noise), formatCount(account.hops, "hop")));
}

/// A pass is an epoch. The first after a rewind is always the same.
class MinibatchProgram final : public PlannedProgram {
public:
    MinibatchProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : PlannedProgram(std::move(shared), chosen),
          m_batching(problem().batching.value_or(Batching())),
          m_computing(withoutSamplingThreads(problem(), tuning())),
          m_problems(m_computing),
          m_levelled(plan(),
                     tuning().sampler == SamplerKind::Neighbour ? static_cast<int>(m_batching.fanouts.size()) : 0),
          m_sampler(samplerFor(problem(), tuning().sampler)),
          m_epochSeeds(problem().seed, "epochs")
    {
        const auto scope = device().enter();
        const FloatTable& features = problem().dataset->features;
        const std::optional<CachePolicy> policy = tuning().featureCache;
        if (!policy) {
            m_held = device().copyIn(features.values, features.rowCount(), features.width);
            return;
        }
        if (device().isGpu() && !ownKernels()) {
            throw InputError("on a GPU, a feature cache needs the back end cuda");
        }
        if (!device().isGpu()) {
            m_mapped.emplace(features, m_batching.featureFile);
        }
        m_held = device().allocate(capacityFor(graph().nodeCount(), tuning().cachePercent), features.width);
        if (!looksAhead(*policy)) {
            m_ranking = rankNodes(*policy, graph(), policy == CachePolicy::Presample ? trialEpoch(nullptr) : Trace(),
                                  problem().seed);
        }
        if (tuning().cacheQuota && !m_ranking.empty() && problem().groups) {
            m_ranking = withQuotas(m_ranking, problem().groups->ofNode);
        }
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        const std::uint64_t seed = firstEpochSeed();
        std::optional<FeatureCache> cache = emptyCache(seed, &cancellation);
        BatchStream stream(*m_sampler, seed, problem().threads, false);
        std::map<int, Work> work;
        std::vector<std::pair<double, double>> hitsAndReads(bandOf(graph().edgeCount()) + 1);
        run.bands.resize(hitsAndReads.size());
        for (const NodeType& type : problem().dataset->types.ofNodes) {
            run.nodeTypes.push_back({.name = type.name, .hits = cache ? std::optional<std::int64_t>(0) : std::nullopt});
        }
        std::optional<HitsByGroup> byGroup;
        if (cache && problem().groups) {
            byGroup.emplace(*problem().groups);
        }
        const auto bandAt = [&](const Batch& batch, std::size_t place) {
            return bandOf(graph().inDegree(batch.nodes[place]));
        };
        for (int index = 0; index < m_sampler->batchCount(); ++index) {
            cancellation.throwIfRequested();
            const Batch batch = stream.next();
            const std::vector<Problem> levels = levelsOf(batch);
            if (levels.back().relations) {
                levels.back().relations->addFigures(run.relations);
            }
            for (const auto& [op, part] : workByOperator(problem(), plan(), levels, m_levelled.levelOf)) {
                work[op] = work[op] + part;
            }
            for (std::size_t place = 0; place < batch.nodes.size(); ++place) {
                ++hitsAndReads[bandAt(batch, place)].second;
                run.bands[bandAt(batch, place)].messages +=
                    place + 1 < batch.offsets.size() ? batch.offsets[place + 1] - batch.offsets[place] : 0;
            }
            const std::vector<NodeId> hits = cache ? cache->serve(batch.nodes).hits.to : std::vector<NodeId>();
            countReadsByType(batch, hits, run.nodeTypes);
            if (byGroup) {
                byGroup->count(batch, hits);
            }
            for (const NodeId place : hits) {
                ++hitsAndReads[bandAt(batch, place)].first;
            }
        }
        describeOperators(work, run);
        describeReads(hitsAndReads, run);
        run.tradeOffs.groups = byGroup ? byGroup->figures() : std::vector<GroupFigures>();
    }

    std::vector<PolicyCurve> replayCaches(const Cancellation& cancellation) override
    {
        if (problem().samplesByTime()) {
            return {};
        }
        return replayPolicies(graph(), traceOf(*m_sampler, firstEpochSeed(), problem().threads, &cancellation),
                              trialEpoch(&cancellation), problem().seed, problem().threads, cancellation);
    }

    PassResult runPass(const PassTools& tools) override
    {
        constexpr int simulatedBatches = 3;
        const auto scope = device().enter();
        StageClock clock(device());
        tools.begin(OperatorIndex::Sample);
        const std::uint64_t seed = m_epochSeeds.next();
        std::optional<FeatureCache> cache = emptyCache(seed, tools.cancellation);
        BatchStream stream(*m_sampler, seed, samplingThreads(problem(), tuning()), tuning().pipeline);
        const int count = std::min(m_sampler->batchCount(), tools.simulator != nullptr ? simulatedBatches : INT32_MAX);
        double lossSum = 0;
        double waitedMs = 0;
        for (int index = 0; index < count; ++index) {
            clock.enter(&Stages::sampleMs);
            tools.begin(OperatorIndex::Sample);
            const Stopwatch waiting;
            const Batch batch = stream.next();
            waitedMs += waiting.milliseconds();
            const double uploadedMs = device().uploaded.milliseconds;
            std::unique_ptr<BatchRunner> runner;
            Buffer nodesOnGpu;
            device().uploadTogether([&] {
                runner = std::make_unique<BatchRunner>(m_levelled, levelsOf(batch), batch.nodes, m_held, tuning(),
                                                       device(), runnerMaker(), seed + index);
                nodesOnGpu =
                    device().ownGpu() != nullptr && !cache ? device().store<NodeId>(runner->gathered()) : Buffer();
            });
            clock.move(device().uploaded.milliseconds - uploadedMs, &Stages::transferMs);
            // A cache was told of whole batches.
            const Buffer features = gather(cache ? batch.nodes : runner->gathered(), cache, tools, clock, nodesOnGpu);
            clock.enter(&Stages::computeMs);
            lossSum += run(*runner, features, tools);
        }
        clock.enter(&Stages::computeMs);
        clock.stages.sampleMs += tuning().pipeline ? stream.busyMs() - waitedMs : 0;
        return {clock.milliseconds(), lossSum / count, clock.stages};
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        const auto scope = device().enter();
        const Batch batch = batchToCheck(*m_sampler, problem().seed);
        std::optional<FeatureCache> cache = forgetfulCache();
        StageClock clock(device());
        if (cache) {
            // The second reading goes through the cache's rows.
            gather(batch.nodes, cache, {}, clock);
        }
        BatchRunner runner(m_levelled, levelsOf(batch), batch.nodes, m_held, tuning(), device(), runnerMaker(), 0);
        Evidence evidence =
            evidenceOf(runner, gather(runner.gathered(), cache, {}, clock), cancellation, std::make_shared<Kept>());
        evidence.outputRows = batch.nodesWithin.front();
        evidence.problem = std::make_shared<const Problem>(m_problems.whole(batch));
        evidence.subject =
            std::format("{} batch of {}", tuning().sampler == SamplerKind::Sign ? "SIGN's MLP on a" : "a",
                        formatCount(std::ssize(batch.nodes), "node"));
        return evidence;
    }

    void rewind() override
    {
        PlannedProgram::rewind();
        m_epochSeeds = {problem().seed, "epochs"};
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        return evaluatesInBatches(problem()) ? predictInBatches(cancellation)
                                             : predictOnAllData(problem(), weights(), variant(), cancellation);
    }

private:
    Random& drawsOfPasses() override { return m_epochSeeds; }

    /// Nodes that are not predicted get zeros.
    std::vector<float> predictInBatches(const Cancellation& cancellation)
    {
        const auto scope = device().enter();
        const std::unique_ptr<Sampler> sampler = evaluationSamplerFor(problem());
        BatchStream stream(*sampler, Random(problem().seed, "evaluation").next(), problem().threads, false);
        const std::int64_t width = plan().steps.back().width;
        std::vector<float> rows(graph().nodeCount() * width);
        StageClock clock(device());
        for (int index = 0; index < sampler->batchCount(); ++index) {
            const Batch batch = stream.next();
            BatchRunner runner(m_levelled, levelsOf(batch), batch.nodes, m_held, tuning(), device(), runnerMaker(), 0);
            std::optional<FeatureCache> cache = forgetfulCache();
            const Buffer features = gather(runner.gathered(), cache, {}, clock);
            const Buffer output =
                executor().forward(runner, features, {.cancellation = &cancellation}, Mode::Predict).onHost();
            for (NodeId seed = 0; seed < batch.nodesWithin.front(); ++seed) {
                std::copy_n(output.data() + (seed * width), width, &rows[batch.nodes[seed] * width]);
            }
        }
        return rows;
    }

    /// For a batch outside the epochs, if the variant has a cache.
    std::optional<FeatureCache> forgetfulCache() const
    {
        if (!tuning().featureCache) {
            return std::nullopt;
        }
        return FeatureCache(CachePolicy::Lru, graph().nodeCount(), static_cast<NodeId>(m_held.rows()), {}, {});
    }

    const Graph& graph() const { return problem().dataset->graph; }
    std::uint64_t firstEpochSeed() const { return Random(problem().seed, "epochs").next(); }

    Trace trialEpoch(const Cancellation* cancellation) const
    {
        return traceOf(*m_sampler, Random(problem().seed, "trial epoch").next(), problem().threads, cancellation);
    }

    /// A policy that looks ahead samples the epoch twice, and pays for that.
    std::optional<FeatureCache> emptyCache(std::uint64_t epochSeed, const Cancellation* cancellation) const
    {
        const std::optional<CachePolicy> policy = tuning().featureCache;
        if (!policy) {
            return std::nullopt;
        }
        const Trace future =
            looksAhead(*policy) ? traceOf(*m_sampler, epochSeed, problem().threads, cancellation) : Trace();
        std::vector<NodeId> ranking =
            looksAhead(*policy) ? rankNodes(*policy, graph(), future, 0) : std::vector<NodeId>();
        if (tuning().cacheQuota && !ranking.empty() && problem().groups) {
            ranking = withQuotas(ranking, problem().groups->ofNode);
        }
        return FeatureCache(*policy, graph().nodeCount(), static_cast<NodeId>(m_held.rows()),
                            looksAhead(*policy) ? ranking : m_ranking, future);
    }

    std::vector<Problem> levelsOf(const Batch& batch) const
    {
        std::vector<Problem> levels;
        while (levels.size() < m_levelled.parts.size()) {
            levels.push_back(m_problems.level(batch, static_cast<int>(levels.size())));
        }
        return levels;
    }

    Buffer gather(std::span<const NodeId> nodes, std::optional<FeatureCache>& cache, const PassTools& tools,
                  StageClock& clock, const Buffer& nodesOnGpu = {}) const
    {
        clock.enter(&Stages::gatherMs);
        tools.begin(OperatorIndex::Gather);
        if (!cache && !ownKernels()) {
            return torchGather(m_held, nodes);
        }
        Kernels kernels = kernelsFor(device(), ownKernels() ? tuning() : Variant("cpu").tuning(), m_computing.threads);
        kernels.cpu.context.spans = ownKernels() ? tools.spans : nullptr;
        kernels.cpu.context.simulator = tools.simulator;
        Buffer features = device().allocate(std::ssize(nodes), m_held.columns());
        if (nodesOnGpu.defined()) {
            kernels->moveRows(m_held.data(), nodesOnGpu.as<NodeId>(), out(features), nullptr);
            return features;
        }
        if (!cache) {
            kernels->copyRows(m_held.data(), nodes, out(features), {});
            return features;
        }
        const FeatureCache::Service service = cache->serve(nodes);
        kernels->copyRows(m_held.data(), service.hits.from, out(features), service.hits.to);
        clock.enter(&Stages::transferMs);
        tools.begin(OperatorIndex::Transfer);
        if (m_mapped) {
            kernels->copyRows(m_mapped->rows(), service.misses.from, out(features), service.misses.to);
            m_mapped->release();
        } else {
            kernels.gpu->fetchRows(problem().dataset->features.values.data(), service.misses.from, out(features),
                                   service.misses.to);
        }
        clock.enter(&Stages::gatherMs);
        tools.begin(OperatorIndex::Gather);
        kernels->copyRows(features.data(), service.fills.from, out(m_held), service.fills.to);
        return features;
    }

    std::string_view slowerTier() const
    {
        if (!m_mapped) {
            return "the host's memory";
        }
        return m_mapped->isOwnFile() ? "the features' own file" : "a temporary file";
    }

    void describeReads(const std::vector<std::pair<double, double>>& hitsAndReadsByBand, Run& run) const
    {
        double allHits = 0;
        double allReads = 0;
        for (std::size_t band = 0; band < hitsAndReadsByBand.size(); ++band) {
            const auto [hits, reads] = hitsAndReadsByBand[band];
            run.bands[band].featureHitRate =
                tuning().featureCache && reads > 0 ? std::optional(hits / reads) : std::nullopt;
            allHits += hits;
            allReads += reads;
        }
        run.sampler = samplerNames.at(static_cast<std::size_t>(tuning().sampler));
        run.metrics.set(metric::batches, m_sampler->batchCount());
        run.metrics.set(metric::batchNodes, allReads / m_sampler->batchCount());
        if (const std::optional<CachePolicy> policy = tuning().featureCache;
            tuning().cacheQuota && (!policy || policy == CachePolicy::Lru || policy == CachePolicy::Belady)) {
            run.notes.emplace_back("Its quota has no effect, since that needs a feature cache that pins its rows.");
        }
        if (tuning().featureCache) {
            run.metrics.set(metric::featureHitRate, allHits / allReads);
            run.metrics.set(metric::slowBytes,
                            (allReads - allHits) * static_cast<double>(m_held.columns() * sizeof(float)));
            run.notes.push_back(
                std::format("Its cache holds {}, in front of {}.", formatCount(m_held.rows(), "row"), slowerTier()));
        }
        if (const int hops = hopsOf(problem().model);
            tuning().sampler == SamplerKind::Neighbour && hops > std::ssize(m_batching.fanouts)) {
            run.notes.push_back(
                std::format("The model looks {} hops far, and a batch reaches {}. Give --fanouts one for each hop.",
                            hops, m_batching.fanouts.size()));
        }
        if (problem().samplesByTime()) {
            run.notes.emplace_back(problem().predictsLinks()
                                       ? "Each link samples only the edges and nodes that are earlier than itself."
                                       : "Each seed samples only the edges and nodes that are no later than itself.");
        }
        if (evaluatesInBatches(problem())) {
            run.notes.emplace_back("Evaluation samples its batches as training does.");
        }
        if (const std::optional<double> epsilon = tuning().privacyEpsilon) {
            notePrivacy(problem().privacy, *epsilon, run);
        }
        if (tuning().sampler == SamplerKind::Sign) {
            run.notes.emplace_back(
                "SIGN trains an MLP of its own from seeded weights. Its preparation includes the propagation.");
        }
    }

    Batching m_batching;
    Problem m_computing; ///< with the threads that the pipeline leaves
    BatchProblems m_problems;
    LevelledPlan m_levelled;
    std::unique_ptr<Sampler> m_sampler;
    Random m_epochSeeds;
    Buffer m_held; ///< all the features, or the feature cache's rows
    std::optional<MappedFeatures> m_mapped;
    std::vector<NodeId> m_ranking;
};

} // namespace

std::unique_ptr<Program> makeMinibatchProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
{
    return std::make_unique<MinibatchProgram>(std::move(problem), variant);
}

} // namespace gnnscope
