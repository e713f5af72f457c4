#pragma once

#include "engine/graph/dataset.h"
#include "engine/plan/plan.h"

#include <memory>

namespace gnnscope {

/// A workload, loaded and checked. All its variants get the same data and weights.
struct Problem {
    std::shared_ptr<const Dataset> dataset;
    Model model;
    Weights weights;
    Task task = Task::Infer;
    int threads = 1;
    std::uint64_t seed = 0;

    std::vector<int> trainingTargets; ///< the class of each training node, and noLabel for the others

    std::int64_t trainingNodeCount() const;
};

/// Seeds the weights. Throws InputError if the model does not suit the data or the task.
Problem makeProblem(std::shared_ptr<const Dataset> dataset, Model model, Task task, int threads, std::uint64_t seed);

} // namespace gnnscope
