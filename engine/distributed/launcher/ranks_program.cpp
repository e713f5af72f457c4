#include "engine/distributed/launcher/ranks_program.h"

#include "engine/distributed/launcher/check_plan.h"
#include "engine/distributed/launcher/cutting.h"
#include "engine/distributed/launcher/rank_figures.h"
#include "engine/distributed/launcher/rank_group.h"
#include "engine/graph/summary.h"
#include "engine/kernels/cpu/instruction_set.h"
#include "engine/runtime/cost.h"
#include "engine/workloads/minibatch/problem_samplers.h"
#include "engine/workloads/plan_stages.h"
#include "engine/workloads/planned_program.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <deque>
#include <format>

namespace gnnscope {
namespace {

/// Ranks elsewhere must see it too, as they see a home folder on a cluster.
std::filesystem::path placeOfJobs(const LaunchCommand& command)
{
    if (command.staysHere) {
        return std::filesystem::temp_directory_path();
    }
    std::filesystem::create_directories(cacheFolder() / "jobs");
    return cacheFolder() / "jobs";
}

/// Stands for all ranks of one variant, in the process that compares.
class RanksProgram final : public Program {
public:
    RanksProgram(const Problem& problem, const Variant& variant, const Launch& launch)
        : m_variant(variant),
          m_tuning(variant.tuning()),
          m_problem(m_tuning.maxK > 0 ? withMaxK(problem, m_tuning.maxK) : problem),
          m_command(launchCommandFor(m_tuning.ranks.count, launch)),
          m_room(placeOfJobs(m_command)),
          m_folder(m_room.path())
    {
        const Stopwatch cutting;
        m_cut = cutFor(m_problem, m_tuning);
        m_cuttingMs = cutting.milliseconds();
        writeJob(m_problem, variant, m_cut.ownership, m_folder);
    }

    /// Returns the time of the preparation.
    double start(const Cancellation* cancellation)
    {
        m_group = std::make_unique<RankGroup>(m_command, m_tuning.ranks.count, m_folder);
        m_started = askGroup(Order::Prepare, cancellation);
        if (m_problem.predictsLinks() && m_problem.task == Task::Train && !m_problem.batching) {
            askGroup(Order::Pairs, cancellation, OrderDetails{.pairs = m_problem.objective.trainingPairs});
        }
        return m_cuttingMs + std::ranges::max(m_started, {}, &RankReply::milliseconds).milliseconds;
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        const Plan plan = makePlan(m_problem.model, m_problem.task, m_variant, factsOnRanks(m_problem, m_tuning));
        run.operators = OperatorIndex(m_problem).records(plan);
        run.plans = planStagesOf(m_problem, m_variant);
        run.instructionSet = findInstructionSet(m_tuning.instructionSet).name;
        if (m_problem.batching) {
            run.metrics.setUnavailable(metric::flops, "The ranks' shares of a batch overlap, and are not counted.");
            run.metrics.set(metric::batches, samplerFor(m_problem, SamplerKind::Neighbour)->batchCount());
        } else {
            noteWork(workByOperator(m_problem, plan), run);
            describeOrder(m_problem.dataset->graph, m_cut.ownership.placeOf, run);
        }
        if (m_problem.relations && !m_problem.batching) {
            m_problem.relations->addFigures(run.relations);
        }
        noteRanks(m_problem, plan, m_tuning, m_cut, m_started, run);
        if (m_tuning.ranks.count > 1) {
            const LinkFigures link = ask(Order::MeasureLink, &cancellation).front().link;
            run.metrics.set(metric::linkLatency, link.latencyMs);
            run.metrics.set(metric::linkSpeed, link.gigabits);
        }
    }

    void describeLastPass(Run& run, const Cancellation& cancellation) override
    {
        std::vector<const Replies*> passes;
        std::ranges::transform(m_passes, std::back_inserter(passes), [](const Replies& pass) { return &pass; });
        std::ranges::sort(passes, {}, [](const Replies* pass) { return slowestOf(*pass).milliseconds; });
        notePassOfRanks(*passes[(passes.size() - 1) / 2], ask(Order::Peak, &cancellation), m_tuning, run);
        for (std::size_t op = 0; op < m_computeMs.size(); ++op) {
            if (m_computeMs[op] > 0 && run.operators[op].fusedInto.empty()) {
                run.operators[op].metrics.set(metric::rankCompute, m_computeMs[op]);
            }
        }
    }

