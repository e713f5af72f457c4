// Binds our own kernels to tensors and autograd.
#include "engine/backends/kernel_graphs.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/attention.h"
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/maxk.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/training.h"
#include "support/random.h"

#include <ATen/ops/scalar_tensor.h>

#include <map>

namespace gnnscope {
namespace {

KeptRows keptRowsOf(const Saved& saved)
{
    return {out(saved.input), saved.extra.data_ptr<std::uint8_t>()};
}

class KernelRunner final : public StepRunner {
public:
    explicit KernelRunner(const PreparedInputs& inputs)
        : m_problem(inputs.problem),
          m_context(contextFor(inputs.tuning, inputs.problem.threads)),
          m_graphs(inputs),
          m_edgeInputs(inputs.edgeInputs()),
          m_classes(toTensor<int>(inputs.trainingClasses)),
          m_targets(toTensor<float>(inputs.trainingTargets.values)),
          m_lossTerms(inputs.problem.objective.trainingCount()),
          m_dropoutSeeds(inputs.dropoutSeed, "dropout")
    {
    }

    void beginPass(const PassTools& tools, Mode mode) override
    {
        m_context.spans = tools.spans;
        m_context.simulator = tools.simulator;
        m_mode = mode;
    }

    at::Tensor run(const Step& step, const StepInputs& inputs) override
    {
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        const auto seed = static_cast<std::uint32_t>(m_mode == Mode::Learn ? m_dropoutSeeds.next() : 0);
        Saved kept;
        if (!step.needsBackward || m_mode == Mode::Predict) {
            return forward(step, inputs, seed, kept);
        }
        return runRecorded(
            {.inputs = {inputs.input, inputs.other, inputs.third, inputs.weight, inputs.bias, inputs.addend},
             .forward =
                 [&](Tensors& saved) {
                     at::Tensor output = forward(step, inputs, seed, kept);
                     const bool needsOutput = step.relu || step.takesMaximum() || step.kind == OperatorKind::MaxK ||
                                              step.kind == OperatorKind::Softmax;
                     saved = {kept.input,  kept.other, kept.third,
                              kept.weight, kept.extra, needsOutput ? output : at::Tensor()};
                     return output;
                 },
             .backward =
                 [this, &step, seed](const at::Tensor& gradient, const Tensors& saved) {
                     return backward(step, gradient, {saved[0], saved[1], saved[2], saved[3], saved[4]}, saved[5],
                                     seed);
                 }});
    }

    /// Each pair stands in both its nodes' rows, so that the gradient is one aggregation.
    void setPairs(const Pairs& pairs) override
    {
        EdgeList both{.nodes = m_problem.dataset->graph.nodeCount(),
                      .sources = pairs.firsts,
                      .targets = pairs.seconds,
                      .weights = pairs.linked};
        both.mirror();
        m_pairs = StoredGraph(buildGraph(both, m_problem.threads));
    }

    Loss loss(const at::Tensor& output) override
    {
        const at::Tensor gradient = newLike(output);
        const Objective::Kind kind = m_problem.objective.kind;
        const float* weights = m_problem.objective.rowWeights.empty() ? nullptr : m_problem.objective.rowWeights.data();
        double value = 0;
        if (kind == Objective::Kind::Classes) {
            value = crossEntropy(m_context, in(output), m_classes.data_ptr<int>(), m_lossTerms, out(gradient), weights);
        } else if (kind == Objective::Kind::Links) {
            Adjacency pairs = m_pairs.view();
            const at::Tensor scores = newMatrix(m_pairs.edgeCount(), 1);
            edgeDots(m_context, pairs, in(output), numbersOf(scores));
            value = targetLoss(m_context, TargetLoss::Binary, in(scores), pairs.weights, m_lossTerms, out(scores)) / 2;
            pairs.weights = numbersOf(scores);
            aggregateSum(m_context, pairs, in(output), {}, out(gradient));
        } else {
            value = targetLoss(m_context, kind == Objective::Kind::Flags ? TargetLoss::Binary : TargetLoss::Squared,
                               in(output), numbersOf(m_targets), m_lossTerms, out(gradient), weights);
        }
        return {.value = at::scalar_tensor(value, at::kDouble), .root = output, .rootGradient = gradient};
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        for (std::size_t index = 0; index < gradients.size(); ++index) {
            adamStep(m_context, {m_problem.learningRate, m_problem.weightDecay},
                     {numbersOf(state.parameters[index]), numbersOf(state.means[index]),
                      numbersOf(state.meanSquares[index]), gradients[index].numel()},
                     numbersOf(gradients[index]), state.step);
        }
    }

private:
    static bool worksOnRowsAlone(const Step& step)
    {
        return !step.isEpilogueAlone() && step.kind != OperatorKind::Transform &&
               step.kind != OperatorKind::Aggregate && step.kind != OperatorKind::Softmax &&
               step.kind != OperatorKind::Dropout && step.kind != OperatorKind::MaxK;
    }

