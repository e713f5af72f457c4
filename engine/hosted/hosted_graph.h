#pragma once

#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// A graph in another program's arrays, as PyG holds one.
struct GraphArrays {
    std::int64_t nodes = 0;
    std::span<const std::int64_t> sources;
    std::span<const std::int64_t> targets;
    std::span<const float> weights;        ///< empty if all are 1
    std::span<const std::int64_t> graphOf; ///< empty for one graph
    std::int64_t graphs = 1;
    int threads = 1;
    // Only for a typed model.
    std::span<const std::int64_t> edgeTypes;
    std::span<const std::int64_t> nodesOfTypes; ///< how many each type has; they lie type by type
};

/// One graph, prepared for a plan. It runs the plan's steps on our own kernels, and itself answers for those that read
/// the caller's rows, which change from pass to pass. It serves one pass at a time.
class HostedGraph final : public StepRunner {
public:
    /// Throws InputError if an id is out of range. The plan and the device must outlive it.
    HostedGraph(const GraphArrays& arrays, const ModelSizes& sizes, const Plan& plan, const Tuning& tuning,
                Device& device);

    /// By their content, so that a change in place is noticed however it was made.
    bool wasMadeFrom(const GraphArrays& arrays) const;

    /// The caller's rows in the order of the kernels, and back. Neither copies where the orders are the same.
    Buffer toOwnOrder(ConstMatrix rows, Domain domain);
    void toCallersOrder(const Buffer& rows, Domain domain, Matrix result);

    void setEdgeFeatures(Buffer features) { m_edgeFeatures = std::move(features); }
    /// What the backward pass found for the features, of nodes or of edges. It is not defined if the output does not
    /// depend on them.
    Buffer takeInputGradient(Domain domain);

    void beginPass(const PassTools& tools, Mode mode) override { m_runner->beginPass(tools, mode); }
    Buffer run(const Step& step, const StepInputs& inputs) override;
    StepGradients backward(const Step& step, const Buffer& gradient) override;
    Loss loss(const Buffer& output) override;
    void update(const TrainingState& state, const Buffers& gradients) override;
    Kernels* kernels() override { return m_runner->kernels(); }
    RegionSite siteOf(const Step& step, const Buffer& input) override { return m_runner->siteOf(step, input); }
    std::uint32_t nextDropoutSeed() override { return m_runner->nextDropoutSeed(); }
    void seedDropout(std::uint64_t seed) override { m_runner->seedDropout(seed); }

private:
    std::span<const NodeId> callersRows(Domain domain) const;

    Device& m_device;
    EdgeList m_edges; ///< as they were given
    Problem m_problem;
    // The caller's row for each of ours; empty where they are the same.
    std::vector<NodeId> m_nodeRows;
    std::vector<EdgeRow> m_edgeRows;
    std::unique_ptr<StepRunner> m_runner;
    Buffer m_edgeFeatures;
    std::map<Domain, Buffer> m_inputGradients;
};

} // namespace gnnscope
