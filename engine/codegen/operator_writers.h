#pragma once

#include "engine/codegen/module_draft.h"

namespace gnnscope {

/// Adds the operator of that number to a module's forward(). Operators come in their order.
using OperatorWriter = std::function<void(int)>;

/// Work on edges becomes a MessagePassing class where it can.
OperatorWriter pygOperatorWriter(ModuleDraft& module);
/// Work on edges becomes calls of dgl.ops and update_all.
OperatorWriter dglOperatorWriter(ModuleDraft& module);

} // namespace gnnscope