    PassResult runPass(const PassTools& tools) override
    {
        constexpr std::size_t mostKept = 32;
        const RankReply& slowest = slowestOf(m_passes.emplace_back(ask(Order::Pass, tools.cancellation)));
        const PassResult result{slowest.milliseconds, slowest.loss, slowest.stages};
        if (m_passes.size() > mostKept) {
            m_passes.pop_front();
        }
        return result;
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        return evidenceFor(planCheck(m_problem), cancellation);
    }
    Evidence gatherWholeEvidence(const Cancellation& cancellation) override
    {
        return evidenceFor(m_problem.batching ? planCheck(m_problem) : CheckPlan{.probe = {.trains = true}},
                           cancellation);
    }

    void rewind() override { ask(Order::Rewind); }

    /// Those of the rank that computed longest.
    std::vector<Span> recordSpans(const Cancellation& cancellation) override
    {
        Replies replies = ask(Order::Spans, &cancellation);
        RankReply& busiest = *std::ranges::max_element(
            replies, {}, [](const RankReply& reply) { return reply.figures.millisecondsIn(RankPhase::Compute); });
        m_computeMs = std::move(busiest.computeMs);
        return std::move(busiest.spans);
    }

    /// Those of the rank that held most.
    ResourceUse recordResources(const Cancellation& cancellation) override
    {
        const auto peakOf = [](const RankReply& reply) {
            return std::ranges::max(reply.resources.points, {}, &ResourcePoint::liveBytes).liveBytes;
        };
        return std::ranges::max(ask(Order::Resources, &cancellation), {}, peakOf).resources;
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        if (m_problem.samplesByTime() && !m_problem.predictsLinks()) {
            // The whole graph would show a node its future.
            const std::unique_ptr<Program> alone = prepareProgram(m_problem, m_variant);
            alone->resume({.weights = weights()});
            return alone->predict(cancellation);
        }
        return joinedOutput(ask(Order::Predict, &cancellation));
    }

    Weights weights() override { return ask(Order::Snapshot).front().snapshot.weights; }
    std::optional<TrainingSnapshot> snapshot() override { return ask(Order::Snapshot).front().snapshot; }
    void resume(const TrainingSnapshot& snapshot) override
    {
        ask(Order::Resume, nullptr, OrderDetails{.snapshot = snapshot});
    }
    void setTrainingPairs(const Pairs& pairs) override { ask(Order::Pairs, nullptr, OrderDetails{.pairs = pairs}); }
    void trimMemory() override { ask(Order::Trim); }
    std::int64_t peakBytes() override
    {
        return std::ranges::max(ask(Order::Peak), {}, [](const RankReply& reply) { return reply.figures.peakBytes; })
            .figures.peakBytes;
    }

private:
    using Replies = std::vector<RankReply>;

    static const RankReply& slowestOf(const Replies& pass)
    {
        return *std::ranges::max_element(pass, {}, &RankReply::milliseconds);
    }

    /// A cancellation may have ended the ranks, which then start again from the first weights.
    Replies ask(Order order, const Cancellation* cancellation = nullptr,
                const std::optional<OrderDetails>& details = {})
    {
        if (cancellation != nullptr) {
            cancellation->throwIfRequested();
        }
        if (!m_group) {
            start(cancellation);
        }
        return askGroup(order, cancellation, details);
    }

    Replies askGroup(Order order, const Cancellation* cancellation, const std::optional<OrderDetails>& details = {})
    {
        const int number = ++m_orders;
        if (details) {
            m_folder.write(number, *details);
        }
        try {
            m_group->order(number, order, cancellation);
        } catch (...) {
            m_group.reset();
            throw;
        }
        Replies replies(m_tuning.ranks.count);
        for (int rank = 0; rank < std::ssize(replies); ++rank) {
            replies[rank] = m_folder.takeReply(number, rank);
        }
        return replies;
    }

    Evidence evidenceFor(const CheckPlan& plan, const Cancellation& cancellation)
    {
        Replies replies = ask(Order::Evidence, &cancellation, OrderDetails{.probe = plan.probe});
        std::vector<float> output = plan.rows.empty() ? joinedOutput(replies) : someOfOutput(replies, plan.rows);
        const auto pass = std::make_shared<TimedPass>(std::move(replies.front().evidence.pass));
        pass->output = std::move(output);

        Evidence evidence{.values = std::vector<const float*>(m_problem.model.operators.size()),
                          .outputRows = std::ssize(pass->output) / outputWidthOf(m_problem),
                          .problem = plan.problem,
                          .subject = plan.subject,
                          .timed = *pass,
                          .loss = plan.probe.trains || m_problem.task != Task::Train ? pass->loss : NAN,
                          .owner = pass};
        evidence.values.back() = pass->output.data();
        for (const std::vector<float>& gradient : pass->gradients) {
            evidence.parameterGradients.push_back(gradient.empty() ? nullptr : gradient.data());
        }
        if (m_tuning.maxK > 0 && !plan.problem) {
            evidence.problem = std::shared_ptr<const Problem>(std::shared_ptr<void>(), &m_problem);
            evidence.subject = "the model with MaxK";
        }
        // bfloat16 keeps eight bits of each number, and an 8-bit integer seven of the largest in its row.
        if (m_tuning.walk.bfloat16 || m_tuning.ranks.haloFormat != HaloFormat::Float32) {
            const bool inBytes = m_tuning.ranks.haloFormat == HaloFormat::Int8;
            evidence.allowance = inBytes ? 0.05 : 0.02;
            evidence.habits.unitOfMessages = inBytes ? 0x1p-6 : 0x1p-8;
        }
        return evidence;
    }

