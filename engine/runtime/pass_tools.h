#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "support/cancellation.h"

#include <functional>

namespace gnnscope {

/// What watches one pass. A timed pass has only the cancellation.
struct PassTools {
    const Cancellation* cancellation = nullptr;
    std::function<void(int)> onOperator; ///< called with its number in the OperatorIndex as each one begins
    SpanRecorder* spans = nullptr;       ///< gets the tasks of our own kernels
    CacheSimulator* simulator = nullptr; ///< likewise their accesses
    TaskCuts* cuts = nullptr;            ///< and where they meet

    void begin(int operatorIndex) const
    {
        if (cancellation != nullptr) {
            cancellation->throwIfRequested();
        }
        if (onOperator) {
            onOperator(operatorIndex);
        }
    }
};

} // namespace gnnscope
