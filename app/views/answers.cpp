#include "app/views/answers.h"

#include "app/findings/findings.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/hot_spots.h"
#include "app/views/labels.h"
#include "app/views/trade_offs.h"
#include "profiling/search_metrics.h"
#include "profiling/stream_metrics.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// What each answer is about.
struct Asked {
    const Comparison& comparison;
    const Focus& focus;
    const Run& run = comparison.runs[focus.run];
    std::string name = titleOf(run);

    bool has(const Metric& metric) const { return run.metrics.value(metric).has_value(); }
    std::string text(const Metric& metric) const { return run.metrics.text(metric); }

    /// ", against 12 MiB for B · cpu", with the nearest reference that has the metric.
    std::string against(const Metric& metric) const
    {
        std::string found;
        for (const std::size_t index : referencesOf(comparison, focus)) {
            if (const Run& other = comparison.runs[index]; other.metrics.value(metric)) {
                found = std::format(", against {} for {}", other.metrics.text(metric), titleOf(other));
            }
        }
        return found;
    }
};

/// The cards speak only of the baseline, which would hide that a change has made things worse.
std::string againstOriginal(const Asked& asked)
{
    const std::vector<std::size_t> references = referencesOf(asked.comparison, asked.focus);
    if (references.empty() || references.back() == 0) {
        return "";
    }
    const Run& other = asked.comparison.runs[references.back()];
    if (!asked.run.speedup || !other.speedup || other.samplesMs.size() != asked.run.samplesMs.size()) {
        return "";
    }
    const Speedup speedup = pairedSpeedup(other.samplesMs, asked.run.samplesMs);
    const auto modelOf = [](const Run& run) {
        const OtherModel model = run.otherModel.value_or(OtherModel());
        return std::pair(model.source, model.settings);
    };
    const std::string name =
        titleOf(other) + (modelOf(other) == modelOf(asked.run) ? "" : ", which runs another model");
    if (speedup.verdict == Verdict::Faster || speedup.verdict == Verdict::Slower) {
        return std::format(" It is {} than {}.", verdictCell(speedup).text, name);
    }
    return std::format(" It is not measurably faster or slower than {}.", name);
}

TabAnswer ofHotSpots(const Asked& asked)
{
    const std::size_t run = asked.focus.run;
    const HotSpots kinds(asked.comparison, {.run = run, .grouping = Grouping::Kind});
    const HotSpots operators(asked.comparison, {.run = run, .grouping = Grouping::Operator});
    if (operators.root().costs[run].milliseconds <= 0) {
        return {asked.run.succeeded() ? std::format("The operators of {} cannot be timed apart.", asked.name) : ""};
    }
    const auto shareOf = [&](const HotSpot& spot) {
        return operators.cellOf(spot, {HotSpots::Shows::Share, run}).text;
    };
    const HotSpot& slowest = operators.root().children.front();
    if (asked.comparison.workload.task == "bfs") {
        return {std::format("The slowest part of the search in {} is {}, with {} of the time.", asked.name,
                            slowest.name, shareOf(slowest))};
    }
    const HotSpot& kind = kinds.root().children.front();
    return {std::format(
        "In {}, the slowest kind of operator is {} ({} of the time), and the slowest operator is {} ({}).{}",
        asked.name, lowercase(kind.name), shareOf(kind), shortened(slowest.name, 60), shareOf(slowest),
        againstOriginal(asked))};
}

TabAnswer ofFindings(const Asked& asked)
{
    const std::vector<Finding> findings = findingsOf(asked.comparison);
    if (findings.empty()) {
        return {"No bottleneck with a known remedy was found.", Source::Estimated};
    }
    const auto best = std::ranges::find_if(findings, [](const Finding& finding) { return !finding.measured; });
    if (best == findings.end()) {
        return {"Every remedy that was found has been tried in one of the variants. Its measured gain stands beside "
                "its estimate.",
                Source::Estimated};
    }
    return {std::format("The largest bottleneck whose remedy is untried is in {}. {} {}.",
                        titleOf(asked.comparison.runs[best->run]), best->sentence, gainSentence(best->gain)),
            Source::Estimated};
}

