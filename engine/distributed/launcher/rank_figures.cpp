#include "engine/distributed/launcher/rank_figures.h"

#include "engine/distributed/halo_rows.h"
#include "engine/distributed/rank/batch_shares.h"
#include "engine/graph/partition.h"
#include "support/quantities.h"

#include <format>
#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

void noteMachines(Run& run)
{
    std::map<std::string, std::pair<int, int>> ranksAndThreads;
    for (const RankFigures& rank : run.ranks) {
        ++ranksAndThreads[rank.host].first;
        ranksAndThreads[rank.host].second += rank.threads;
    }
    const auto [ranks, threads] = std::ranges::max(ranksAndThreads | std::views::values);
    if (ranksAndThreads.size() > 1) {
        run.notes.push_back(std::format("Its {} ranks run on {} machines.", run.ranks.size(), ranksAndThreads.size()));
    } else {
        run.notes.push_back(std::format("It runs as {} on one machine, with {} each.", formatCount(ranks, "rank"),
                                        formatCount(threads / ranks, "thread")));
    }
    if (ranks > thisMachine().cores) {
        run.notes.push_back(std::format("Its {} ranks on one machine outnumber the {}, so they take turns, and much of "
                                        "their waiting is for a core.",
                                        ranks, formatCount(thisMachine().cores, "core")));
    }
}

} // namespace

void noteRanks(const Problem& problem, const Plan& plan, const Tuning& tuning, const Cut& cut,
               std::span<const RankReply> started, Run& run)
{
    std::ranges::transform(started, std::back_inserter(run.ranks), &RankReply::figures);
    const Dataset& dataset = *problem.dataset;
    std::vector<int> partOf;
    std::ranges::transform(cut.ownership.placeOf, std::back_inserter(partOf),
                           [&](NodeId place) { return cut.ownership.partAt(place); });
    run.partitioning = countPartitioning(dataset.graph, partOf, cut.ownership.parts());
    run.partitioning->method = cut.method;

    noteMachines(run);
    if (dataset.featuresOnDisk && !cut.isStored) {
        run.notes.push_back(std::format(
            "The folder has {} by {}, so the graph is cut anew, and each rank reads its features from several.",
            formatCount(dataset.parts->ownership.parts(), "part"), dataset.parts->method));
    }
    if (tuning.ranks.overlap && std::ranges::none_of(plan.steps, &Step::overlapsHalo)) {
        run.notes.emplace_back(
            "It overlaps nothing. That takes a plain sum or mean which is the only reader of its halo, and "
            "whose input is not the features, since their halo is fetched only once.");
    }
    const auto isSummedHalo = [](const Step& step) { return exchangesHalo(step) && isOnlySummed(step); };
    if (tuning.ranks.boundaryPercent < 100 && std::ranges::none_of(plan.steps, isSummedHalo)) {
        run.notes.emplace_back("It samples no boundary, since that is for halos which only sums and means read.");
    }
    if (problem.batching && sharesHaveAllNodes(problem.model)) {
        run.notes.emplace_back("Batch norm takes its statistics from the whole batch, so every rank computes all of "
                               "it, and more ranks are no faster.");
    }
}

void notePassOfRanks(std::span<const RankReply> pass, std::span<const RankReply> peaks, const Tuning& tuning, Run& run)
{
    const auto total = [&](const auto& term) {
        double sum = 0;
        std::ranges::for_each(pass,
                              [&](const RankReply& reply) { sum += static_cast<double>(std::invoke(term, reply)); });
        return sum;
    };
    const auto meanMs = [&](RankPhase phase) {
        return total([&](const RankReply& reply) { return reply.figures.millisecondsIn(phase); }) /
               static_cast<double>(pass.size());
    };
    double busiestMs = 0;
    for (std::size_t rank = 0; rank < pass.size(); ++rank) {
        RankFigures& figures = run.ranks[rank];
        figures.phaseMs = pass[rank].figures.phaseMs;
        figures.spans = pass[rank].figures.spans;
        figures.bytesTo = pass[rank].figures.bytesTo;
        figures.peakBytes = peaks[rank].figures.peakBytes;
        figures.residentBytes = peaks[rank].figures.residentBytes;
        busiestMs = std::max(busiestMs, figures.millisecondsIn(RankPhase::Compute));
    }

    Readings& readings = run.metrics;
    const auto sentBy = [](const RankReply& reply) {
        return std::reduce(reply.figures.bytesTo.begin(), reply.figures.bytesTo.end(), reply.reducedBytes);
    };
    readings.set(metric::networkBytes, total(sentBy));
    readings.set(metric::haloBytes, total(&RankReply::haloBytes));
    readings.set(metric::networkRounds, static_cast<double>(pass.front().waits));
    readings.set(metric::rankCompute, busiestMs);
    readings.set(metric::rankPacking, meanMs(RankPhase::Pack));
    readings.set(metric::networkWait, meanMs(RankPhase::Wait));
    readings.set(metric::allReduceTime, meanMs(RankPhase::AllReduce));
    readings.set(metric::rankImbalance, busiestMs / meanMs(RankPhase::Compute));
    if (tuning.ranks.remoteCachePercent > 0 && total(&RankReply::remoteReads) > 0) {
        readings.set(metric::remoteHitRate, total(&RankReply::cacheHits) / total(&RankReply::remoteReads));
    }
}

} // namespace gnnscope
