#pragma once

#include "engine/ir/model.h"
#include "engine/plan/objective.h"
#include "profiling/records.h"

namespace gnnscope {

/// How the task `minibatch` cuts up an epoch.
struct Batching {
    int size = 1;
    std::vector<int> fanouts; ///< no more than the model has hops
    std::string featureFile;  ///< the user's, if there is one
    bool ofGraphs = false;    ///< a batch is some whole graphs of a collection, and nothing is sampled
    std::vector<std::vector<int>> relationFanouts; ///< as many for each relation; empty if all have `fanouts`
};

/// Throws InputError if the workload's sizes, or the model, do not suit such batches.
Batching batchingOf(const Workload& workload, const Model& model, const Dataset& dataset, Level level);

/// How many edges away the farthest input of an output row lies.
int hopsOf(const Model& model);

} // namespace gnnscope
