#pragma once

#include "engine/backends/stream_ops.h"
#include "engine/plan/operator_index.h"
#include "engine/temporal/block_chain.h"

namespace gnnscope {

/// What stays from one pass over a stream to the next.
struct StreamSetup {
    const Problem& problem;
    const StreamPlan& plan;
    const OperatorIndex& index;
    StreamOps& ops;
    const Tensors& parameters;
    at::Tensor nodeFeatures;
    at::Tensor eventFeatures;
    at::Tensor eventWeights;
};

/// One pass, batch after batch. It starts with empty stores and tables.
class StreamPass {
public:
    StreamPass(const StreamSetup& setup, const PassTools& tools, Mode mode, std::uint64_t seed);

    /// The scores of those events, and then of their negatives.
    at::Tensor score(EventId first, EventId count, bool recording);
    /// Once for each batch, after its backward pass, which still reads the stores.
    void write();
    /// A copy, between two batches.
    std::vector<StoreState> stores();

private:
    using Values = std::map<int, at::Tensor>;

    void runStage(int stage);
    void recall(int stage, int op);
    at::Tensor runStep(const Step& step, int stage);
    at::Tensor aggregate(const Operator& op, int stage);
    /// A table that the operator takes rows from, and which.
    FoldedTensors::Part sourceOf(const Operator& op, int stage) const;
    at::Tensor attend(const Folding& folding, int stage);
    EncoderTensors encoderOf(const Operator& op);
    at::Tensor parameter(int index) const { return index == none ? at::Tensor() : m_setup.parameters[index]; }
    void markBackward(const at::Tensor& result, int operatorIndex) const;

    const StreamSetup& m_setup;
    const Model& m_model;
    const StreamPlan& m_plan;
    StreamOps& m_ops;
    const PassTools& m_tools;
    Mode m_mode;
    BlockChain m_chain;
    const EventBatch* m_batch = nullptr;
    std::vector<Values> m_values; ///< by stage and operator
    Tensors m_stores;
    std::map<std::pair<int, int>, at::Tensor> m_memos; ///< likewise
    std::map<int, at::Tensor> m_timeTables;            ///< by parameter
};

} // namespace gnnscope
