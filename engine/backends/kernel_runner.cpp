// Binds our own kernels to tensors.
#include "engine/backends/kernel_graphs.h"
#include "engine/kernels/cpu/fused_layer.h"
#include "engine/kernels/cpu/maxk.h"
#include "support/random.h"

#include <map>

namespace gnnscope {
namespace {

KeptRows keptRowsOf(const Saved& saved)
{
    return {out(saved.input), saved.extra.data_ptr<std::uint8_t>()};
}

bool isShared(const at::Tensor& tensor)
{
    return tensor.use_count() > 1 || tensor.storage().use_count() > 1;
}

class KernelRunner final : public StepRunner {
public:
    KernelRunner(const PreparedInputs& inputs, bool onGpu)
        : m_problem(inputs.problem),
          m_kernels(inputs.tuning, inputs.problem.threads, onGpu),
          m_graphs(inputs, m_kernels),
          m_edgeInputs(inputs.edgeInputs()),
          m_classes(toTensor<int>(inputs.trainingClasses)),
          m_targets(toTensor<float>(inputs.trainingTargets.values)),
          m_rowWeights(toTensor<float>(inputs.problem.objective.rowWeights)),
          m_lossTerms(inputs.problem.objective.trainingCount()),
          m_dropoutSeeds(inputs.dropoutSeed, "dropout")
    {
    }

    void beginPass(const PassTools& tools, Mode mode) override
    {
        m_kernels.cpu.context.spans = tools.spans;
        m_kernels.cpu.context.simulator = tools.simulator;
        m_kernels.cpu.context.cuts = tools.cuts;
        m_mode = mode;
        m_records.clear();
        m_layer = {};
    }

    at::Tensor run(const Step& step, const StepInputs& inputs) override
    {
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        const auto seed = static_cast<std::uint32_t>(m_mode == Mode::Learn ? m_dropoutSeeds.next() : 0);
        Saved saved;
        at::Tensor output = forward(step, inputs, seed, saved);
        if (step.needsBackward && m_mode != Mode::Predict) {
            const bool needsOutput = step.relu || step.takesMaximum() || step.kind == OperatorKind::MaxK ||
                                     step.kind == OperatorKind::Softmax;
            m_records[&step] = {saved, needsOutput ? output : at::Tensor(), output.size(0), seed};
        }
        return output;
    }

    StepInputs backward(const Step& step, const at::Tensor& gradient, const at::Tensor& ofInput) override
    {
        const Record record = m_records.extract(&step).mapped();
        if (gradient.size(0) < record.rows) {
            return gradientsOf(step, copyWithRows(gradient, record.rows), record);
        }
        // Scores are narrow and their input is wide, so a gradient of its own would be most of this step's traffic.
        // Unlike other kernels, combine() can take its output as the addend.
        if (step.kind == OperatorKind::HeadScore && ofInput.defined() && !isShared(ofInput) &&
            ofInput.size(0) == gradient.size(0)) {
            m_kernels->combine(Arithmetic::Multiply, in(gradient), in(record.saved.weight),
                               {.addend = numbersOf(ofInput)}, out(ofInput));
            return {.weight = m_kernels.sumsOfColumns(record.saved.input, gradient)};
        }
        return gradientsOf(step, gradient, record);
    }

    void accumulate(at::Tensor& total, at::Tensor& more) override
    {
        if (!total.defined() || total.size(0) < more.size(0)) {
            std::swap(total, more);
        }
        const at::Tensor shorter = std::exchange(more, {});
        if (!shorter.defined()) {
            return;
        }
        // A gradient that was passed on as it is may be another value's too, or evidence.
        if (isShared(total)) {
            total = copyWithRows(total, total.size(0));
        }
        const Matrix first{numbersOf(total), shorter.size(0), shorter.size(1)};
        m_kernels->pointwise({first.data, first.rows, first.columns}, {.addend = numbersOf(shorter)}, first);
    }

    void describe(Run& run) const override { m_graphs.describe(run); }