    Adjacency graphOf(const Step& step) const { return m_graphs.of(step).view(); }
    NodeId nodeCount() const { return m_problem.dataset->graph.nodeCount(); }

    AttentionInputs attentionOf(const Step& step, const Saved& saved, std::uint32_t seed) const
    {
        return {.how = step.attention.value_or(Attention()),
                .graph = graphOf(step),
                .values = in(saved.input),
                .atSource = in(saved.other),
                .atTarget = in(saved.third),
                .learned = numbersOf(saved.weight),
                .dropRate = m_mode == Mode::Learn ? step.dropRate : 0,
                .seed = seed};
    }

    at::Tensor forward(const Step& step, const StepInputs& inputs, std::uint32_t seed, Saved& saved) const
    {
        const Epilogue epilogue{.bias = numbersOf(inputs.bias), .addend = numbersOf(inputs.addend), .relu = step.relu};
        if (worksOnRowsAlone(step)) {
            return rowStepForward({m_context}, step, inputs, epilogue, m_mode, saved);
        }
        at::Tensor output = newMatrix(m_problem.rowsOf(step), step.width);
        if (step.sparseInput) {
            saved.weight = inputs.weight;
            aggregateSum(m_context, m_graphs.features(), in(inputs.weight), epilogue, out(output));
        } else if (step.readsInPlace) {
            aggregateSum(m_context, m_graphs.inPlaceOf(step), in(inputs.input), epilogue, out(output));
        } else if (step.inputKeep > 0) {
            saved.input = newMatrix(inputs.input.size(0), step.inputKeep);
            saved.extra = at::empty(saved.input.sizes(), at::kByte);
            compressRows(m_context, in(inputs.input), keptRowsOf(saved));
            aggregateKept(m_context, graphOf(step), keptRowsOf(saved), out(output));
            if (!epilogue.empty()) {
                pointwise(m_context, in(output), epilogue, out(output));
            }
        } else if (step.sumsNeighbours()) {
            m_graphs.sumOf(step).run(m_context, in(inputs.input), epilogue, out(output));
        } else if (step.kind == OperatorKind::MaxK) {
            keepLargest(m_context, in(inputs.input), step.keep, out(output));
        } else if (step.kind == OperatorKind::Transform) {
            saved = {.input = inputs.input, .weight = inputs.weight};
            transform(m_context, in(inputs.input), in(inputs.weight), epilogue, out(output));
        } else if (step.attention) {
            const bool keepsShares = step.needsBackward && m_mode != Mode::Predict;
            saved = {inputs.input, inputs.other, inputs.third, inputs.weight,
                     keepsShares ? newMatrix(m_graphs.of(step).edgeCount(), step.attention->heads) : at::Tensor()};
            attend(m_context, attentionOf(step, saved, seed), epilogue, numbersOf(saved.extra), out(output));
        } else if (step.takesMaximum()) {
            saved.input = inputs.input;
            aggregateMax(m_context, graphOf(step), in(inputs.input), out(output));
        } else if (step.kind == OperatorKind::Aggregate) {
            aggregateSum(m_context, graphOf(step), in(inputs.input), epilogue, out(output));
        } else if (step.kind == OperatorKind::Softmax) {
            edgeSoftmax(m_context, graphOf(step), nodeCount(), in(inputs.input), out(output));
        } else if (step.kind == OperatorKind::Dropout) {
            dropout(m_context, in(inputs.input), step.dropRate, seed, out(output));
        } else {
            pointwise(m_context, in(inputs.input), epilogue, out(output));
        }
        return output;
    }