/// The name of the longest of some parts, and its share of them all.
std::pair<std::string, std::string> longestOf(const std::map<std::string, double>& parts)
{
    double all = 0;
    std::ranges::for_each(parts, [&](const auto& part) { all += part.second; });
    const auto longest = std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
    return all > 0 ? std::pair(longest->first, formatShare(longest->second / all))
                   : std::pair<std::string, std::string>();
}

TabAnswer ofSteps(const Asked& asked)
{
    constexpr std::array phases{"the data loader", "the forward pass", "the backward pass", "the optimizer",
                                "the time between the phases"};
    std::map<std::string, double> parts;
    for (const TracedStep& step : asked.run.trace.value_or(TraceFigures()).steps) {
        for (std::size_t phase = 0; phase < phases.size(); ++phase) {
            parts[phases.at(phase)] += step.phases.at(phase).hostMs;
        }
    }
    const auto [phase, share] = longestOf(parts);
    return {
        phase.empty()
            ? "The trace has no operators of PyTorch, or an earlier release imported it, so it has no steps to show."
            : std::format("One step of {} takes {}. On the CPU, its longest part is {}, with {}.", asked.name,
                          asked.text(metric::medianTime), phase, share)};
}

TabAnswer ofBatches(const Asked& asked)
{
    std::map<std::string, double> parts;
    for (const Metric* stage :
         {&metric::sampleTime, &metric::gatherTime, &metric::transferTime, &metric::computeTime}) {
        parts[lowercase(stage->label)] = asked.run.metrics.value(*stage).value_or(0);
    }
    const auto [stage, share] = longestOf(parts);
    return {stage.empty() ? ""
                          : std::format("An epoch of {} takes {}. Its longest stage is {}, with {}.", asked.name,
                                        asked.text(metric::medianTime), stage, share)};
}

TabAnswer ofStream(const Asked& asked)
{
    return {asked.has(metric::eventRate) ? std::format("{} processes {} events per second{}.", asked.name,
                                                       asked.text(metric::eventRate), asked.against(metric::eventRate))
                                         : ""};
}

TabAnswer ofSearch(const Asked& asked)
{
    const std::optional<SearchFigures>& search = asked.run.search;
    if (!search || search->levels.empty()) {
        return {};
    }
    const auto widest = std::ranges::max_element(search->levels, {}, &LevelRecord::frontier);
    return {std::format("From node {} the search has {}. The widest is level {} with {}, where {} uses the {} kernel.",
                        search->source, formatCount(std::ssize(search->levels), "level"),
                        widest - search->levels.begin(), formatCount(widest->frontier, "node"), asked.name,
                        search->candidates[widest->chosen]),
            Source::Counted};
}

TabAnswer ofTraining(const Asked& asked)
{
    for (const Metric* score :
         {&metric::testPrecision, &metric::testMrr, &metric::testAccuracy, &metric::testError, &metric::finalLoss}) {
        if (asked.has(*score)) {
            return {std::format("{} {}, the {} of {} is {}{}.",
                                score == &metric::finalLoss ? "After" : "At the epoch that validates best in",
                                formatCount(std::ssize(asked.run.epochs), "epoch"),
                                score == &metric::testMrr ? "test MRR" : lowercase(score->label), asked.name,
                                asked.text(*score), asked.against(*score))};
        }
    }
    return {};
}

TabAnswer ofTimeline(const Asked& asked)
{
    if (asked.run.imported) {
        return {"Time runs to the right, and each block is a call. The widest blocks in the lowest rows are where the "
                "time goes."};
    }
    return {
        asked.has(metric::imbalance)
            ? std::format(
                  "In {}, the busiest thread works {} as long as the average one. At 1× no thread waits for another.",
                  asked.name, asked.text(metric::imbalance))
            : ""};
}