    /// Each pair stands in both its nodes' rows, so that the gradient is one aggregation.
    void setPairs(const Pairs& pairs) override
    {
        EdgeList both{.nodes = m_problem.dataset->graph.nodeCount(),
                      .sources = pairs.firsts,
                      .targets = pairs.seconds,
                      .weights = pairs.linked};
        both.mirror();
        m_pairs = StoredGraph(buildGraph(both, m_problem.threads), m_kernels.splitsHubs);
    }

    Loss loss(const at::Tensor& output) override
    {
        const at::Tensor gradient = newLike(output);
        const Objective::Kind kind = m_problem.objective.kind;
        const float* weights = m_problem.objective.rowWeights.empty() ? nullptr : numbersOf(m_rowWeights);
        double value = 0;
        if (kind == Objective::Kind::Classes) {
            value = m_kernels->crossEntropy(in(output), m_classes.data_ptr<int>(), m_lossTerms, out(gradient), weights);
        } else if (kind == Objective::Kind::Links) {
            Adjacency pairs = m_pairs.view();
            const at::Tensor scores = newMatrix(m_pairs.edgeCount(), 1);
            m_kernels->edgeDots(pairs, in(output), numbersOf(scores));
            value = m_kernels->targetLoss(TargetLoss::Binary, in(scores), pairs.weights, m_lossTerms, out(scores),
                                          nullptr) /
                    2;
            pairs.weights = numbersOf(scores);
            m_kernels->aggregateSum(pairs, in(output), {}, out(gradient));
        } else {
            value = m_kernels->targetLoss(kind == Objective::Kind::Flags ? TargetLoss::Binary : TargetLoss::Squared,
                                          in(output), numbersOf(m_targets), m_lossTerms, out(gradient), weights);
        }
        return {.value = value, .ofOutput = gradient};
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        m_kernels.adamStep(m_problem, state, gradients);
    }

private:
    /// What a step's forward pass leaves.
    struct Record {
        Saved saved;
        at::Tensor output; ///< only where the backward pass reads it
        std::int64_t rows = 0;
        std::uint32_t seed = 0;
    };

    /// The steps of a fused layer so far, with the tensors that they point into.
    struct PendingLayer {
        Adjacency graph;
        std::vector<LayerStage> stages;
        std::vector<StepInputs> inputs;
        Tensors outputs;
    };

    /// The added rows are zero.
    at::Tensor copyWithRows(const at::Tensor& tensor, std::int64_t rows)
    {
        at::Tensor copy = newMatrix(rows, tensor.size(1));
        m_kernels->pointwise(in(tensor), {}, {numbersOf(copy), tensor.size(0), tensor.size(1)});
        m_kernels->fillWithZeros({out(copy).row(tensor.size(0)), rows - tensor.size(0), tensor.size(1)});
        return copy;
    }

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
                .seed = seed,
                .edges = m_graphs.of(step).edgeCount()};
    }

