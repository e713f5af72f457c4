#pragma once

#include "profiling/cache_model.h"
#include "profiling/machine.h"
#include "profiling/metric.h"
#include "profiling/picture.h"
#include "profiling/plan_records.h"
#include "profiling/search_records.h"
#include "profiling/span_recorder.h"
#include "profiling/statistics.h"
#include "profiling/stream_records.h"
#include "profiling/study_records.h"
#include "profiling/trace_records.h"
#include "profiling/trade_off_records.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

// What a comparison leaves behind: plain data, with all that the views need. It crosses the worker's pipe and is
// stored in workspaces, so a new member needs a default that is right for older records.

/// Which graph, how to read it, and how to complete it. docs/formats.md explains the choices.
struct GraphChoice {
    std::string name; ///< an absolute path, a built-in name or a generator
    bool undirected = false;
    int features = 0; ///< seeded ones for a graph without; 0 for the default
    int classes = 0;  ///< likewise
    bool unweighted = false;
    bool asStored = false; ///< neither mirrored nor merged where the file or its publisher's loader would
    bool typed = false;    ///< a table's users and items are two node types

    // What is empty or negative here is recognised from the file.
    std::string format;
    std::string columns;
    int headerRows = -1;
    bool namedIds = false;

    std::string featureFile;
    std::string labelFile;
    std::string edgeFeatureFile;
    std::string nodeFile; ///< a table with all that is known of the nodes
    std::string graphFile;
    std::string nodeColumns;
    std::string graphColumns;

    /// The members that name a file beside the graph's own.
    std::array<std::string*, 5> sideFiles()
    {
        return {&featureFile, &labelFile, &edgeFeatureFile, &nodeFile, &graphFile};
    }

    bool operator==(const GraphChoice&) const = default;
};

/// What the rows of a table describe.
enum class TableOf : std::uint8_t { Edges, Nodes, Graphs };

/// The start of a table, and how it is understood.
struct TableSample {
    std::vector<std::vector<std::string>> rows; ///< without comments, and cut if wide
    int headerRows = 0;
    std::vector<std::string> roles; ///< as `--columns` takes them; empty until they are known
    bool namedIds = false;
    TableOf of = TableOf::Edges;
    std::vector<std::string> roleNames; ///< those that such a table's columns can have
};

/// What a workload has unless it says otherwise.
struct UsualValues {
    double learningRate;
    double weightDecay;
    int batchSize;

    static constexpr int graphsInBatch = 32;

    static constexpr UsualValues of(bool temporal)
    {
        return temporal ? UsualValues{1e-4, 0, 200} : UsualValues{0.01, 5e-4, 1024};
    }
};

struct Workload {
    GraphChoice graph;
    std::string model = "gcn"; ///< an absolute path or a built-in name; empty for the usual one for the data
    std::map<std::string, double> settings;
    std::string task = "infer";
    int threads = 0; ///< 0 for one on each core
    std::uint64_t seed = 0;
    std::string weightsFile; ///< empty for seeded weights

    std::string predict;                  ///< nodes, graphs or links; empty for what the labels are of
    std::string predictType;              ///< the node type or edge type; empty for the only labelled one
    std::optional<bool> inverseRelations; ///< by default, only triples get them
    std::string decoder;         ///< of links: dot, distmult or mlp; empty for distmult on triples, and otherwise dot
    int negatives = 1;           ///< for each link in training
    std::string readout = "sum"; ///< for predicting graphs with a model that returns nodes
    std::optional<double> learningRate;
    std::optional<double> weightDecay;
    int epochs = 0; ///< 0 only times the step
    int seeds = 1;
    double targetAccuracy = 0;     ///< on validation; 0 for a little below the baseline's best
    std::string groups = "degree"; ///< for fairness: degree, community, class, or a column of the nodes
    double delta = 1e-5;           ///< of differential privacy

    std::optional<int> batchSize;
    std::vector<int> fanouts{15, 10};                  ///< from the seeds outward; -1 takes every neighbour
    std::map<std::string, std::vector<int>> fanoutsOf; ///< those of some edge types, in their place
    std::int64_t events = 0;                           ///< from the start of a stream; 0 for all
    std::string source;                                ///< of a search, as the file calls it; empty for seeded ones

    bool operator==(const Workload&) const = default;
};

/// What optimizations and views are declared for: the task, or "stream" for a temporal model's.
inline std::string workKind(const std::string& task, bool temporal)
{
    return temporal && task != "bfs" ? "stream" : task;
}

inline constexpr std::array<std::string_view, 3> partitionMethods{"metis", "hash", "range"};

