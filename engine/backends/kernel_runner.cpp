// Binds our own kernels to tensors and autograd.
#include "engine/backends/edge_matrix.h"
#include "engine/backends/tensors.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/training.h"
#include "support/random.h"

#include <ATen/ops/scalar_tensor.h>

#include <map>

namespace gnnscope {
namespace {

float* numbersOf(const at::Tensor& tensor)
{
    return tensor.defined() ? tensor.data_ptr<float>() : nullptr;
}

ConstMatrix in(const at::Tensor& tensor)
{
    return {numbersOf(tensor), tensor.size(0), tensor.size(1)};
}

Matrix out(const at::Tensor& tensor)
{
    return {numbersOf(tensor), tensor.size(0), tensor.size(1)};
}

at::Tensor newMatrix(std::int64_t rows, std::int64_t columns)
{
    return at::empty({rows, columns}, at::kFloat);
}

/// A graph's arrays in the arena.
class StoredGraph {
public:
    explicit StoredGraph(const Graph& graph)
        : m_offsets(toTensor<EdgeIndex>(graph.offsets)),
          m_sources(toTensor<NodeId>(graph.sources)),
          m_weights(graph.weights.empty() ? at::Tensor() : toTensor<float>(graph.weights))
    {
    }

    Adjacency view() const
    {
        return {m_offsets.data_ptr<EdgeIndex>(), m_sources.data_ptr<NodeId>(), numbersOf(m_weights)};
    }

private:
    at::Tensor m_offsets;
    at::Tensor m_sources;
    at::Tensor m_weights;
};

class KernelRunner final : public StepRunner {
public:
    explicit KernelRunner(const PreparedInputs& inputs)
        : m_context{.instructions = findInstructionSet(inputs.tuning.instructionSet),
                    .threads = inputs.problem.threads,
                    .balance = inputs.tuning.balance,
                    .prefetchLines = inputs.tuning.prefetchLines},
          m_targetCount(inputs.problem.trainingNodeCount()),
          m_dropoutSeeds(inputs.problem.seed, "dropout")
    {
        for (const auto& [aggregation, needsTranspose] : aggregationsOf(inputs.plan)) {
            const Graph matrix = edgeMatrix(inputs.graph, aggregation);
            const StoredGraph& stored = m_graphs.emplace(aggregation, matrix).first->second;
            if (needsTranspose) {
                const Graph transpose = transposed(matrix);
                m_transposes.emplace(aggregation, transpose == matrix ? stored : StoredGraph(transpose));
            }
        }
        if (inputs.plan.task == Task::Train) {
            m_targets = toTensor<int>(inputs.trainingTargets);
        }
    }

    void beginPass(const PassTools& tools) override
    {
        m_context.spans = tools.spans;
        m_context.simulator = tools.simulator;
    }

    at::Tensor run(const Step& step, const StepInputs& inputs) override
    {
        const auto seed = static_cast<std::uint32_t>(m_dropoutSeeds.next());
        if (!step.needsBackward) {
            return forward(step, inputs, seed);
        }
        const bool savesInput = step.kind == StepKind::Transform || step.takesMaximum();
        return runRecorded({.inputs = {inputs.input, inputs.weight, inputs.bias, inputs.addend},
                            .saved = {savesInput ? inputs.input : at::Tensor(), inputs.weight},
                            .savesOutput = step.relu || step.takesMaximum(),
                            .forward = [&] { return forward(step, inputs, seed); },
                            .backward =
                                [this, &step, seed](const at::Tensor& gradient, const Tensors& saved) {
                                    return backward(step, gradient,
                                                    {.input = saved[0], .weight = saved[1], .output = saved.back()},
                                                    seed);
                                }});
    }

