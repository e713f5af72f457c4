#pragma once

#include "engine/graph/stream.h"
#include "engine/language/model_file.h"
#include "engine/plan/objective.h"
#include "engine/plan/plan.h"
#include "profiling/records.h"

#include <memory>

namespace gnnscope {

/// How the task `minibatch` cuts up an epoch.
struct Batching {
    int size = 1;
    std::vector<int> fanouts; ///< no more than the model has hops
    std::string featureFile;  ///< the user's, if there is one
    bool ofGraphs = false;    ///< a batch is some whole graphs of a collection, and nothing is sampled
};

struct UserModule;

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
    std::shared_ptr<const Stream> stream; ///< only for a temporal model
    int eventsInBatch = 0;
    std::shared_ptr<const UserModule> module; ///< the PyTorch module that the model was translated from
    std::vector<NodeId> sources;              ///< only for a search, which has no model

    bool batchesGraphs() const { return batching && batching->ofGraphs; }
    std::int64_t rowsIn(Domain domain) const;
    /// Of its result. In a batch, a sum gives rows only for the nodes that have edges into them.
    std::int64_t rowsOf(const Step& step) const;
};

Plan makePlan(const Problem& problem, const Variant& variant);

/// Of what Program::predict() gives.
int outputWidthOf(const Problem& problem);

EdgeIndex loopedEdgeCount(const Dataset& dataset);

/// How many edges away the farthest input of an output row lies.
int hopsOf(const Model& model);

/// The problem with MaxK in place of each ReLU on nodes.
Problem withMaxK(Problem problem, int keep);

/// Throws InputError.
Reduction parseReadout(std::string_view name);

/// Compiles the model for the data, and seeds its weights. The data set must be complete, and `workload.threads` set.
/// Throws InputError if the model does not suit the data or the task.
Problem makeProblem(std::shared_ptr<const Dataset> dataset, const ModelFile& file, const Workload& workload);

} // namespace gnnscope
