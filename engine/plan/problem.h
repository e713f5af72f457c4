#pragma once

#include "engine/model/model_file.h"
#include "engine/plan/objective.h"
#include "engine/plan/plan.h"
#include "profiling/records.h"

#include <memory>

namespace gnnscope {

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

    std::int64_t rowsIn(Domain domain) const;
};

/// Throws InputError.
Reduction parseReadout(std::string_view name);

/// Compiles the model for the data, and seeds its weights. The data set must be complete, and `workload.threads` set.
/// Throws InputError if the model does not suit the data or the task.
Problem makeProblem(std::shared_ptr<const Dataset> dataset, const ModelFile& file, const Workload& workload);

} // namespace gnnscope