TabAnswer ofGpu(const Asked& asked)
{
    return {asked.has(metric::idleTime)
                ? std::format("In one pass of {}, the GPU is busy for {} and idle for {}.", asked.name,
                              asked.text(metric::busyTime), asked.text(metric::idleTime))
                : ""};
}

TabAnswer ofCaches(const Asked& asked)
{
    if (!asked.has(metric::l1HitRate)) {
        return {"Only our own CPU kernels can be simulated, so select a variant on the engine.", Source::Simulated};
    }
    if (asked.run.metrics.value(metric::memoryTraffic) > 0) {
        return {std::format("One pass of {} fetches {} from main memory{}.", asked.name,
                            asked.text(metric::memoryTraffic), asked.against(metric::memoryTraffic)),
                Source::Simulated};
    }
    return {asked.has(metric::l1Misses)
                ? std::format("{} misses L1 {} times{}.{}", asked.name, asked.text(metric::l1Misses),
                              asked.against(metric::l1Misses),
                              asked.has(metric::memoryTraffic) ? " All of its data fits in the caches." : "")
                : "",
            Source::Simulated};
}

TabAnswer ofRoofline(const Asked& asked)
{
    const OperatorRecord* op = slowestOperator(asked.run);
    const std::optional<Roofs>& roofs = asked.comparison.roofs;
    const double flops = op != nullptr ? op->metrics.value(metric::flops).value_or(0) : 0;
    const double bytes = op != nullptr ? op->metrics.value(metric::leastBytes).value_or(0) : 0;
    if (!roofs || flops <= 0 || bytes <= 0) {
        return {};
    }
    const double ridge = asked.run.onGpu && roofs->gpuGigabytes > 0 ? roofs->gpuGigaflops / roofs->gpuGigabytes
                                                                    : roofs->gigaflops / roofs->memoryGigabytes;
    return {std::format("The slowest operator of {}, {}, has an arithmetic intensity of {} FLOPs per byte. This "
                        "machine can do {} FLOPs in the time that it fetches one byte, so the operator is {}.",
                        asked.name, op->name, formatSignificant(flops / bytes), formatSignificant(ridge),
                        flops / bytes < ridge ? "memory-bound" : "compute-bound"),
            Source::Counted};
}

TabAnswer ofMemory(const Asked& asked)
{
    return {asked.has(metric::livePeak)
                ? std::format(
                      "At its peak, {} has {} in use{}. With the freed buffers that it keeps for reuse, it holds {}.",
                      asked.name, asked.text(metric::livePeak), asked.against(metric::livePeak),
                      asked.text(metric::peakMemory))
                : ""};
}

TabAnswer ofTiles(const Asked& asked)
{
    return {asked.has(metric::tileCount) ? std::format("{} needs {} tiles, which are {} full on average.", asked.name,
                                                       asked.text(metric::tileCount), asked.text(metric::tileFill))
                                         : "",
            Source::Counted};
}

TabAnswer ofGraph(const Asked& asked)
{
    const std::string span =
        asked.has(metric::edgeSpan)
            ? std::format(" In {}, the ids of an edge's two nodes lie {} apart on average{}.", asked.name,
                          asked.text(metric::edgeSpan), asked.against(metric::edgeSpan))
            : "";
    return {graphText(asked.comparison.graph) + "." + span, Source::Counted};
}

TabAnswer ofModel(const Asked& asked)
{
    const auto forward = [](const OperatorRecord& op) { return op.phase == PassPhase::Forward; };
    const auto all = std::ranges::count_if(asked.run.operators, forward);
    const auto fused = std::ranges::count_if(
        asked.run.operators, [&](const OperatorRecord& op) { return forward(op) && !op.fusedInto.empty(); });
    return {all > 0 ? std::format("The forward pass has {}, of which {} fuses {} into others.",
                                  formatCount(all, "operator"), asked.name, fused)
                    : "",
            Source::Counted};
}

