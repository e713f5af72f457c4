#pragma once

#include "engine/network/communicator.h"
#include "engine/workloads/program.h"

// What the launcher and its ranks tell each other. An order is one word on the launcher's standard input, and each rank
// answers with lines on its standard output. All that is larger is a file in a folder that they share.

namespace gnnscope {

/// What is the same for every rank.
struct RankJob {
    std::string variant;
    ModelRecipe recipe;
    LinkTask links;
    Weights weights;
    Task task = Task::Infer;
    int threads = 1; ///< of one machine
    std::uint64_t seed = 0;
    double learningRate = 0;
    double weightDecay = 0;
    double featureDensity = 1;
    int predictedType = none;
    DataFacts facts; ///< of a pass over the whole graph
    Ownership ownership;

    // Only for mini-batches, which every rank may sample from anywhere.
    std::optional<Batching> batching;
    DataFacts batchFacts;
    std::shared_ptr<const Dataset> whole; ///< without features
    Objective wholeObjective;
};

struct RankPart {
    /// Its own nodes, and then its halo by owner. Only the former have features, edges into them and labels.
    Dataset dataset;
    Objective objective;
    std::vector<NodeId> nodes; ///< the whole graph's, for each of those
    // Where each own node's edges begin in the whole graph, without and with loops.
    std::vector<EdgeIndex> firstEdges;
    std::vector<EdgeIndex> firstLoopedEdges;
};

enum class Order : std::uint8_t {
    Prepare,
    MeasureLink,
    Pass,
    Spans,
    Resources,
    Evidence,
    Predict,
    Snapshot,
    Resume,
    Pairs,
    Rewind,
    Trim,
    Peak
};

/// What a check asks of the ranks.
struct Probe {
    std::vector<NodeId> nodes;  ///< the only ones whose output it wants, and that count in the loss; empty for all
    std::int64_t lossTerms = 0; ///< of those
    bool trains = false;
};

/// Of the orders that have any.
struct OrderDetails {
    Probe probe;
    TrainingSnapshot snapshot;
    Pairs pairs;
};

/// A rank's share of a pass that is checked.
struct RankEvidence {
    std::vector<NodeId> rows; ///< that it has the output of
    TimedPass pass;
};

/// Each order fills in its own.
struct RankReply {
    double milliseconds = 0;
    double loss = 0;
    Stages stages;
    RankFigures figures;
    std::int64_t haloBytes = 0;
    std::int64_t reducedBytes = 0;
    std::int64_t waits = 0;
    // Of other ranks' feature vectors, in an epoch.
    std::int64_t remoteReads = 0;
    std::int64_t cacheHits = 0;
    LinkFigures link;

    std::vector<Span> spans;
    std::vector<double> computeMs; ///< by operator
    ResourceUse resources;
    RankEvidence evidence;
    TrainingSnapshot snapshot;
};

/// The files of a job. Those of an order carry its number, since a network file system may serve an older content
/// under a name that it knows.
class JobFolder {
public:
    explicit JobFolder(std::filesystem::path path) : m_path(std::move(path)) {}

    const std::filesystem::path& path() const { return m_path; }

    void write(const RankJob& job) const;
    RankJob job() const;
    void write(int rank, const RankPart& part) const;
    RankPart part(int rank) const;
    void write(int order, const OrderDetails& details) const;
    OrderDetails details(int order) const;
    void write(int order, int rank, const RankReply& reply) const;
    /// Deletes its file, and the order's.
    RankReply takeReply(int order, int rank) const;

private:
    std::filesystem::path m_path;
};

/// The start of each line from a rank. Its number, one of the words below and any text follow.
inline constexpr std::string_view rankMark = "gnnscope-rank";
namespace rank_says {
inline constexpr std::string_view started = "started"; ///< with its process id and host
inline constexpr std::string_view working = "working";
inline constexpr std::string_view waiting = "waiting";
inline constexpr std::string_view done = "done";
inline constexpr std::string_view failed = "failed";
inline constexpr std::string_view refused = "refused"; ///< the input is at fault
} // namespace rank_says

} // namespace gnnscope