    Loss loss(const at::Tensor& scores) override
    {
        const at::Tensor gradient = newMatrix(scores.size(0), scores.size(1));
        const double value =
            crossEntropy(m_context, in(scores), m_targets.data_ptr<int>(), m_targetCount, out(gradient));
        return {.value = at::scalar_tensor(value, at::kDouble), .root = scores, .rootGradient = gradient};
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        for (std::size_t index = 0; index < gradients.size(); ++index) {
            adamStep(m_context,
                     {numbersOf(state.parameters[index]), numbersOf(state.means[index]),
                      numbersOf(state.meanSquares[index]), gradients[index].numel()},
                     numbersOf(gradients[index]), state.step);
        }
    }

private:
    struct Saved {
        at::Tensor input;
        at::Tensor weight;
        at::Tensor output;
    };

    at::Tensor forward(const Step& step, const StepInputs& inputs, std::uint32_t seed) const
    {
        at::Tensor output = newMatrix(inputs.input.size(0), step.width);
        const Epilogue epilogue{.bias = numbersOf(inputs.bias), .addend = numbersOf(inputs.addend), .relu = step.relu};
        if (step.kind == StepKind::Transform) {
            transform(m_context, in(inputs.input), in(inputs.weight), epilogue, out(output));
        } else if (step.takesMaximum()) {
            aggregateMax(m_context, m_graphs.at(step.aggregation).view(), in(inputs.input), out(output));
        } else if (step.kind == StepKind::Aggregate) {
            aggregateSum(m_context, m_graphs.at(step.aggregation).view(), in(inputs.input), epilogue, out(output));
        } else if (step.kind == StepKind::Dropout) {
            dropout(m_context, in(inputs.input), step.dropRate, seed, out(output));
        } else {
            pointwise(m_context, in(inputs.input), epilogue, out(output));
        }
        return output;
    }

    /// In the order of StepInputs.
    Tensors backward(const Step& step, const at::Tensor& arriving, const Saved& saved, std::uint32_t seed) const
    {
        const at::Tensor gradient = step.relu ? newMatrix(arriving.size(0), step.width) : arriving;
        const at::Tensor ofBias = step.bias != none ? at::empty({step.width}, at::kFloat) : at::Tensor();
        if (step.relu || step.bias != none) {
            epilogueBackward(m_context, in(arriving), step.relu ? numbersOf(saved.output) : nullptr,
                             numbersOf(gradient), numbersOf(ofBias));
        }
        at::Tensor ofWeight;
        if (step.kind == StepKind::Transform) {
            ofWeight = newMatrix(step.inputWidth, step.width);
            weightGradient(m_context, in(saved.input), in(gradient), out(ofWeight));
        }
        return {step.inputNeedsGradient ? inputGradient(step, gradient, saved, seed) : at::Tensor(), ofWeight, ofBias,
                gradient};
    }

    at::Tensor inputGradient(const Step& step, const at::Tensor& gradient, const Saved& saved, std::uint32_t seed) const
    {
        if (step.kind == StepKind::Pointwise) {
            return gradient;
        }
        at::Tensor result = newMatrix(gradient.size(0), step.inputWidth);
        if (step.kind == StepKind::Transform) {
            transformBackward(m_context, in(gradient), in(saved.weight), out(result));
        } else if (step.takesMaximum()) {
            const at::Tensor shares = newMatrix(gradient.size(0), step.width);
            maxBackward(m_context, m_graphs.at(step.aggregation).view(), m_transposes.at(step.aggregation).view(),
                        in(saved.input), in(saved.output), in(gradient), out(shares), out(result));
        } else if (step.kind == StepKind::Aggregate) {
            aggregateSum(m_context, m_transposes.at(step.aggregation).view(), in(gradient), {}, out(result));
        } else {
            dropout(m_context, in(gradient), step.dropRate, seed, out(result));
        }
        return result;
    }

    KernelContext m_context;
    std::map<Aggregation, StoredGraph> m_graphs;
    std::map<Aggregation, StoredGraph> m_transposes;
    at::Tensor m_targets;
    std::int64_t m_targetCount;
    Random m_dropoutSeeds;
};

} // namespace

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs)
{
    return std::make_unique<KernelRunner>(inputs);
}

} // namespace gnnscope
