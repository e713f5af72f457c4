#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/evidence.h"
#include "support/cancellation.h"

#include "engine/baselines/version.h"
#include "engine/runtime/parameters.h"
#include "engine/runtime/pass_tools.h"
#include <memory>
#include <string>

namespace gnnscope {

/// Of an epoch of mini-batches. They add up to its time, unless sampling overlaps the rest.
struct Stages {
    double sampleMs = 0;
    double gatherMs = 0;
    double transferMs = 0;
    double computeMs = 0;
};

struct PassResult {
    double milliseconds = 0;
    double loss = 0; ///< of a training step, before its update; of an epoch, the mean over the batches
    Stages stages;
    std::vector<double> batchMs; ///< on a stream
};

/// Of one pass.
struct ResourceUse {
    std::vector<ResourcePoint> points;
    std::map<int, std::int64_t> pageFaults; ///< by operator
};

/// A problem, prepared for one variant and ready to run, in this process or in a framework's. Nothing of libtorch shows
/// here. Rows are in the file's order.
class Program {
public:
    virtual ~Program() = default;

    /// Sets the run's operators, and what can be counted without running.
    virtual void describe(Run& run, const Cancellation& cancellation) = 0;
    /// Adds what it knows once it has run, perhaps with passes of its own.
    virtual void describeLastPass(Run& /*run*/, const Cancellation& /*cancellation*/) {}
    /// The node in each row that the kernels see; empty if that differs from batch to batch.
    virtual std::span<const NodeId> nodeOrder() const { return {}; }
    /// Every feature cache on the batches of a pass; empty without batches of our own.
    virtual std::vector<PolicyCurve> replayCaches(const Cancellation& /*cancellation*/) { return {}; }

    /// One forward pass; one training step, with loss, backward pass and update; or one epoch of such steps.
    virtual PassResult runPass(const PassTools& tools) = 0;
    /// From the first weights and without dropout: the results of a pass as it is timed, and all that a watched one
    /// computes.
    virtual Evidence gatherEvidence(const Cancellation& cancellation) = 0;
    /// Likewise, where that keeps to a sample of the loss's terms: for all of them.
    virtual Evidence gatherWholeEvidence(const Cancellation& cancellation) { return gatherEvidence(cancellation); }
    /// Back to the first weights, so that every sample of a training step does the same work.
    virtual void rewind() = 0;

    // Each is a pass of its own. The spans are empty if the operators cannot be told apart.
    virtual std::vector<Span> recordSpans(const Cancellation& cancellation) = 0;
    virtual ResourceUse recordResources(const Cancellation& cancellation) = 0;

    /// The output at the present weights, without dropout and with batch norm's running statistics. A temporal
    /// model's is the scores of each event and its negative, and a search's each node's depth from the first source.
    virtual std::vector<float> predict(const Cancellation& cancellation) = 0;
    virtual Weights weights() { return {}; }
    /// The last `count` of those, which a framework has even where it cannot give a user's own.
    virtual Weights decoderWeights(int count);
    virtual void setTrainingPairs(const Pairs& /*pairs*/) {}
    /// For a checkpoint. Only our own kernels have one, on a static graph.
    virtual std::optional<TrainingSnapshot> snapshot() { return std::nullopt; }
    virtual void resume(const TrainingSnapshot& /*snapshot*/) {}

    /// Frees the buffers that are kept for reuse, and starts the peak afresh.
    virtual void trimMemory() = 0;
    virtual std::int64_t peakBytes() = 0;
};

struct Prepared {
    std::unique_ptr<Program> program;
    double milliseconds = 0; ///< without starting other processes and handing the data over
};

/// Throws InputError if the variant needs a GPU and there is none.
void requireDevice(const Variant& variant);

/// The optimizations that suit the task, but would be wrong or idle for this model and data, each with the reason. A
/// program leaves them out.
std::map<std::string, std::string> whyNotOn(const Problem& problem);

/// Sets the run's count of pairs, from its relations.
void notePairs(Run& run);

/// For a back end in this process. Reorders, normalizes and copies the inputs. The problem must outlive the program.
std::unique_ptr<Program> prepareProgram(const Problem& problem, const Variant& variant);

} // namespace gnnscope
