#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/evidence.h"
#include "support/cancellation.h"

#include <functional>
#include <memory>
#include <string>

namespace gnnscope {

class CacheSimulator;
class SpanRecorder;

/// What watches one pass. A timed pass has only the cancellation.
struct PassTools {
    const Cancellation* cancellation = nullptr;
    std::function<void(int)> onOperator; ///< called with its number in the OperatorIndex as each one begins
    SpanRecorder* spans = nullptr;       ///< gets the tasks of our own kernels
    CacheSimulator* simulator = nullptr; ///< likewise their accesses
};

/// A problem, prepared for one variant and ready to run. Nothing of libtorch shows here.
class Program {
public:
    virtual ~Program() = default;

    /// One forward pass, or one training step: forward, loss, backward and update.
    virtual void runPass(const PassTools& tools) = 0;
    /// A pass from the first weights, without dropout or update, that keeps all that it computes.
    virtual Evidence gatherEvidence(const Cancellation& cancellation) = 0;
    /// Back to the first weights, so that every sample of a training step does the same work.
    virtual void rewind() = 0;

    /// Frees the buffers that are kept for reuse, and starts the peak afresh.
    virtual void trimMemory() = 0;
    virtual std::int64_t peakBytes() const = 0;
};

/// Reorders, normalizes and copies the inputs. The problem must outlive the program.
std::unique_ptr<Program> prepareProgram(const Problem& problem, const Variant& variant);

std::string libtorchVersion();

} // namespace gnnscope