    /// In the file's order.
    std::vector<float> joinedOutput(const Replies& replies) const
    {
        if (m_problem.model.operators.back().domain == Domain::Graphs) {
            return replies.front().evidence.pass.output;
        }
        const Ownership& ownership = m_cut.ownership;
        const std::int64_t width = outputWidthOf(m_problem);
        std::vector<float> rows;
        rows.reserve(ownership.placeOf.size() * width);
        for (const NodeId place : ownership.placeOf) {
            const int rank = ownership.partAt(place);
            const auto first = replies[rank].evidence.pass.output.begin() + ((place - ownership.starts[rank]) * width);
            rows.insert(rows.end(), first, first + width);
        }
        return rows;
    }

    std::vector<float> someOfOutput(const Replies& replies, std::span<const NodeId> wanted) const
    {
        const std::int64_t width = outputWidthOf(m_problem);
        std::vector<float> rows(wanted.size() * width, NAN);
        for (const RankReply& reply : replies) {
            for (std::int64_t row = 0; row < std::ssize(reply.evidence.rows); ++row) {
                const std::int64_t place = std::ranges::find(wanted, reply.evidence.rows[row]) - wanted.begin();
                std::copy_n(&reply.evidence.pass.output[row * width], width, &rows[place * width]);
            }
        }
        return rows;
    }

    Variant m_variant;
    Tuning m_tuning;
    Problem m_problem; ///< with MaxK, if the variant has that
    LaunchCommand m_command;
    TemporaryFolder m_room;
    JobFolder m_folder;
    Cut m_cut;
    double m_cuttingMs = 0;
    std::unique_ptr<RankGroup> m_group;
    int m_orders = 0;
    Replies m_started;
    std::deque<Replies> m_passes;    ///< the latest
    std::vector<double> m_computeMs; ///< by operator, in the latest pass with spans
};

std::string whyNotOnRanks(const Problem& problem, const Variant& variant)
{
    const Tuning tuning = variant.tuning();
    const std::vector<Operator>& operators = problem.model.operators;
    if (const std::map<std::string, std::string> reasons = whyNotOn(problem); reasons.contains("ranks")) {
        return reasons.at("ranks");
    }
    if (tuning.ranks.count > problem.dataset->graph.nodeCount()) {
        return std::format("The graph has only {}.", formatCount(problem.dataset->graph.nodeCount(), "node"));
    }
    if (tuning.mixedPrecision || tuning.tiling.leastFill) {
        return "They take neither precision=mixed nor tiles.";
    }
    if (tuning.sampler != SamplerKind::Neighbour || tuning.featureCache || tuning.pipeline) {
        return "They share neighbour-sampled batches, without feature-cache or pipeline. Their own cache is "
               "remote-cache.";
    }
    if (isEdges(operators.back().domain)) {
        return "They give a row for each node or graph, and this model returns one for each edge.";
    }
    const auto normalizesSources = [](const Operator& op) {
        return op.kind == OperatorKind::BatchNorm && op.domain == Domain::SourcePairs;
    };
    if (problem.task == Task::Train && std::ranges::any_of(operators, normalizesSources)) {
        return "A batch norm over a relation's sources would count a node once for each rank that reads it.";
    }
    if (problem.samplesByTime() && !problem.predictsLinks() && problem.dataset->featuresOnDisk) {
        return "Evaluation by time needs all the features in one process. Name the graph itself, and not its parts.";
    }
    return "";
}

} // namespace

void requireFitForRanks(const Problem& problem, const Variant& variant)
{
    if (const std::string reason = whyNotOnRanks(problem, variant); !reason.empty()) {
        throw InputError(std::format("variant {}: ranks cannot run this. {}", inQuotes(variant.text()), reason));
    }
}

Prepared prepareOnRanks(const Problem& problem, const Variant& variant, const Launch& launch,
                        const Cancellation& cancellation)
{
    requireFitForRanks(problem, variant);
    requireMpi(cancellation);
    auto program = std::make_unique<RanksProgram>(problem, variant, launch);
    const double milliseconds = program->start(&cancellation);
    return {std::move(program), milliseconds};
}

} // namespace gnnscope
