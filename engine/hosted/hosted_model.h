#pragma once

#include "engine/hosted/hosted_graph.h"
#include "engine/runtime/executor.h"

#include <list>
#include <mutex>

namespace gnnscope {

/// What one pass reads. All of it is the caller's, and must stay as it is until the backward pass is over.
struct HostedInputs {
    GraphArrays graph;
    ConstMatrix features;
    ConstMatrix edgeFeatures;
    /// One for each of the model's, as PyTorch lays it out. Training updates batch norm's running statistics in place.
    std::span<float* const> parameters;
    std::uint64_t seed = 0;
};

struct HostedGradients {
    std::span<float* const> parameters; ///< likewise; null for one that is not wanted
    Matrix features;                    ///< only if the DataFacts asked for it
    Matrix edgeFeatures;
};

/// A model inside another program, which owns the weights and the loss, and may bring another graph each time.
class HostedModel {
public:
    /// Between a forward pass and its backward pass. Several may be under way at once. The model must outlive it.
    struct Pass {
        std::shared_ptr<HostedGraph> graph;
        std::shared_ptr<Executor> executor;
    };

    /// `facts` are those of a typical graph. Throws InputError unless the variant is of our CPU kernels.
    HostedModel(Model model, const Variant& variant, Mode mode, const DataFacts& facts);

    const Model& model() const { return m_problem.model; }
    /// How many graphs it has had to prepare.
    std::int64_t preparations() const { return m_preparations; }

    /// Throws InputError, before it changes anything, for an id that is out of range.
    Pass forward(const HostedInputs& inputs, Matrix output);
    /// It can run only once for each pass.
    void backward(const Pass& pass, ConstMatrix ofOutput, const HostedGradients& result);

private:
    std::shared_ptr<HostedGraph> idleGraph(const GraphArrays& arrays);
    std::shared_ptr<Executor> idleExecutor();

    Tuning m_tuning;
    Mode m_mode;
    Problem m_problem;
    Plan m_plan;
    std::shared_ptr<Device> m_device;
    std::mutex m_mutex;
    std::list<std::shared_ptr<HostedGraph>> m_graphs; ///< the latest first
    std::vector<std::shared_ptr<Executor>> m_executors;
    std::int64_t m_preparations = 0;
};

} // namespace gnnscope
