#pragma once

#include "engine/frameworks/python.h"
#include "engine/workloads/program.h"

namespace gnnscope {

/// For any back end. PyG and DGL run the model's generated script in a child process. Throws std::runtime_error if that
/// fails, with the command that installs a framework which is missing.
Prepared prepareAnywhere(const Problem& problem, const Variant& variant, const Pythons& pythons,
                         const Cancellation& cancellation);

} // namespace gnnscope
