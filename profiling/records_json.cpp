#include "profiling/records_json.h"

#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>

/// Members are stored under their own names, so renaming one changes the workspace format.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define GNNSCOPE_JSON_RECORD(Type, ...)                                                                                \
    void to_json(nlohmann::json& json, const Type& record)                                                             \
    {                                                                                                                  \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GNNSCOPE_JSON_WRITE, __VA_ARGS__))                                    \
    }                                                                                                                  \
    void from_json(const nlohmann::json& json, Type& record)                                                           \
    {                                                                                                                  \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GNNSCOPE_JSON_READ, __VA_ARGS__))                                     \
        upgrade(json, record);                                                                                         \
        validate(record);                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define GNNSCOPE_JSON_WRITE(member) write(json, #member, record.member);
#define GNNSCOPE_JSON_READ(member) read(json, #member, record.member);

namespace gnnscope {
namespace {

// These are not inlined, so that each type's code is compiled once and not for each of hundreds of members.

template <class Value>
[[gnu::noinline]] void write(nlohmann::json& json, const char* key, const Value& value)
{
    json[key] = value;
}

template <class Value>
[[gnu::noinline]] void write(nlohmann::json& json, const char* key, const std::optional<Value>& value)
{
    json[key] = value ? nlohmann::json(*value) : nlohmann::json();
}

template <class Value>
[[gnu::noinline]] void read(const nlohmann::json& json, const char* key, Value& value)
{
    if (const auto found = json.find(key); found != json.end()) {
        found->get_to(value);
    }
}

template <class Value>
[[gnu::noinline]] void read(const nlohmann::json& json, const char* key, std::optional<Value>& value)
{
    if (const auto found = json.find(key); found != json.end() && !found->is_null()) {
        found->get_to(value.emplace());
    }
}

/// The library's own way inserts one item at a time, which takes far more code for each type.
template <class Item>
[[gnu::noinline]] void read(const nlohmann::json& json, const char* key, std::vector<Item>& items)
{
    if (const auto found = json.find(key); found != json.end()) {
        const auto& stored = found->get_ref<const nlohmann::json::array_t&>();
        items = std::vector<Item>(stored.size());
        for (std::size_t index = 0; index < items.size(); ++index) {
            stored[index].get_to(items[index]);
        }
    }
}

void read(const nlohmann::json& json, const char* key, std::vector<std::optional<double>>& values)
{
    for (const nlohmann::json& item : json.value(key, nlohmann::json::array())) {
        values.push_back(item.is_null() ? std::nullopt : std::optional(item.get<double>()));
    }
}

void require(bool condition, const char* fault)
{
    if (!condition) {
        throw std::runtime_error(fault);
    }
}

/// Fills in what an earlier release stored in another way.
template <class Record>
void upgrade(const nlohmann::json& /*json*/, Record& /*record*/)
{
}

/// The first release kept an operator's rows and width as text, and its kind only in its name.
void upgrade(const nlohmann::json& json, OperatorRecord& op)
{
    const std::string shape = json.value("shape", "");
    if (shape.empty()) {
        return;
    }
    op.phase = PassPhase::Forward;
    op.width = parseNumber<int>(shape.substr(shape.rfind(' ') + 1)).value_or(0);
    for (const RowSet rows : {RowSet::Nodes, RowSet::Edges, RowSet::LoopedEdges, RowSet::Graphs, RowSet::Recipients}) {
        if (shapeText(rows, op.width) == shape) {
            op.rows = rows;
        }
    }
    for (const char* kind : {"bias", "relu", "add"}) {
        if (op.name.ends_with(kind)) {
            op.kind = kind;
        }
    }
}

void upgrade(const nlohmann::json& json, Run& run)
{
    if (json.contains("onGpu")) {
        return;
    }
    run.onGpu = run.metrics.find(metric::uploadTime) != nullptr;
    std::map<std::string, int> forwardOf;
    for (int index = 0; index < std::ssize(run.operators); ++index) {
        OperatorRecord& op = run.operators[index];
        if (const auto found = forwardOf.find(op.name); found != forwardOf.end()) {
            op.phase = PassPhase::Backward;
            op.forward = found->second;
        }
        forwardOf[op.name + " (backward)"] = index;
    }
}

template <class Record>
void validate(const Record& /*record*/)
{
}

void validate(const AdjacencyPicture& picture)
{
    require(picture.side >= 0 && std::int64_t{picture.side} * picture.side == std::ssize(picture.shades),
            "an adjacency picture has the wrong size");
}

bool isPlaceIn(int place, const auto& items)
{
    return place >= 0 && place < std::ssize(items);
}

void validate(const StreamFigures& figures)
{
    for (const DrawnPair& pair : figures.drawn) {
        require(pair.parent >= -1 && pair.parent < &pair - figures.drawn.data() &&
                    isPlaceIn(pair.stage, figures.stages) && pair.fate <= DrawnPair::Fate::Recalled,
                "a drawn pair belongs to no layer");
    }
}

void validate(const SearchFigures& figures)
{
    for (const LevelRecord& level : figures.levels) {
        require(isPlaceIn(level.chosen, figures.candidates) && isPlaceIn(level.best, figures.candidates) &&
                    level.milliseconds.size() == figures.candidates.size() &&
                    std::ranges::all_of(level.treePath, [&](int node) { return isPlaceIn(node, figures.tree); }),
                "a level names a kernel or a question that there is not");
    }
    for (const TreeNodeRecord& node : figures.tree) {
        const auto isLater = [&](int child) {
            return child > &node - figures.tree.data() && isPlaceIn(child, figures.tree);
        };
        require((node.yes < 0 && node.no < 0) || (isLater(node.yes) && isLater(node.no)), "a tree leads nowhere");
    }
    for (const auto& [from, to] : figures.edges) {
        require(isPlaceIn(from, figures.nodes) && isPlaceIn(to, figures.nodes), "a drawn edge has no end");
    }
    for (const DrawnNode& node : figures.nodes) {
        require(node.parent < std::ssize(figures.nodes), "a drawn node has no parent");
    }
}

void validate(const TraceFigures& figures)
{
    for (const TracedModule& module : figures.modules) {
        require(module.parent >= -1 && module.parent < &module - figures.modules.data(), "a module has no parent");
    }
    for (const TracedStep& step : figures.steps) {
        for (const ModuleTime& time : step.modules) {
            require(isPlaceIn(time.module, figures.modules), "a step names a module that there is not");
        }
    }
    for (const TracedCall& call : figures.calls) {
        require(call.module == -1 || isPlaceIn(call.module, figures.modules), "a call belongs to no module");
    }
}

void validate(const DamageCurves& curves)
{
    require(curves.withEdgesDropped.size() == curves.shares.size() &&
                curves.withNoisyFeatures.size() == curves.shares.size(),
            "a curve of damage lacks some points");
}

void validate(const Run& run)
{
    constexpr int mostRows = 4096;
    require(run.slot >= 0, "a run has a negative slot");
    for (const Span& span : run.spans) {
        require(span.operatorIndex >= 0 && span.operatorIndex < std::ssize(run.operators) &&
                    span.row >= Span::operatorRow && span.row < mostRows,
                "a span belongs to no operator or thread");
    }
    for (const ResourcePoint& point : run.resources) {
        require(point.operatorIndex < std::ssize(run.operators), "a memory reading belongs to no operator");
    }
    for (const OperatorRecord& op : run.operators) {
        require(std::ranges::all_of(op.inputs,
                                    [&](int input) { return input >= -1 && input < &op - run.operators.data(); }),
                "an operator reads a later one");
        require(op.forward >= -1 && op.forward < &op - run.operators.data(), "a backward operator has no forward one");
    }
}

} // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::Inconclusive, "inconclusive"},
                                       {Verdict::Faster, "faster"},
                                       {Verdict::Slower, "slower"},
                                       {Verdict::Same, "same"}})