    at::Tensor forward(const Step& step, const StepInputs& inputs, std::uint32_t seed, Saved& saved)
    {
        const Epilogue epilogue{.bias = numbersOf(inputs.bias), .addend = numbersOf(inputs.addend), .relu = step.relu};
        if (worksOnRowsAlone(step)) {
            return rowStepForward(m_kernels, step, inputs, epilogue, m_mode, saved);
        }
        at::Tensor output = newMatrix(m_problem.rowsOf(step), step.transient ? 0 : step.width);
        if (step.inFusedLayer()) {
            saved = step.fusedBefore ? Saved{.input = inputs.input, .weight = inputs.weight} : Saved();
            addToLayer(step, inputs, epilogue, output);
        } else if (step.sparseInput) {
            saved.weight = inputs.weight;
            m_kernels->aggregateSum(m_graphs.features(), in(inputs.weight), epilogue, out(output));
        } else if (step.readsInPlace) {
            m_kernels->aggregateSum(m_graphs.inPlaceOf(step), in(inputs.input), epilogue, out(output));
        } else if (step.inputKeep > 0) {
            saved.input = newMatrix(inputs.input.size(0), step.inputKeep);
            saved.extra = at::empty(saved.input.sizes(), at::kByte);
            compressRows(m_kernels.cpu.context, in(inputs.input), keptRowsOf(saved));
            aggregateKept(m_kernels.cpu.context, graphOf(step), keptRowsOf(saved), out(output));
            if (!epilogue.empty()) {
                m_kernels->pointwise(in(output), epilogue, out(output));
            }
        } else if (step.sumsNeighbours()) {
            m_graphs.sumOf(step).run(in(inputs.input), epilogue, out(output));
        } else if (step.kind == OperatorKind::MaxK) {
            keepLargest(m_kernels.cpu.context, in(inputs.input), step.keep, out(output));
        } else if (step.kind == OperatorKind::Transform) {
            saved = {.input = inputs.input, .weight = inputs.weight};
            m_kernels->transform(in(inputs.input), in(inputs.weight), epilogue, out(output));
        } else if (step.attention) {
            const bool keepsShares = step.needsBackward && m_mode != Mode::Predict;
            saved = {inputs.input, inputs.other, inputs.third, inputs.weight,
                     keepsShares ? newMatrix(m_graphs.of(step).edgeCount(), step.attention->heads) : at::Tensor()};
            m_kernels->attend(attentionOf(step, saved, seed), epilogue, numbersOf(saved.extra), out(output));
        } else if (step.takesMaximum()) {
            saved.input = inputs.input;
            m_kernels->aggregateMax(graphOf(step), in(inputs.input), out(output));
        } else if (step.kind == OperatorKind::Aggregate) {
            m_kernels->aggregateSum(graphOf(step), in(inputs.input), epilogue, out(output));
        } else if (step.kind == OperatorKind::Softmax) {
            m_kernels->edgeSoftmax(graphOf(step), nodeCount(), in(inputs.input), out(output));
        } else if (step.kind == OperatorKind::Dropout) {
            m_kernels->dropout(in(inputs.input), step.dropRate, seed, out(output));
        } else {
            m_kernels->pointwise(in(inputs.input), epilogue, out(output));
        }
        return output;
    }

    /// The layer runs when its last step is added.
    void addToLayer(const Step& step, const StepInputs& inputs, const Epilogue& epilogue, const at::Tensor& output)
    {
        const auto stageGiving = [this](const at::Tensor& value) {
            const auto found =
                std::ranges::find_if(m_layer.outputs, [&](const at::Tensor& each) { return each.is_same(value); });
            return found == m_layer.outputs.end() ? none : static_cast<int>(found - m_layer.outputs.begin());
        };
        if (!step.fusedBefore) {
            m_layer.graph = m_graphs.sumOf(step).plainMatrix();
        }
        LayerStage stage{.input = {numbersOf(inputs.input), output.size(0), step.inputWidth},
                         .weights = in(inputs.weight),
                         .epilogue = epilogue,
                         .output = {numbersOf(step.transient ? inputs.witness : output), output.size(0), step.width},
                         .inputStage = stageGiving(inputs.input),
                         .addendStage = stageGiving(inputs.addend)};
        stage.input.data = stage.inputStage == none ? stage.input.data : nullptr;
        stage.epilogue.addend = stage.addendStage == none ? epilogue.addend : nullptr;
        m_layer.stages.push_back(stage);
        m_layer.inputs.push_back(inputs);
        m_layer.outputs.push_back(output);
        if (step.fusedAfter == 0) {
            runFusedLayer(m_kernels.cpu.context, m_layer.graph, m_layer.stages);
            m_layer = {};
        }
    }

