#pragma once

#include "profiling/cache_model.h"
#include "profiling/machine.h"
#include "profiling/metric.h"
#include "profiling/span_recorder.h"
#include "profiling/statistics.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

// What a comparison leaves behind: plain data, with all that the views need. It crosses the worker's pipe and is
// stored in workspaces, so a new member needs a default that is right for older records.

/// Which graph, and how to complete it.
struct GraphChoice {
    std::string name; ///< an absolute path, a built-in name or a generator
    bool undirected = false;
    int features = 0; ///< seeded ones for a graph without; 0 for the default
    int classes = 0;  ///< likewise

    bool operator==(const GraphChoice&) const = default;
};

struct Workload {
    GraphChoice graph;
    std::string model = "gcn"; ///< an absolute path or a built-in name
    std::map<std::string, double> settings;
    std::string task = "infer";
    int threads = 0; ///< 0 for one on each core
    std::uint64_t seed = 0;

    bool operator==(const Workload&) const = default;
};

/// The nodes whose in-degree is at least `lowest` and at most `highest`.
struct DegreeBand {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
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
    int features = 0;
    int classes = 0;
    bool symmetric = false;
    bool weighted = false;
    std::vector<DegreeBand> degrees;
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;
};

/// The adjacency matrix on a square grid: targets down, sources across.
struct AdjacencyPicture {
    static constexpr int darkest = 15;

    int side = 0;
    std::string
        shades; ///< a hexadecimal digit for each cell, row by row; 0 is empty, and density rises logarithmically
};

struct Check {
    bool passed = false;
    std::optional<double> maxError; ///< absent if a value was not finite
    double tolerance = 0;
    std::string worst;  ///< where the largest error lies
    std::string method; ///< what was compared with what
};

enum class OperatorGroup : std::uint8_t { Aggregate, Transform, Other };

struct OperatorRecord {
    std::string name; ///< the same in every run of a workload
    OperatorGroup group = OperatorGroup::Other;
    std::string fusedInto; ///< the operator whose figures include this one
    Readings metrics;      ///< empty if it is fused, or did not need to run
};

struct Run {
    std::int64_t id = 0; ///< given by the workspace
    std::string variant;
    int slot = 0;        ///< chooses its letter and colour, which stay when the baseline changes
    std::string failure; ///< why it could not run
    std::optional<Check> check;
    std::optional<Speedup> speedup; ///< absent until it is paired, and if it or the baseline failed
    Readings metrics;
    std::vector<double> samplesMs; ///< one for each round
    int passesPerSample = 0;
    std::string instructionSet;
    std::vector<std::string> notes;

    std::vector<OperatorRecord> operators;
    std::vector<Span> spans;
    std::vector<MissCurvePoint> missCurve;
    AdjacencyPicture adjacency;

    bool succeeded() const { return failure.empty() && check && check->passed; }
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
    GraphSummary graph;
    Machine machine;
    Build build;
    int requestedRounds = 0; ///< 0 if left to the stopping rule
    int rounds = 0;
    std::string stopReason;
    std::vector<std::string> notes;
    std::vector<Run> runs; ///< the baseline first
};

} // namespace gnnscope
