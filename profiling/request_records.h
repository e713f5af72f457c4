#pragma once

#include "profiling/trade_off_records.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the user asked for, as a comparison keeps it.
namespace gnnscope {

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

/// How the ranks of a variant are started. Both are empty for this machine.
struct Launch {
    std::string hosts;    ///< with commas between
    std::string launcher; ///< a command in place of mpiexec

    bool operator==(const Launch&) const = default;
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

} // namespace gnnscope
