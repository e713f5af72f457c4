// The baselines, in libtorch's own operators, as a careful PyTorch user would write them.
#include "engine/backends/edge_matrix.h"
#include "engine/backends/tensors.h"
#include "engine/kernels/cpu/training.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_sparse_csr_tensor_unsafe.h>
#include <ATen/ops/_sparse_mm.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros_like.h>

#include <map>

namespace gnnscope {
namespace {

/// All but the aggregation.
class TorchRunner : public StepRunner {
public:
    explicit TorchRunner(const PreparedInputs& inputs)
    {
        if (inputs.plan.task != Task::Train) {
            return;
        }
        std::vector<NodeId> nodes;
        for (NodeId node = 0; node < std::ssize(inputs.trainingTargets); ++node) {
            if (inputs.trainingTargets[node] != noLabel) {
                nodes.push_back(node);
            }
        }
        m_trainingNodes = toTensor<std::int64_t>(nodes);
        m_labels = toTensor<std::int64_t>(inputs.trainingTargets).index_select(0, m_trainingNodes);
    }

    at::Tensor run(const Step& step, const StepInputs& inputs) final
    {
        switch (step.kind) {
        case StepKind::Transform:
            return step.bias != none ? at::addmm(inputs.bias, inputs.input, inputs.weight)
                                     : inputs.input.mm(inputs.weight);
        case StepKind::Aggregate:
            return aggregate(step, inputs.input);
        case StepKind::Dropout:
            return at::dropout(inputs.input, step.dropRate, true);
        case StepKind::Pointwise:
            break;
        }
        return step.relu ? inputs.input.relu() : inputs.input.add(step.bias != none ? inputs.bias : inputs.addend);
    }

    Loss loss(const at::Tensor& scores) final
    {
        const at::Tensor value = at::cross_entropy_loss(scores.index_select(0, m_trainingNodes), m_labels);
        return {.value = value, .root = value};
    }

    void update(const TrainingState& state, const Tensors& gradients) final
    {
        const Tensors steps(gradients.size(), at::scalar_tensor(state.step, at::kFloat));
        Tensors contiguous;
        std::ranges::transform(gradients, std::back_inserter(contiguous),
                               [](const at::Tensor& gradient) { return gradient.contiguous(); });
        at::_fused_adam_(state.parameters, contiguous, state.means, state.meanSquares, {}, steps,
                         AdamSettings::learningRate, AdamSettings::meanDecay, AdamSettings::squareDecay,
                         AdamSettings::weightDecay, AdamSettings::epsilon,
                         /*amsgrad=*/false, /*maximize=*/false);
    }

private:
    virtual at::Tensor aggregate(const Step& step, const at::Tensor& input) const = 0;

    at::Tensor m_trainingNodes;
    at::Tensor m_labels;
};

class ScatterRunner final : public TorchRunner {
public:
    explicit ScatterRunner(const PreparedInputs& inputs) : TorchRunner(inputs)
    {
        for (const auto& [aggregation, needsTranspose] : aggregationsOf(inputs.plan)) {
            // A mean divides each node's sum, as PyG does, which is cheaper than weighting each message.
            const Graph matrix = edgeMatrix(inputs.graph, {Reduction::Sum, aggregation.factor, aggregation.selfLoops});
            std::vector<NodeId> targets;
            std::vector<EdgeIndex> divisors;
            for (NodeId node = 0; node < matrix.nodeCount(); ++node) {
                targets.insert(targets.end(), matrix.inDegree(node), node);
                divisors.push_back(std::max<EdgeIndex>(matrix.inDegree(node), 1));
            }
            m_edges[aggregation] = {
                .sources = toTensor<std::int64_t>(matrix.sources),
                .targets = toTensor<std::int64_t>(targets),
                .weights = matrix.weights.empty() ? at::Tensor() : toTensor<float>(matrix.weights).unsqueeze(1),
                .divisors =
                    aggregation.reduction == Reduction::Mean ? toTensor<float>(divisors).unsqueeze(1) : at::Tensor()};
        }
    }

private:
    struct Edges {
        at::Tensor sources;
        at::Tensor targets;
        at::Tensor weights;
        at::Tensor divisors;
    };

    at::Tensor aggregate(const Step& step, const at::Tensor& input) const override
    {
        const Edges& edges = m_edges.at(step.aggregation);
        at::Tensor messages = input.index_select(0, edges.sources);
        if (edges.weights.defined()) {
            messages = messages.mul(edges.weights);
        }
        at::Tensor result = at::zeros_like(input);
        if (step.takesMaximum()) {
            return result.scatter_reduce_(0, edges.targets.unsqueeze(1).expand_as(messages), messages, "amax",
                                          /*include_self=*/false);
        }
        result.index_add_(0, edges.targets, messages);
        return edges.divisors.defined() ? result.div(edges.divisors) : result;
    }

    std::map<Aggregation, Edges> m_edges;
};

class SparseRunner final : public TorchRunner {
public:
    explicit SparseRunner(const PreparedInputs& inputs) : TorchRunner(inputs)
    {
        for (const auto& [aggregation, needsTranspose] : aggregationsOf(inputs.plan)) {
            const Graph matrix = edgeMatrix(inputs.graph, aggregation);
            const at::Tensor stored = m_matrices[aggregation] = toCsr(matrix);
            if (needsTranspose && aggregation.reduction != Reduction::Max) {
                const Graph transpose = transposed(matrix);
                m_transposes[aggregation] = transpose == matrix ? stored : toCsr(transpose);
            }
        }
    }

private:
    static at::Tensor toCsr(const Graph& graph)
    {
        // Keeps libtorch's notice that CSR is in beta off the user's terminal.
        struct : c10::WarningHandler {
            void process(const c10::Warning& /*warning*/) override {}
        } silence;
        const c10::WarningUtils::WarningHandlerGuard guard(&silence);
        return at::_sparse_csr_tensor_unsafe(
            toTensor<std::int32_t>(graph.offsets), toTensor<std::int32_t>(graph.sources),
            graph.weights.empty() ? at::ones({graph.edgeCount()}, at::kFloat) : toTensor<float>(graph.weights),
            {graph.nodeCount(), graph.nodeCount()}, at::TensorOptions(at::kFloat).layout(at::kSparseCsr));
    }

    /// The product with a named reduction is libtorch's fastest on a processor, ahead of `mm`, which goes through MKL.
    at::Tensor aggregate(const Step& step, const at::Tensor& input) const override
    {
        const auto forward = [&] {
            return at::_sparse_mm(m_matrices.at(step.aggregation), input, step.takesMaximum() ? "amax" : "sum");
        };
        if (!step.needsBackward || step.takesMaximum()) {
            return forward();
        }
        // libtorch's own backward pass would transpose the matrix again in every step.
        return runRecorded(
            {.inputs = {input},
             .forward = forward,
             .backward = [transpose = m_transposes.at(step.aggregation)](const at::Tensor& gradient, const Tensors&) {
                 return Tensors{at::_sparse_mm(transpose, gradient, "sum")};
             }});
    }

    std::map<Aggregation, at::Tensor> m_matrices;
    std::map<Aggregation, at::Tensor> m_transposes;
};

} // namespace

std::unique_ptr<StepRunner> makeTorchScatterRunner(const PreparedInputs& inputs)
{
    return std::make_unique<ScatterRunner>(inputs);
}

std::unique_ptr<StepRunner> makeTorchSparseRunner(const PreparedInputs& inputs)
{
    return std::make_unique<SparseRunner>(inputs);
}

} // namespace gnnscope