NLOHMANN_JSON_SERIALIZE_ENUM(OperatorGroup, {{OperatorGroup::Other, "other"},
                                             {OperatorGroup::Aggregate, "aggregate"},
                                             {OperatorGroup::Transform, "transform"},
                                             {OperatorGroup::Loading, "loading"}})
NLOHMANN_JSON_SERIALIZE_ENUM(PassPhase, {{PassPhase::Other, "other"},
                                         {PassPhase::Forward, "forward"},
                                         {PassPhase::Backward, "backward"}})
NLOHMANN_JSON_SERIALIZE_ENUM(StepPhase, {{StepPhase::Other, "other"},
                                         {StepPhase::Loader, "loader"},
                                         {StepPhase::Forward, "forward"},
                                         {StepPhase::Backward, "backward"},
                                         {StepPhase::Optimizer, "optimizer"}})
NLOHMANN_JSON_SERIALIZE_ENUM(RowSet, {{RowSet::None, "none"},
                                      {RowSet::Nodes, "nodes"},
                                      {RowSet::Edges, "edges"},
                                      {RowSet::LoopedEdges, "looped edges"},
                                      {RowSet::Graphs, "graphs"},
                                      {RowSet::Recipients, "recipients"},
                                      {RowSet::SourcePairs, "source pairs"},
                                      {RowSet::TargetPairs, "target pairs"},
                                      {RowSet::RelationEdges, "relation edges"},
                                      {RowSet::LoopedRelationEdges, "looped relation edges"}})

