#pragma once

#include "engine/graph/stream.h"
#include "engine/language/model_file.h"
#include "engine/plan/batching.h"
#include "engine/plan/node_groups.h"
#include "engine/plan/objective.h"
#include "engine/plan/plan.h"
#include "engine/plan/privacy.h"
#include "engine/plan/relation_rows.h"
#include "engine/plan/task_data.h"
#include "profiling/records.h"

#include <memory>

namespace gnnscope {

struct UserModule;

/// What another process needs to compile the same model.
struct ModelRecipe {
    ModelFile file;
    std::map<std::string, double> settings;
    ModelSizes sizes;
    std::optional<Reduction> readout;

    Model compile() const;
};

/// A workload, loaded and checked. All its variants get the same data and weights.
struct Problem {
    std::shared_ptr<const Dataset> dataset;
    Model model;
    Weights weights;
    Task task = Task::Infer;
    Objective objective; ///< only in training
    int threads = 1;
    std::uint64_t seed = 0;
    double learningRate = 0;
    double weightDecay = 0;
    EdgeIndex loopedEdges = 0; ///< once every node has exactly one loop

    double featureDensity = 1;
    std::optional<Batching> batching;
    std::shared_ptr<const RelationRows> relations; ///< only for a typed model
    bool everyPair = false;                        ///< a variant without compact-pairs has more rows than those
    int predictedType = none;                      ///< of nodes, on a typed graph
    std::vector<std::string> notes;                ///< on what was made of the data
    std::shared_ptr<const Stream> stream;          ///< only for a temporal model
    int eventsInBatch = 0;
    std::shared_ptr<const UserModule> module; ///< the PyTorch module that the model was translated from
    std::vector<NodeId> sources;              ///< only for a search, which has no model
    std::shared_ptr<const ModelRecipe> recipe;
    std::optional<DataFacts> factsOfAllRanks; ///< so that they make the same plan
    std::shared_ptr<const NodeGroups> groups; ///< only in training
    PrivacyAccount
        privacy; ///< only for mini-batches. Whether edges are undirected is found once a variant asks for privacy.

    bool batchesGraphs() const { return batching && batching->ofGraphs; }
    std::int64_t rowsIn(Domain domain) const;
    /// Of its result. In a batch, a sum gives rows only for the nodes that have edges into them.
    std::int64_t rowsOf(const Step& step) const;
    /// Of what it reads. Edges also read a part's halo.
    std::int64_t inputRowsOf(const Step& step) const;
    std::int64_t sourceRowsOf(const Aggregation& aggregation) const;
    /// The terms of all its sums together.
    std::int64_t termsOf(const Aggregation& aggregation) const;
    bool predictsLinks() const { return objective.kind == Objective::Kind::Links; }
    /// Whether a batch reaches no further in time than its seeds.
    bool samplesByTime() const;
    /// Sets `loopedEdges` and `relations`, for the data set and the model's sizes.
    void countRows();
};

DataFacts factsOf(const Problem& problem, const Tuning& tuning);
/// As each rank plans with them.
DataFacts factsOnRanks(const Problem& problem, const Tuning& tuning);
Plan makePlan(const Problem& problem, const Variant& variant);
/// Whether two variants of one back end differ only in what they ask of the planner, and still get the same plan.
bool runAlike(const Problem& problem, const Variant& first, const Variant& second);

/// Of what Program::predict() gives.
int outputWidthOf(const Problem& problem);

EdgeIndex loopedEdgeCount(const Dataset& dataset);

/// The problem with MaxK in place of each ReLU on nodes.
Problem withMaxK(Problem problem, int keep);

/// Whether the variant has rows for more pairs than the problem counts, and the problem that counts those.
bool needsMorePairs(const Problem& problem, const Tuning& tuning);
Problem withEveryPair(Problem problem);

/// Throws InputError.
Reduction parseReadout(std::string_view name);

/// Compiles the model for the data, and seeds its weights. The data set must be complete, and `workload.threads` set.
/// Throws InputError if the model does not suit the data or the task.
Problem makeProblem(std::shared_ptr<const Dataset> dataset, const ModelFile& file, const Workload& workload);

/// Likewise for a module's translation, on data that taskDataFor() gave. Only what it says of types goes by type.
Problem makeTranslatedProblem(TaskData data, const ModelFile& file, const Workload& workload);

} // namespace gnnscope