/// Questions about other hardware. They change no measurement.
struct WhatIf {
    std::string caches; ///< as parseCaches() takes them; empty for this machine's
    int parts = 0;      ///< machines to spread the graph over; 0 not to ask
    std::string partition = "metis";
    double linkGigabits = 25;     ///< a second, into each machine
    double linkMicroseconds = 10; ///< its latency
    std::string gpu = "h100";     ///< of gpuModels, which the tiles are dealt to
    Tariffs tariffs;

    bool operator==(const WhatIf&) const = default;
};

/// A part's halo is the other parts' nodes whose rows it reads.
struct Partitioning {
    std::string method;
    int parts = 0; ///< 0 in older records, where the what-if has it
    std::int64_t cutEdges = 0;
    std::int64_t haloNodes = 0; ///< of all parts together
    std::int64_t largestHalo = 0;
    std::int64_t mostNodes = 0; ///< in one part
    std::int64_t mostEdges = 0;
};

/// Every moment of a rank's pass belongs to one of these.
enum class RankPhase : std::uint8_t { Compute, Pack, Wait, AllReduce };
inline constexpr std::array<std::string_view, 4> rankPhaseNames{"compute", "pack", "wait", "all-reduce"};

struct PhaseSpan {
    RankPhase phase = RankPhase::Compute;
    double startMs = 0;
    double lengthMs = 0;
};

/// One process of a distributed run, in one pass.
struct RankFigures {
    std::string host;
    int threads = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
    std::int64_t haloNodes = 0;
    std::array<double, rankPhaseNames.size()> phaseMs{};
    std::vector<PhaseSpan> spans;
    std::vector<std::int64_t> bytesTo; ///< each other rank, without the all-reduces
    std::int64_t peakBytes = 0;
    std::int64_t residentBytes = 0; ///< of the whole process, at its peak

    double millisecondsIn(RankPhase phase) const { return phaseMs.at(static_cast<std::size_t>(phase)); }
};

/// The estimated time of one pass on so many ranks.
struct ScalingPoint {
    int ranks = 0;
    double computeMs = 0;
    double withoutOverlapMs = 0;
    double withOverlapMs = 0;
};

/// How the ranks of a variant are started. Both are empty for this machine.
struct Launch {
    std::string hosts;    ///< with commas between
    std::string launcher; ///< a command in place of mpiexec

    bool operator==(const Launch&) const = default;
};

/// The nodes whose in-degree is at least `lowest` and at most `highest`.
struct DegreeBand {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
};

struct NodeTypeSummary {
    std::string name;
    std::int64_t nodes = 0;
    int features = 0;
    int classes = 0;
    int targets = 0;
};

struct EdgeTypeSummary {
    int source = 0; ///< among the node types, like the target
    std::string relation;
    int target = 0;
    std::int64_t edges = 0;
    int features = 0;
};

struct GraphSummary {
    std::string title;
    std::string format;
    std::int64_t nodes = 0;
    std::int64_t edges = 0; ///< repeats included
    std::int64_t distinctEdges = 0;
    std::int64_t selfLoops = 0; ///< nodes with one
    std::int64_t isolatedNodes = 0;
    std::int64_t largestInDegree = 0;
    int graphs = 1;
    std::int64_t events = 0;
    std::string firstTime; ///< as exact as the file's
    std::string lastTime;
    // These are the data's own, or seeded on request.
    int nodeFeatures = 0;
    int edgeFeatures = 0;
    int classes = 0;                 ///< of the graphs, else of the nodes, else of the events
    int targets = 0;                 ///< numbers to predict, in place of classes
    std::vector<std::int64_t> split; ///< training, validation and test items; empty without a split of its own
    // What a model gets for each node and edge, seeded and one-hot columns included, and what it must return.
    int inputWidth = 0;
    int edgeInputWidth = 0;
    std::map<std::string, int> attributeWidths; ///< of the other arrays with a row for each node
    int outputWidth = 0;
    bool symmetric = false;
    bool weighted = false;
    double cohesion = 0; ///< as cohesionOf() estimates it
    std::vector<DegreeBand> degrees;
    std::vector<NodeTypeSummary> nodeTypes; ///< empty unless the graph is typed
    std::vector<EdgeTypeSummary> edgeTypes;
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;

    /// A stream's are those of its events.
    int features() const { return events > 0 && edgeFeatures > 0 ? edgeFeatures : nodeFeatures; }

    std::string nameOf(const EdgeTypeSummary& type) const
    {
        return nodeTypes.at(type.source).name + "/" + type.relation + "/" + nodeTypes.at(type.target).name;
    }
};