// Spans are many, so each is an array without names.
void to_json(nlohmann::json& json, const Span& span) // NOLINT(readability-identifier-naming)
{
    json = {span.operatorIndex, span.row, span.startNs, span.durationNs};
}

void from_json(const nlohmann::json& json, Span& span) // NOLINT(readability-identifier-naming)
{
    span = {.operatorIndex = json.at(0), .row = json.at(1), .startNs = json.at(2), .durationNs = json.at(3)};
}

// So are a plan's items of work.
void to_json(nlohmann::json& json, const WorkItem& item) // NOLINT(readability-identifier-naming)
{
    json = {item.operatorIndex, item.kind, item.rows, item.width, item.depth};
}

void from_json(const nlohmann::json& json, WorkItem& item) // NOLINT(readability-identifier-naming)
{
    item = {
        .operatorIndex = json.at(0), .kind = json.at(1), .rows = json.at(2), .width = json.at(3), .depth = json.at(4)};
}

// A reading is its number, or else its reason.
void to_json(nlohmann::json& json, const Readings& readings) // NOLINT(readability-identifier-naming)
{
    json = nlohmann::json::object();
    for (const auto& [key, reading] : readings.byKey) {
        json[key] = reading.value ? nlohmann::json(*reading.value) : nlohmann::json(reading.reason);
    }
}

void from_json(const nlohmann::json& json, Readings& readings) // NOLINT(readability-identifier-naming)
{
    for (const auto& [key, stored] : json.items()) {
        readings.byKey[key] = stored.is_string() ? Reading{.reason = stored} : Reading{.value = stored.get<double>()};
    }
}

GNNSCOPE_JSON_RECORD(GraphChoice, name, undirected, features, classes, unweighted, format, columns, headerRows,
                     namedIds, featureFile, labelFile, edgeFeatureFile, asStored, nodeFile, graphFile, nodeColumns,
                     graphColumns, typed)
GNNSCOPE_JSON_RECORD(Workload, graph, model, settings, task, threads, seed, weightsFile, predict, readout, learningRate,
                     weightDecay, epochs, seeds, targetAccuracy, batchSize, fanouts, events, source, predictType,
                     inverseRelations, decoder, negatives, fanoutsOf, groups, delta)