    StepInputs gradientsOf(const Step& step, const at::Tensor& arriving, const Record& record)
    {
        const auto& [saved, output, rows, seed] = record;
        // A gradient that nothing else holds is masked where it lies.
        const at::Tensor gradient = step.relu && isShared(arriving) ? newLike(arriving) : arriving;
        const at::Tensor ofBias = step.bias != none ? at::empty({step.width}, at::kFloat) : at::Tensor();
        if (step.relu || step.bias != none) {
            m_kernels->epilogueBackward(in(arriving), step.relu ? numbersOf(output) : nullptr, numbersOf(gradient),
                                        numbersOf(ofBias));
        }
        StepGradients result;
        if (worksOnRowsAlone(step)) {
            result = rowStepBackward(m_kernels, step, gradient, saved);
        } else if (step.attention) {
            result = attentionGradients(step, gradient, saved, seed);
        } else if (step.inputNeedsGradient) {
            result.input = step.isEpilogueAlone() ? gradient : inputGradient(step, gradient, saved, output, seed);
        }
        if (step.kind == OperatorKind::Transform) {
            result.weight = newLike(saved.weight);
            step.sparseInput ? m_kernels->aggregateSum(m_graphs.featureColumns(), in(gradient), {}, out(result.weight))
                             : m_kernels->weightGradient(in(saved.input), in(gradient), out(result.weight));
        }
        return {result.input,  result.other, result.third,
                result.weight, ofBias,       step.addend != none ? gradient : at::Tensor()};
    }

    StepGradients attentionGradients(const Step& step, const at::Tensor& gradient, const Saved& saved,
                                     std::uint32_t seed)
    {
        const StepGradients result{newLike(saved.input), newLike(saved.other), newLike(saved.third),
                                   newLike(saved.weight)};
        const at::Tensor ofEdges = saved.third.defined() ? newLike(saved.extra) : result.other;
        const StoredGraph& outgoing = m_graphs.outgoingOf(step);
        m_kernels->attendBackward(
            attentionOf(step, saved, seed), numbersOf(saved.extra), in(gradient), outgoing.view(), outgoing.rows(),
            {numbersOf(ofEdges), out(result.input), out(result.other), out(result.third), numbersOf(result.weight)});
        return result;
    }

    at::Tensor inputGradient(const Step& step, const at::Tensor& gradient, const Saved& saved, const at::Tensor& output,
                             std::uint32_t seed)
    {
        at::Tensor result = newMatrix(m_problem.rowsIn(step.inputDomain), step.inputWidth);
        if (step.kind == OperatorKind::Transform) {
            m_kernels->transformBackward(in(gradient), in(saved.weight), out(result));
        } else if (step.inputKeep > 0) {
            aggregateKeptBackward(m_kernels.cpu.context, m_graphs.transposeOf(step).view(), keptRowsOf(saved),
                                  in(gradient), out(result));
        } else if (step.sumsNeighbours()) {
            m_graphs.transposedSumOf(step).run(in(gradient), {}, out(result));
        } else if (step.kind == OperatorKind::MaxK) {
            m_kernels->epilogueBackward(in(gradient), numbersOf(output), numbersOf(result), nullptr);
        } else if (step.takesMaximum()) {
            const at::Tensor shares = newLike(gradient);
            m_kernels->maxBackward(graphOf(step), m_graphs.transposeOf(step).view(), in(saved.input), in(output),
                                   in(gradient), out(shares), out(result));
        } else if (step.kind == OperatorKind::Aggregate) {
            m_kernels->aggregateSum(m_graphs.transposeOf(step).view(), in(gradient), {}, out(result));
        } else if (step.kind == OperatorKind::Softmax) {
            m_kernels->edgeSoftmaxBackward(graphOf(step), nodeCount(), in(output), in(gradient), out(result));
        } else {
            m_kernels->dropout(in(gradient), step.dropRate, seed, out(result));
        }
        return result;
    }

    const Problem& m_problem;
    Kernels m_kernels;
    Mode m_mode = Mode::Predict;
    KernelGraphs m_graphs;
    std::map<Aggregation, at::Tensor> m_edgeInputs;
    at::Tensor m_classes;
    at::Tensor m_targets;
    at::Tensor m_rowWeights;
    StoredGraph m_pairs;
    std::int64_t m_lossTerms;
    Random m_dropoutSeeds;
    std::map<const Step*, Record> m_records;
    PendingLayer m_layer;
};

} // namespace

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs, bool onGpu)
{
    return std::make_unique<KernelRunner>(inputs, onGpu);
}

} // namespace gnnscope
