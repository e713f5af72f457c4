#include "app/cli/json_output.h"

#include "app/findings/findings.h"
#include "app/findings/script_lines.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/repeat_command.h"
#include "profiling/records_json.h"
#include "support/json.h"

#include <nlohmann/json.hpp>

#include <iostream>

namespace gnnscope {
namespace {

using nlohmann::json;

json orNull(const std::optional<double>& value)
{
    return value ? json(*value) : json();
}

json metricsJson(const Readings& readings)
{
    json all = json::object();
    for (const auto& [key, reading] : readings.byKey) {
        if (const Metric* described = findMetric(key)) {
            all[key] = {{"value", orNull(reading.value)},
                        {"unit", nameOf(described->unit)},
                        {"source", nameOf(readings.sourceOf(*described))}};
            if (!reading.value) {
                all[key]["unavailable"] = reading.reason;
            }
        }
    }
    return all;
}

json speedupJson(const std::optional<Speedup>& speedup)
{
    if (!speedup) {
        return {};
    }
    const std::optional<Interval>& interval = speedup->interval;
    return {{"median", speedup->median},
            {"low", interval ? json(interval->low) : json()},
            {"high", interval ? json(interval->high) : json()},
            {"verdict", nameOf(speedup->verdict)}};
}

json checkJson(const std::optional<Check>& check)
{
    if (!check) {
        return {{"passed", false}, {"max_error", nullptr}};
    }
    return {{"passed", check->passed},
            {"max_error", orNull(check->maxError)},
            {"tolerance", check->tolerance},
            {"method", check->method}};
}

void addCacheFigures(const Comparison& comparison, const Run& run, json& result)
{
    for (std::size_t index = 0; index < std::min(run.arrays.size(), arrayNames.size()); ++index) {
        result["arrays"][arrayNames.at(index)] = metricsJson(run.arrays[index]);
    }
    for (const ReuseBin& bin : run.reuses) {
        result["reuse_distances"].push_back({{"bytes", bin.bytes}, {"share", bin.share}});
    }
    for (const MissCurvePoint& point : run.missCurve) {
        result["miss_curve"].push_back({{"cache_bytes", point.cacheBytes}, {"miss_rate", point.missRate}});
    }
    if (run.tiles) {
        result["multiprocessor_loads"] = {{"unbalanced", run.tiles->plainLoads},
                                          {"balanced", run.tiles->balancedLoads}};
    }
    for (const PolicyCurve& curve : run.policies) {
        result["feature_cache_curves"][curve.policy] = curve.points;
    }
    for (std::size_t index = 0; index < std::min(run.bands.size(), comparison.graph.degrees.size()); ++index) {
        const DegreeBand& band = comparison.graph.degrees[index];
        const BandFigures& figures = run.bands[index];
        result["degree_bands"].push_back({{"lowest", band.lowest},
                                          {"highest", band.highest},
                                          {"nodes", band.nodes},
                                          {"messages", figures.messages},
                                          {"hit_rate", orNull(figures.hitRate)},
                                          {"feature_cache_hit_rate", orNull(figures.featureHitRate)},
                                          {"accuracy", orNull(figures.accuracy)}});
    }
}

json scriptJson(const Comparison& comparison, const std::string& variant)
{
    const std::string lines = scriptLines(comparison, variant);
    return lines.empty() ? json() : json(lines);
}

json findingJson(const Comparison& comparison, const Finding& finding)
{
    const std::optional<Gain>& gain = finding.gain;
    return {{"rule", finding.rule},
            {"in", comparison.runs[finding.run].variant},
            {"sentence", finding.sentence},
            {"evidence", finding.evidence},
            {"remedy", finding.remedy},
            {"variant", finding.variant.empty() ? json() : json(finding.variant)},
            {"predicted_speedup", gain ? json(gain->likely) : json()},
            {"predicted_low", gain ? json(gain->low) : json()},
            {"predicted_high", gain ? json(gain->high) : json()},
            {"script", scriptJson(comparison, finding.variant)},
            {"measured_speedup", speedupJson(finding.measured)}};
}

json tracedTimeJson(const TracedTime& time)
{
    return {{"host_ms", time.hostMs}, {"gpu_ms", time.gpuMs}};
}

void addTraceFigures(const TraceFigures& figures, json& result)
{
    const auto placeOrNull = [](int place) { return place >= 0 ? json(place) : json(); };
    result["steps"] = result["modules"] = result["calls"] = json::array();
    for (const TracedModule& module : figures.modules) {
        result["modules"].push_back({{"name", module.name}, {"parent", placeOrNull(module.parent)}});
    }
    for (const TracedStep& step : figures.steps) {
        json entry{{"name", step.name}, {"ms", step.milliseconds}, {"modules", json::array()}};
        for (std::size_t phase = 0; phase < step.phases.size(); ++phase) {
            entry["phases"][stepPhaseNames.at(phase)] = tracedTimeJson(step.phases.at(phase));
        }
        for (const ModuleTime& time : step.modules) {
            entry["modules"].push_back({{"module", time.module},
                                        {"calls", time.calls},
                                        {"forward", tracedTimeJson(time.forward)},
                                        {"backward", tracedTimeJson(time.backward)}});
        }
        result["steps"].push_back(std::move(entry));
    }
    for (const TracedCall& call : figures.calls) {
        result["calls"].push_back({{"name", call.name},
                                   {"phase", stepPhaseNames.at(static_cast<std::size_t>(call.phase))},
                                   {"module", placeOrNull(call.module)},
                                   {"calls", call.calls},
                                   {"time", tracedTimeJson(call.time)}});
    }
}

void addOwnFindings(const Comparison& comparison, const Run& run, json& result)
{
    result["findings"] = json::array();
    for (const Finding& finding : findingsOf(comparison)) {
        if (comparison.runs[finding.run].slot == run.slot) {
            result["findings"].push_back(findingJson(comparison, finding));
        }
    }
}

void addStudies(const Comparison& comparison, json& result)
{
    for (const Finding& finding : findingsOf(comparison)) {
        result["findings"].push_back(findingJson(comparison, finding));
    }
    for (const AblationStep& step : comparison.ablation) {
        result["ablation"].push_back({{"optimization", step.optimization},
                                      {"variant", step.variant},
                                      {"ms", step.milliseconds},
                                      {"added", speedupJson(step.added)},
                                      {"removed", speedupJson(step.removed)}});
    }
    for (const TuningTrial& trial : comparison.trials) {
        result["trials"].push_back({{"variant", trial.variant},
                                    {"ms", trial.milliseconds},
                                    {"prepare_ms", trial.prepareMs},
                                    {"samples", trial.samples},
                                    {"error", orNull(trial.error)},
                                    {"outcome", trial.outcome}});
    }
    if (const std::optional<Roofs>& roofs = comparison.roofs) {
        result["roofs"] = {{"gflops", roofs->gigaflops},
                           {"cache_gb_per_s", roofs->cacheGigabytes},
                           {"memory_gb_per_s", roofs->memoryGigabytes}};
    }
}

void addRanks(const Run& run, json& result)
{
    for (const RankFigures& rank : run.ranks) {
        result["ranks"].push_back({{"host", rank.host},
                                   {"threads", rank.threads},
                                   {"nodes", rank.nodes},
                                   {"edges", rank.edges},
                                   {"halo_nodes", rank.haloNodes},
                                   {"compute_ms", rank.millisecondsIn(RankPhase::Compute)},
                                   {"pack_ms", rank.millisecondsIn(RankPhase::Pack)},
                                   {"wait_ms", rank.millisecondsIn(RankPhase::Wait)},
                                   {"all_reduce_ms", rank.millisecondsIn(RankPhase::AllReduce)},
                                   {"bytes_to", rank.bytesTo},
                                   {"peak_bytes", rank.peakBytes},
                                   {"resident_bytes", rank.residentBytes}});
    }
    for (const ScalingPoint& point : run.scaling) {
        result["estimated_scaling"].push_back({{"ranks", point.ranks},
                                               {"compute_ms", point.computeMs},
                                               {"without_overlap_ms", point.withoutOverlapMs},
                                               {"with_overlap_ms", point.withOverlapMs}});
    }
}

void addTradeOffs(const Run& run, json& result)
{
    for (const GroupFigures& group : run.tradeOffs.groups) {
        result["groups"].push_back({{"name", group.name},
                                    {"nodes", group.nodes},
                                    {"test_nodes", group.testNodes},
                                    {"accuracy", orNull(group.accuracy)},
                                    {"feature_hit_rate", orNull(group.featureHitRate)}});
    }
    if (const DamageCurves& damage = run.tradeOffs.damage; !damage.shares.empty()) {
        result["robustness"] = {{"shares", damage.shares},
                                {"edges_dropped", damage.withEdgesDropped},
                                {"noisy_features", damage.withNoisyFeatures}};
    }
    if (!run.tradeOffs.bySeed.empty()) {
        result["by_seed"] = run.tradeOffs.bySeed;
    }
}

} // namespace

json inspectJson(const GraphSummary& graph)
{
    json result{{"nodes", graph.nodes},
                {"edges", graph.edges},
                {"distinct_edges", graph.distinctEdges},
                {"self_loops", graph.selfLoops},
                {"isolated_nodes", graph.isolatedNodes},
                {"symmetric", graph.symmetric},
                {"weighted", graph.weighted},
                {"features", graph.features()},
                {"node_features", graph.nodeFeatures},
                {"edge_features", graph.edgeFeatures},
                {"model_inputs", graph.inputWidth},
                {"classes", graph.classes},
                {"targets", graph.targets},
                {"split", graph.split},
                {"graphs", graph.graphs},
                {"events", graph.events},
                {"first_time", graph.events > 0 ? json(graph.firstTime) : json()},
                {"last_time", graph.events > 0 ? json(graph.lastTime) : json()},
                {"format", graph.format},
                {"assumptions", graph.assumptions},
                {"warnings", graph.warnings}};
    for (const NodeTypeSummary& type : graph.nodeTypes) {
        result["node_types"][type.name] = type.nodes;
        result["node_type_features"][type.name] = type.features;
    }
    for (const EdgeTypeSummary& type : graph.edgeTypes) {
        result["edge_types"][graph.nameOf(type)] = type.edges;
    }
    return result;
}

json runJson(const Comparison& comparison, const Run& run)
{
    const std::optional<double> peak = run.metrics.value(metric::peakMemory);
    json result{{"id", run.id},
                {"comparison", comparison.id},
                {"variant", run.variant},
                {"median_ms", orNull(run.metrics.value(metric::medianTime))},
                {"prepare_ms", orNull(run.metrics.value(metric::prepareTime))},
                {"peak_bytes", peak ? json(static_cast<std::int64_t>(*peak)) : json()},
                {"speedup", speedupJson(run.speedup)},
                {"check", run.imported ? json() : checkJson(run.check)},
                {"script", run.imported ? json() : scriptJson(comparison, run.variant)},
                {"notes", run.notes},
                {"metrics", metricsJson(run.metrics)},
                {"samples_ms", run.samplesMs}};
    result["name"] = variantNameOf(run);
    addRanks(run, result);
    addTradeOffs(run, result);
    if (const std::optional<OtherModel>& other = run.otherModel) {
        result["other_model"] = {{"name", other->name}, {"settings", other->settings}};
    }
    if (!run.failure.empty()) {
        result["failure"] = run.failure;
    }
    if (!run.divergence.empty()) {
        result["diverged"] = run.divergence;
    }
    for (const Epoch& epoch : run.epochs) {
        result["epochs"].push_back({{"elapsed_ms", epoch.elapsedMs},
                                    {"loss", orNull(epoch.loss)},
                                    {"train", orNull(epoch.trainingScore)},
                                    {"validation", orNull(epoch.validationScore)},
                                    {"test", orNull(epoch.testScore)}});
    }
    addCacheFigures(comparison, run, result);
    if (run.trace) {
        addTraceFigures(*run.trace, result);
        addOwnFindings(comparison, run, result);
    }
    for (const StageCounts& stage : run.stream.value_or(StreamFigures()).stages) {
        result["layers"].push_back({{"requested", stage.requested},
                                    {"distinct", stage.distinct},
                                    {"memo_hits", stage.recalled},
                                    {"computed", stage.computed},
                                    {"edges", stage.edges}});
    }
    const SearchFigures search = run.search.value_or(SearchFigures());
    for (const LevelRecord& level : search.levels) {
        json times = json::object();
        for (std::size_t candidate = 0; candidate < level.milliseconds.size(); ++candidate) {
            times[search.candidates[candidate]] = orNull(level.milliseconds[candidate]);
        }
        result["levels"].push_back({{"frontier", level.frontier},
                                    {"frontier_edges", level.frontierEdges},
                                    {"examined", level.examined},
                                    {"kernel", search.candidates[level.chosen]},
                                    {"best", search.candidates[level.best]},
                                    {"moved_bytes", level.movedBytes},
                                    {"candidates_ms", times}});
    }
    for (const OperatorRecord& op : run.operators) {
        const OperatorRecord& forward = op.forward >= 0 ? run.operators[op.forward] : op;
        const SourceLine source = sourceLineOf(comparison, run, op);
        const std::string& text = source.modulePlace.empty() ? source.text : source.moduleText;
        result["operators"].push_back(
            {{"name", op.name},
             {"phase", std::array{json(), json("forward"), json("backward")}.at(static_cast<std::size_t>(op.phase))},
             {"kind", forward.kind.empty() ? json() : json(forward.kind)},
             {"width", forward.width > 0 ? json(forward.width) : json()},
             {"line", forward.line > 0 ? json(forward.line) : json()},
             {"source", source.modulePlace.empty() ? json() : json(source.modulePlace)},
             {"source_text", text.empty() ? json() : json(text)},
             {"fused_into", op.fusedInto.empty() ? json() : json(op.fusedInto)},
             {"metrics", metricsJson(op.metrics)}});
    }
    return result;
}

json comparisonJson(const Comparison& comparison)
{
    json result{{"comparison", comparison.id},
                {"runs", json::array()},
                {"findings", json::array()},
                {"graph", inspectJson(comparison.graph)},
                {"rounds", comparison.rounds},
                {"notes", notesOf(comparison)},
                {"command", repeatCommand(comparison)},
                {"cut_short", comparison.cutShort}};
    addStudies(comparison, result);
    for (const Partitioning& each : comparison.partitionings) {
        result["partitions"][each.method] = {{"cut_edges", each.cutEdges},
                                             {"halo_nodes", each.haloNodes},
                                             {"largest_halo", each.largestHalo},
                                             {"most_nodes", each.mostNodes},
                                             {"most_edges", each.mostEdges}};
    }
    for (const Run& run : comparison.runs) {
        result["runs"].push_back(runJson(comparison, run));
    }
    return result;
}

void printJson(const json& json)
{
    std::cout << jsonText(json, 2) << '\n';
}

} // namespace gnnscope