GNNSCOPE_JSON_RECORD(Tariffs, watts, gramsPerKilowattHour, pricePerHour)
GNNSCOPE_JSON_RECORD(WhatIf, caches, parts, partition, linkGigabits, linkMicroseconds, gpu, tariffs)
GNNSCOPE_JSON_RECORD(GroupFigures, name, nodes, testNodes, accuracy, featureHitRate)
GNNSCOPE_JSON_RECORD(DamageCurves, shares, withEdgesDropped, withNoisyFeatures)
GNNSCOPE_JSON_RECORD(TradeOffFigures, bySeed, groups, damage)
NLOHMANN_JSON_SERIALIZE_ENUM(RankPhase, {{RankPhase::Compute, "compute"},
                                         {RankPhase::Pack, "pack"},
                                         {RankPhase::Wait, "wait"},
                                         {RankPhase::AllReduce, "all-reduce"}})
GNNSCOPE_JSON_RECORD(PhaseSpan, phase, startMs, lengthMs)
GNNSCOPE_JSON_RECORD(RankFigures, host, threads, nodes, edges, haloNodes, phaseMs, spans, bytesTo, peakBytes,
                     residentBytes)
GNNSCOPE_JSON_RECORD(ScalingPoint, ranks, computeMs, withoutOverlapMs, withOverlapMs)
GNNSCOPE_JSON_RECORD(Launch, hosts, launcher)
GNNSCOPE_JSON_RECORD(CellMap, cells, whole)
GNNSCOPE_JSON_RECORD(TileFigures, tilesBefore, tiles, emptyTiles, cells, width, before, after, plainLoads,
                     balancedLoads)
GNNSCOPE_JSON_RECORD(GpuSample, milliseconds, utilization, usedBytes)
GNNSCOPE_JSON_RECORD(Partitioning, method, parts, cutEdges, haloNodes, largestHalo, mostNodes, mostEdges)
GNNSCOPE_JSON_RECORD(ReuseBin, bytes, share)
GNNSCOPE_JSON_RECORD(BandFigures, hitRate, featureHitRate, accuracy, messages)
GNNSCOPE_JSON_RECORD(PolicyCurve, policy, points)
GNNSCOPE_JSON_RECORD(DegreeBand, lowest, highest, nodes, edges)
GNNSCOPE_JSON_RECORD(NodeTypeSummary, name, nodes, features, classes, targets)
GNNSCOPE_JSON_RECORD(EdgeTypeSummary, source, relation, target, edges, features)
GNNSCOPE_JSON_RECORD(GraphSummary, title, format, nodes, edges, distinctEdges, selfLoops, isolatedNodes,
                     largestInDegree, graphs, events, firstTime, lastTime, nodeFeatures, edgeFeatures, classes, targets,
                     split, inputWidth, edgeInputWidth, attributeWidths, outputWidth, symmetric, weighted, cohesion,
                     degrees, nodeTypes, edgeTypes, assumptions, warnings)
GNNSCOPE_JSON_RECORD(AdjacencyPicture, side, shades)
GNNSCOPE_JSON_RECORD(Check, passed, maxError, tolerance, worst, method)
GNNSCOPE_JSON_RECORD(Interval, low, high)
GNNSCOPE_JSON_RECORD(Speedup, median, interval, verdict)
GNNSCOPE_JSON_RECORD(OperatorRecord, name, group, phase, forward, kind, rows, width, layer, line, inputs, fusedInto,
                     metrics, stage)