    /// In the order of StepInputs.
    Tensors backward(const Step& step, const at::Tensor& arriving, const Saved& saved, const at::Tensor& output,
                     std::uint32_t seed) const
    {
        const at::Tensor gradient = step.relu ? newLike(arriving) : arriving;
        const at::Tensor ofBias = step.bias != none ? at::empty({step.width}, at::kFloat) : at::Tensor();
        if (step.relu || step.bias != none) {
            epilogueBackward(m_context, in(arriving), step.relu ? numbersOf(output) : nullptr, numbersOf(gradient),
                             numbersOf(ofBias));
        }
        StepGradients result;
        if (worksOnRowsAlone(step)) {
            result = rowStepBackward({m_context}, step, gradient, saved);
        } else if (step.attention) {
            result = attentionGradients(step, gradient, saved, seed);
        } else if (step.inputNeedsGradient) {
            result.input = step.isEpilogueAlone() ? gradient : inputGradient(step, gradient, saved, output, seed);
        }
        if (step.kind == OperatorKind::Transform) {
            result.weight = newLike(saved.weight);
            step.sparseInput ? aggregateSum(m_context, m_graphs.featureColumns(), in(gradient), {}, out(result.weight))
                             : weightGradient(m_context, in(saved.input), in(gradient), out(result.weight));
        }
        return {result.input, result.other, result.third, result.weight, ofBias, gradient};
    }

    StepGradients attentionGradients(const Step& step, const at::Tensor& gradient, const Saved& saved,
                                     std::uint32_t seed) const
    {
        const StepGradients result{newLike(saved.input), newLike(saved.other), newLike(saved.third),
                                   newLike(saved.weight)};
        const at::Tensor ofEdges = saved.third.defined() ? newLike(saved.extra) : result.other;
        const StoredGraph& outgoing = m_graphs.outgoingOf(step);
        attendBackward(
            m_context, attentionOf(step, saved, seed), numbersOf(saved.extra), in(gradient), outgoing.view(),
            outgoing.rows(),
            {numbersOf(ofEdges), out(result.input), out(result.other), out(result.third), numbersOf(result.weight)});
        return result;
    }

    at::Tensor inputGradient(const Step& step, const at::Tensor& gradient, const Saved& saved, const at::Tensor& output,
                             std::uint32_t seed) const
    {
        at::Tensor result = newMatrix(m_problem.rowsIn(step.inputDomain), step.inputWidth);
        if (step.kind == OperatorKind::Transform) {
            transformBackward(m_context, in(gradient), in(saved.weight), out(result));
        } else if (step.inputKeep > 0) {
            aggregateKeptBackward(m_context, m_graphs.transposeOf(step).view(), keptRowsOf(saved), in(gradient),
                                  out(result));
        } else if (step.sumsNeighbours()) {
            m_graphs.transposedSumOf(step).run(m_context, in(gradient), {}, out(result));
        } else if (step.kind == OperatorKind::MaxK) {
            epilogueBackward(m_context, in(gradient), numbersOf(output), numbersOf(result), nullptr);
        } else if (step.takesMaximum()) {
            const at::Tensor shares = newLike(gradient);
            maxBackward(m_context, graphOf(step), m_graphs.transposeOf(step).view(), in(saved.input), in(output),
                        in(gradient), out(shares), out(result));
        } else if (step.kind == OperatorKind::Aggregate) {
            aggregateSum(m_context, m_graphs.transposeOf(step).view(), in(gradient), {}, out(result));
        } else if (step.kind == OperatorKind::Softmax) {
            edgeSoftmaxBackward(m_context, graphOf(step), nodeCount(), in(output), in(gradient), out(result));
        } else {
            dropout(m_context, in(gradient), step.dropRate, seed, out(result));
        }
        return result;
    }

    const Problem& m_problem;
    KernelContext m_context;
    Mode m_mode = Mode::Predict;
    KernelGraphs m_graphs;
    std::map<Aggregation, at::Tensor> m_edgeInputs;
    at::Tensor m_classes;
    at::Tensor m_targets;
    StoredGraph m_pairs;
    std::int64_t m_lossTerms;
    Random m_dropoutSeeds;
};

} // namespace

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs)
{
    return std::make_unique<KernelRunner>(inputs);
}

} // namespace gnnscope