struct Check {
    bool passed = false;
    std::optional<double> maxError; ///< absent if a value was not finite
    double tolerance = 0;
    std::string worst;  ///< where the largest error lies
    std::string method; ///< what was compared with what
};

enum class OperatorGroup : std::uint8_t { Aggregate, Transform, Other, Loading };

/// What an operator's result has a row for. None for one that is not the model's, such as the loss.
enum class RowSet : std::uint8_t {
    None,
    Nodes,
    Edges,
    LoopedEdges,
    Graphs,
    Recipients,
    SourcePairs,
    TargetPairs,
    RelationEdges,
    LoopedRelationEdges
};

enum class PassPhase : std::uint8_t { Other, Forward, Backward };

/// "nodes × 64"
inline std::string shapeText(RowSet rows, int width)
{
    constexpr std::array names{
        "",           "nodes",        "edges",        "edges and loops",   "graphs",
        "recipients", "source pairs", "target pairs", "edges by relation", "edges and loops by relation"};
    return rows == RowSet::None ? "" : names.at(static_cast<std::size_t>(rows)) + (" × " + std::to_string(width));
}

struct OperatorRecord {
    std::string name; ///< the same in every run of a workload
    OperatorGroup group = OperatorGroup::Other;
    PassPhase phase = PassPhase::Other;
    int forward = -1; ///< of a backward operator: the one whose backward pass it is
    // Only of a forward operator. The first release stored no layer or line, and few kinds.
    std::string kind; ///< as nameOf(OperatorKind) gives it
    RowSet rows = RowSet::None;
    int width = 0;
    int layer = 0;           ///< from 1; 0 in the model's own body
    int line = 0;            ///< in the model's file, or of the call where it lies in a built-in layer; 0 if unknown
    std::vector<int> inputs; ///< the operators that it reads, and -1 for the features
    std::string fusedInto;   ///< the operator whose figures include this one
    Readings metrics;        ///< empty if it is fused, or did not need to run
    std::string stage;       ///< of a temporal model's pass

    bool hasEdgeRows() const
    {
        return rows == RowSet::Edges || rows == RowSet::LoopedEdges || rows >= RowSet::RelationEdges;
    }
    std::string shape() const { return shapeText(rows, width); }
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

inline constexpr std::array<std::string_view, 3> arrayNames{"features", "indices", "output"};

/// The share of the reads of features that came back to a line after this many distinct bytes, or more than half as
/// many. First reads are in no bin.
struct ReuseBin {
    std::int64_t bytes = 0;
    double share = 0;
};

/// What the nodes of one DegreeBand got.
struct BandFigures {
    std::optional<double> hitRate;        ///< of the rows read for them, before the last cache level
    std::optional<double> featureHitRate; ///< of their own rows, in a feature cache
    std::optional<double> accuracy;       ///< on the test part
    std::int64_t messages = 0;            ///< edges into them, in the graph or in one pass's batches
};

struct PolicyCurve {
    std::string policy;
    std::vector<std::pair<double, double>> points; ///< the share of the rows that the cache holds, and its hit rate
};

/// The cells of a matrix that are not zero, as rows and columns.
struct CellMap {
    std::vector<std::pair<std::int32_t, std::int32_t>> cells;
    bool whole = true; ///< or else its first rows
};

/// The first sum's matrix in tiles. All is counted.
struct TileFigures {
    static constexpr int rows = 16;
    static constexpr int columns = 8;

    std::int64_t tilesBefore = 0; ///< that are not empty, in the file's order
    std::int64_t tiles = 0;       ///< likewise after reshaping
    std::int64_t emptyTiles = 0;  ///< that warps meet beside those
    std::int64_t cells = 0;
    int width = 0; ///< of the sum
    CellMap before;
    CellMap after;
    // The steps of each multiprocessor.
    std::vector<std::int64_t> plainLoads;
    std::vector<std::int64_t> balancedLoads;
    std::vector<std::vector<std::uint8_t>> groupSteps; ///< which those come from; not stored

    double fill() const
    {
        return tiles > 0 ? static_cast<double>(cells) / static_cast<double>(tiles * rows * columns) : 0;
    }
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

/// The flags of a request that show nowhere else in its comparison. Only the command that repeats it reads them, so
/// that no program which a workspace names is ever run.
struct OtherFlags {
    std::optional<double> timeLimitSeconds;
    std::optional<double> budgetSeconds; ///< of the tuner
    bool allowsLossy = false;
    std::optional<double> mostBytes;
    std::optional<double> mostAccuracyLoss;
    std::map<std::string, std::string> pythons;
    std::string hostProgram;
    Launch launch;
    std::string checkpoints;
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