GNNSCOPE_JSON_RECORD(ResourcePoint, milliseconds, liveBytes, processorMs, operatorIndex)
GNNSCOPE_JSON_RECORD(Epoch, elapsedMs, loss, trainingScore, validationScore, testScore)
GNNSCOPE_JSON_RECORD(RelationFigures, name, edges, sourcePairs, targetPairs)
GNNSCOPE_JSON_RECORD(NodeTypeFigures, name, reads, hits)
GNNSCOPE_JSON_RECORD(MissCurvePoint, cacheBytes, missRate)
GNNSCOPE_JSON_RECORD(StageCounts, requested, distinct, recalled, computed, edges, nodesAlone)
GNNSCOPE_JSON_RECORD(MemoPoint, events, hitRate, entries)
GNNSCOPE_JSON_RECORD(DrawnPair, stage, parent, label, fate)
GNNSCOPE_JSON_RECORD(StreamFigures, stages, memo, ages, tableRange, drawn)
GNNSCOPE_JSON_RECORD(LevelRecord, frontier, frontierEdges, examined, chosen, best, milliseconds, movedBytes, treePath)
GNNSCOPE_JSON_RECORD(TreeNodeRecord, text, yes, no)
GNNSCOPE_JSON_RECORD(DrawnNode, label, x, y, depth, parent)
GNNSCOPE_JSON_RECORD(SearchFigures, source, candidates, levels, tree, treeOrigin, nodes, edges)
GNNSCOPE_JSON_RECORD(Roofs, threads, gigaflops, cacheGigabytes, memoryGigabytes, faultMicroseconds, gpuGigaflops,
                     gpuGigabytes)
GNNSCOPE_JSON_RECORD(AblationStep, optimization, variant, milliseconds, added, removed)
GNNSCOPE_JSON_RECORD(TuningTrial, variant, milliseconds, prepareMs, samples, error, outcome)
GNNSCOPE_JSON_RECORD(SweepPoint, sweep, title, index, count, coordinates)
GNNSCOPE_JSON_RECORD(PlannedStep, name, shape, continues, inCache)
GNNSCOPE_JSON_RECORD(PlanStage, pass, taken, steps, flops, leastBytes, edgeBytes)
GNNSCOPE_JSON_RECORD(PlannedWork, variant, items)
GNNSCOPE_JSON_RECORD(TracedTime, hostMs, gpuMs)
GNNSCOPE_JSON_RECORD(TracedModule, name, parent)
GNNSCOPE_JSON_RECORD(ModuleTime, module, calls, forward, backward)
GNNSCOPE_JSON_RECORD(TracedStep, name, milliseconds, phases, modules)
GNNSCOPE_JSON_RECORD(TracedCall, name, phase, module, calls, time, shapes)
GNNSCOPE_JSON_RECORD(TraceFigures, steps, modules, calls)
GNNSCOPE_JSON_RECORD(OtherModel, name, source, settings, moduleLines)
GNNSCOPE_JSON_RECORD(Run, id, variant, slot, failure, check, speedup, metrics, samplesMs, passesPerSample,
                     instructionSet, notes, operators, spans, missCurve, adjacency, resources, epochs, imported,
                     rowNames, arrays, reuses, accesses, bands, sampler, policies, tiles, gpuSamples, stream, search,
                     divergence, onGpu, plans, trace, clonedFrom, otherModel, relations, nodeTypes, ranks, partitioning,
                     scaling, tradeOffs)
GNNSCOPE_JSON_RECORD(CacheLevel, bytes, lineBytes, ways, shared)
GNNSCOPE_JSON_RECORD(Machine, processor, system, cores, memoryBytes, caches, gpu)
GNNSCOPE_JSON_RECORD(Build, version, compiler, libtorch, highway)
GNNSCOPE_JSON_RECORD(OtherFlags, timeLimitSeconds, budgetSeconds, allowsLossy, pythons, hostProgram, launch,
                     checkpoints, mostBytes, mostAccuracyLoss)
GNNSCOPE_JSON_RECORD(Comparison, id, uuid, created, workload, modelName, modelSource, graph, machine, build,
                     requestedRounds, rounds, stopReason, notes, runs, whatIf, simulatedCaches, partitionings, temporal,
                     whyNot, title, host, origin, roofs, ablation, trials, reuses, point, cutShort, otherFlags,
                     plannedWork, moduleLines)

} // namespace gnnscope