TabAnswer ofDegrees(const Asked& asked)
{
    const std::vector<DegreeBand>& degrees = asked.comparison.graph.degrees;
    const std::span bands = std::span(asked.run.bands).first(std::min(asked.run.bands.size(), degrees.size()));
    if (bands.empty() || degrees.empty()) {
        return {};
    }
    const bool ofBatches = asked.comparison.workload.task == "minibatch";
    std::vector<std::string> rates;
    for (std::size_t index = 0; index < bands.size(); ++index) {
        if (const std::optional<double> rate = ofBatches ? bands[index].featureHitRate : bands[index].hitRate;
            rate && degrees[index].nodes * 100 >= asked.comparison.graph.nodes) {
            rates.push_back(
                std::format("{} for nodes with an in-degree of {}", formatShare(*rate), bandText(degrees[index])));
        }
    }
    if (rates.size() > 1) {
        return {std::format("In {}, the {} hit rate is {}, and {}.", asked.name,
                            ofBatches ? "feature cache's" : "aggregations' cache", rates.front(), rates.back()),
                ofBatches ? Source::Counted : Source::Simulated};
    }
    const auto busiest = std::ranges::max_element(bands, {}, &BandFigures::messages);
    const DegreeBand& band = degrees[busiest - bands.begin()];
    return {std::format("Nodes with an in-degree of {} receive the most messages. They are {} of all nodes.",
                        bandText(band),
                        formatShare(static_cast<double>(band.nodes) /
                                    static_cast<double>(std::max<std::int64_t>(1, asked.comparison.graph.nodes)))),
            Source::Counted};
}

TabAnswer ofTradeOffs(const Asked& asked)
{
    const std::string verdict = verdictOnTradeOffs(asked.comparison);
    return verdict.empty() ? ofDegrees(asked) : TabAnswer{verdict};
}

TabAnswer ofDistribution(const Asked& asked)
{
    if (asked.has(metric::networkWait)) {
        return {std::format("A pass of {} takes {} on {}. A rank waits for {} of that, and all of them send {}.",
                            asked.name, asked.text(metric::medianTime),
                            formatCount(std::ssize(asked.run.ranks), "rank"), asked.text(metric::networkWait),
                            asked.text(metric::networkBytes)),
                Source::Measured};
    }
    if (!asked.has(metric::distributedTime)) {
        return {"Switch Ranks on to measure a distributed run, or choose two or more machines to estimate one.",
                Source::Estimated};
    }
    return {std::format("On {}, a pass of {} would take about {}, against {} here.",
                        formatCount(asked.comparison.whatIf.parts, "machine"), asked.name,
                        asked.text(metric::distributedTime), asked.text(metric::medianTime)),
            Source::Estimated};
}

} // namespace

TabAnswer answerOf(std::string_view tab, const Comparison& comparison, const Focus& focus)
{
    static const std::map<std::string_view, TabAnswer (*)(const Asked&)> answers{{"Compare", ofHotSpots},
                                                                                 {"Findings", ofFindings},
                                                                                 {"Steps", ofSteps},
                                                                                 {"Batches", ofBatches},
                                                                                 {"Temporal", ofStream},
                                                                                 {"Traversal", ofSearch},
                                                                                 {"Training", ofTraining},
                                                                                 {"Timeline", ofTimeline},
                                                                                 {"GPU", ofGpu},
                                                                                 {"Cache", ofCaches},
                                                                                 {"Roofline", ofRoofline},
                                                                                 {"Memory", ofMemory},
                                                                                 {"GPU tiles", ofTiles},
                                                                                 {"Graph", ofGraph},
                                                                                 {"Model", ofModel},
                                                                                 {"Trade-offs", ofTradeOffs},
                                                                                 {"Distributed", ofDistribution}};
    const auto found = answers.find(tab);
    return found != answers.end() ? found->second({comparison, focus}) : TabAnswer();
}

} // namespace gnnscope
