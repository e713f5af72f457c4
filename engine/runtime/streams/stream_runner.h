#pragma once

#include "engine/plan/store_state.h"
#include "engine/runtime/step_runner.h"
#include "engine/temporal/block_chain.h"

namespace gnnscope {

struct EncoderBuffers {
    Buffer frequencies;
    Buffer phases;
    /// The time table, which the first encoding of a pass fills. Null without one.
    Buffer* table = nullptr;
};

/// A table that an operator takes rows from, and which.
struct IndexedRows {
    Buffer rows;                        ///< undefined for the encoded ages
    const std::vector<NodeId>* index{}; ///< null if there is a row for each edge
};

/// Carries out the executor's steps on one batch of events after another. It keeps what a pass leaves from batch to
/// batch, and picks each step's rows. A back end adds the operations on those rows.
/// The device, the problem and the plan must outlive it.
class StreamRunner : public StepRunner {
public:
    StreamRunner(Device& device, const Problem& problem, const StreamPlan& plan);

    /// A pass starts with empty stores and tables. The seed draws its negatives and uniform neighbours.
    void start(const PassTools& tools, std::uint64_t seed);
    /// The next forward pass gives the scores of those events, and then of their negatives. See BlockChain::next().
    void nextBatch(const PassTools& tools, EventId first, EventId count,
                   std::optional<std::uint64_t> rivalSeed = std::nullopt);
    /// The loss is the mean binary cross-entropy of the links whose label is not NaN.
    void setLabels(std::vector<float> labels) { m_labels = std::move(labels); }
    /// Once for each batch, after its backward pass, which still reads the stores.
    void writeStores(const PassTools& tools, const Buffers& written);
    /// A copy, between two batches.
    std::vector<StoreState> stores();
    /// Frees all that the pass held.
    void finish();

    Buffer run(const Step& step, const StepInputs& inputs) override;

protected:
    const Problem& problem() const { return m_problem; }
    const std::vector<float>& labels() const { return m_labels; }

    // Indices and blocks live until the batch ends.
    /// A step that needs no block.
    virtual Buffer rowStep(const Step& step, const StepInputs& inputs) = 0;
    virtual Buffer gather(const Buffer& rows, std::span<const NodeId> index) = 0;
    virtual Buffer slice(const Buffer& rows, std::int64_t first, std::int64_t count) = 0;
    /// Over the rows between the block's offsets.
    virtual Buffer reduce(const Step& step, const Buffer& rows, const BlockRows& block) = 0;
    virtual Buffer softmax(const Step& step, const Buffer& scores, const BlockRows& block) = 0;
    virtual Buffer encode(std::vector<double> ages, const EncoderBuffers& encoder) = 0;
    virtual Buffer attend(const Step& step, const StepInputs& inputs, std::vector<IndexedRows> parts,
                          const EncoderBuffers& encoder, const BlockRows& block) = 0;

    // These have no gradient.
    virtual Buffer column(const std::vector<double>& numbers) = 0;
    virtual Buffer zeros(std::int64_t rows, std::int64_t width) = 0;
    /// The rows of `upper`, and then those rows of the table.
    virtual Buffer followedBy(const Buffer& upper, const Buffer& table, std::span<const NodeId> index) = 0;
    virtual void write(const Buffer& rows, std::span<const NodeId> from, const Buffer& table,
                       std::span<const NodeId> to) = 0;

private:
    const BlockRows& blockOf(const Operator& op) const { return m_batch->stages[op.stage].blocks.at(op.block); }
    IndexedRows sourceOf(const Operator& op, const Buffer& input) const;
    std::vector<double> spansOf(const Operator& op) const;
    Buffer* timeTableOf(int frequencies) { return m_plan.timeTable ? &m_timeTables[frequencies] : nullptr; }
    Buffer carry(int stage, const Buffer& below);
    Buffer recall(const Step& step, const Buffer& computed);
    Buffer aggregate(const Step& step, const Operator& op, const Buffer& input);
    Buffer fold(const Step& step, const Folding& folding, const StepInputs& inputs);

    const Problem& m_problem;
    const StreamPlan& m_plan;
    Buffer m_eventFeatures;
    Buffer m_eventWeights;
    std::unique_ptr<BlockChain> m_chain;
    const EventBatch* m_batch = nullptr;
    std::vector<float> m_labels;
    Buffers m_stores;
    std::map<const Step*, Buffer> m_memos;
    std::map<int, Buffer> m_timeTables; ///< by parameter
};

std::unique_ptr<StreamRunner> makeKernelStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan,
                                                     const Tuning& tuning);

} // namespace gnnscope
