#pragma once

#include "profiling/cache_model.h"
#include "profiling/graph_records.h"
#include "profiling/locality_records.h"
#include "profiling/machine.h"
#include "profiling/metric.h"
#include "profiling/operator_records.h"
#include "profiling/picture.h"
#include "profiling/plan_records.h"
#include "profiling/rank_records.h"
#include "profiling/request_records.h"
#include "profiling/search_records.h"
#include "profiling/span_recorder.h"
#include "profiling/statistics.h"
#include "profiling/stream_records.h"
#include "profiling/study_records.h"
#include "profiling/trace_records.h"
#include "profiling/trade_off_records.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

// What a comparison leaves behind: plain data, with all that the views need. It crosses the worker's pipe and is
// stored in workspaces, so a new member needs a default that is right for older records. The same holds for the
// records that this file includes.

struct Check {
    bool passed = false;
    std::optional<double> maxError; ///< absent if a value was not finite
    double tolerance = 0;
    std::string worst;  ///< where the largest error lies
    std::string method; ///< what was compared with what
};

/// The system adds up other threads' processor time only every few milliseconds.
inline constexpr double shortestProcessorMs = 20;

/// A moment in one pass.
struct ResourcePoint {
    double milliseconds = 0;
    std::int64_t liveBytes = 0;
    double processorMs = 0; ///< of all threads, since the pass began
    int operatorIndex = -1; ///< the one that runs from here on
};

/// A score is an accuracy, or for numbers the mean absolute error. It is absent where the labels are invented, or the
/// part is empty.
struct Epoch {
    double elapsedMs = 0;       ///< in the steps so far
    std::optional<double> loss; ///< absent once it is not finite
    std::optional<double> trainingScore;
    std::optional<double> validationScore;
    std::optional<double> testScore;
};

/// What NVML said while passes ran.
struct GpuSample {
    double milliseconds = 0;
    double utilization = 0;
    std::int64_t usedBytes = 0;
};

/// The model that a variant ran in place of the workload's.
struct OtherModel {
    std::string name;
    std::string source;
    std::map<std::string, double> settings;
    std::map<std::string, std::string> moduleLines; ///< as in Comparison
};

/// What one pass has rows for in one relation of a typed graph. A pair is a node and a relation.
struct RelationFigures {
    std::string name;
    std::int64_t edges = 0;
    std::int64_t sourcePairs = 0;
    std::int64_t targetPairs = 0;
};

/// Of one epoch of sampled batches.
struct NodeTypeFigures {
    std::string name;
    std::int64_t reads = 0;           ///< of feature vectors
    std::optional<std::int64_t> hits; ///< in the feature cache
};

struct Run {
    std::int64_t id = 0; ///< given by the workspace
    std::string variant;
    int slot = 0;        ///< chooses its letter and colour, which stay when the baseline changes
    int clonedFrom = -1; ///< the slot of the variant that it was made from
    std::optional<OtherModel> otherModel;
    /// Where it was measured, if it only stands beside this comparison's own runs. Such a run is never stored with
    /// them.
    std::string pinnedFrom;
    std::string failure;    ///< why it could not run
    std::string divergence; ///< when its training stopped giving finite numbers, if it did
    std::optional<Check> check;
    std::optional<Speedup> speedup; ///< absent until it is paired, and if it or the baseline failed
    Readings metrics;
    std::vector<double> samplesMs; ///< one for each round
    int passesPerSample = 0;
    bool onGpu = false;
    std::string instructionSet;
    std::vector<std::string> notes;

    std::vector<OperatorRecord> operators;
    std::vector<PlanStage> plans; ///< those that were taken come first, in order
    std::vector<Span> spans;
    std::vector<MissCurvePoint> missCurve;
    std::vector<Readings> arrays; ///< of the aggregations, as in arrayNames
    std::vector<ReuseBin> reuses;
    AdjacencyPicture accesses; ///< the first aggregation's sources down, and time across
    std::vector<BandFigures> bands;
    std::vector<RelationFigures> relations;
    std::vector<NodeTypeFigures> nodeTypes;
    std::string sampler;
    std::vector<PolicyCurve> policies; ///< held by one of the runs that share a sampler
    AdjacencyPicture adjacency;
    std::vector<ResourcePoint> resources;
    std::vector<Epoch> epochs; ///< of the first seed
    std::optional<TileFigures> tiles;
    std::vector<GpuSample> gpuSamples;
    std::optional<StreamFigures> stream;
    std::optional<SearchFigures> search;
    std::vector<RankFigures> ranks;           ///< empty for one process
    std::optional<Partitioning> partitioning; ///< that those have
    std::vector<ScalingPoint> scaling;
    TradeOffFigures tradeOffs;

    bool imported = false;             ///< from a trace, so that it has no check and no rounds
    std::vector<std::string> rowNames; ///< of its spans, unless they are threads
    std::optional<TraceFigures> trace; ///< absent for one that an earlier release imported

    /// Whether its times stand. They do for one that diverged later, in training.
    bool succeeded() const { return imported || (failure.empty() && check && check->passed); }
    bool isPinned() const { return !pinnedFrom.empty(); }
    bool isSound() const { return succeeded() && divergence.empty(); }
};

struct Build {
    std::string version;
    std::string compiler;
    std::string libtorch;
    std::string highway;
};

struct Comparison {
    std::int64_t id = 0; ///< given by the workspace
    std::string uuid;    ///< the same in every workspace that holds it
    std::string created; ///< ISO 8601, in UTC
    Workload workload;   ///< with the thread count and every setting of the model filled in
    std::string modelName;
    std::string modelSource;
    std::map<std::string, std::string>
        moduleLines; ///< of a PyTorch module: the text at each FILE:LINE of its translation
    bool temporal = false;
    std::map<std::string, std::string> whyNot; ///< by name: the optimizations that this very workload cannot take
    GraphSummary graph;
    Machine machine;
    Build build;
    WhatIf whatIf;
    std::vector<CacheLevel> simulatedCaches;
    std::vector<Partitioning> partitionings;
    int requestedRounds = 0; ///< 0 if left to the stopping rule
    int rounds = 0;
    std::string stopReason;
    bool cutShort = false; ///< it was interrupted, and holds only the rounds, epochs and trials that had finished
    OtherFlags otherFlags;
    std::vector<std::string> notes;
    std::vector<Run> runs; ///< the baseline first

    std::string title;  ///< the user's
    std::string host;   ///< as the user's ssh knows it; empty for this machine
    std::string origin; ///< the name of the workspace that it was imported from
    std::optional<Roofs> roofs;
    std::vector<PlannedWork> plannedWork; ///< of its variants and their remedies
    std::vector<AblationStep> ablation;
    std::vector<TuningTrial> trials;
    int reuses = 0; ///< the passes that a tuner spread each preparation over
    std::optional<SweepPoint> point;

    std::string kind() const { return workKind(workload.task, temporal); }

    bool imported() const { return !runs.empty() && runs.front().imported; }
    /// Whether any of it would be lost if it ended now.
    bool hasFinishedWork() const { return rounds > 0 || !trials.empty() || ablation.size() > 1; }
};

} // namespace gnnscope
