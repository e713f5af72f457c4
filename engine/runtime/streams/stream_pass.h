#pragma once

#include "engine/plan/operator_index.h"
#include "engine/plan/store_state.h"
#include "engine/runtime/streams/stream_ops.h"
#include "engine/temporal/block_chain.h"

namespace gnnscope {

/// What stays from one pass over a stream to the next.
struct StreamSetup {
    const Problem& problem;
    const StreamPlan& plan;
    const OperatorIndex& index;
    StreamOps& ops;
    const Buffers& parameters;
    Buffer nodeFeatures;
    Buffer eventFeatures;
    Buffer eventWeights;
};

/// One pass, batch after batch. It starts with empty stores and tables.
class StreamPass {
public:
    StreamPass(const StreamSetup& setup, const PassTools& tools, Mode mode, std::uint64_t seed);

    /// The scores of those events, and then of their negatives.
    Buffer score(EventId first, EventId count, bool recording);
    /// Once for each batch, after its backward pass, which still reads the stores.
    void write();
    /// A copy, between two batches.
    std::vector<StoreState> stores();

private:
    using Values = std::map<int, Buffer>;

    void runStage(int stage);
    void recall(int stage, int op);
    Buffer runStep(const Step& step, int stage);
    Buffer aggregate(const Operator& op, int stage);
    /// A table that the operator takes rows from, and which.
    FoldedBuffers::Part sourceOf(const Operator& op, int stage) const;
    Buffer attend(const Folding& folding, int stage);
    EncoderBuffers encoderOf(const Operator& op);
    Buffer parameter(int index) const { return index == none ? Buffer() : m_setup.parameters[index]; }
    void markBackward(const Buffer& result, int operatorIndex) const;

    const StreamSetup& m_setup;
    const Model& m_model;
    const StreamPlan& m_plan;
    StreamOps& m_ops;
    const PassTools& m_tools;
    Mode m_mode;
    BlockChain m_chain;
    const EventBatch* m_batch = nullptr;
    std::vector<Values> m_values; ///< by stage and operator
    Buffers m_stores;
    std::map<std::pair<int, int>, Buffer> m_memos; ///< likewise
    std::map<int, Buffer> m_timeTables;            ///< by parameter
};

} // namespace gnnscope
