#pragma once

#include "engine/plan/objective.h"
#include "engine/plan/typed_data.h"

#include <memory>
#include <optional>

namespace gnnscope {

/// The data as a static model gets it for one task.
struct TaskData {
    std::shared_ptr<const Dataset> dataset; ///< flat, if it is typed
    Level level = Level::Nodes;
    int nodeType = -1;              ///< whose nodes are predicted, on a typed graph
    std::optional<Objective> links; ///< of a typed graph, whose held-out ones are hidden by now
    std::vector<std::string> notes;
};

/// Throws InputError.
TaskData taskDataFor(std::shared_ptr<const Dataset> dataset, const Workload& workload, Featureless featureless);

} // namespace gnnscope
