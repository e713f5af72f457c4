// Binds our own kernels to buffers.
#include "engine/kernels/cpu/fused_layer.h"
#include "engine/kernels/cpu/maxk.h"
#include "engine/runtime/kernel_graphs.h"
#include "support/random.h"

#include "engine/operators/rules.h"
#include "engine/runtime/label_loss.h"
#include "engine/runtime/link_loss.h"
#include "engine/runtime/variant_kernels.h"
#include <map>

namespace gnnscope {
namespace {

class KernelRunner final : public StepRunner {
public:
    explicit KernelRunner(const PreparedInputs& inputs)
        : m_problem(inputs.problem),
          m_device(inputs.device),
          m_kernels(kernelsFor(inputs.device, inputs.tuning, inputs.problem.threads)),
          m_graphs(inputs, m_kernels),
          m_edgeInputs(inputs.edgeInputs()),
          m_labelLoss(m_kernels, inputs.problem.objective, inputs.trainingClasses, inputs.trainingTargets),
          m_dropoutSeeds(inputs.dropoutSeed, "dropout")
    {
    }

    void beginPass(const PassTools& tools, Mode mode) override
    {
        attach(tools, m_kernels);
        m_mode = mode;
        m_records.clear();
        m_layer = {};
    }

    Buffer run(const Step& step, const StepInputs& inputs) override
    {
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        const std::uint32_t seed = m_mode == Mode::Learn && step.dropRate > 0 ? nextDropoutSeed() : 0;
        const StepCall call = callOf(step, seed);
        Saved saved;
        Buffer output = step.inFusedLayer() ? addToLayer(call, inputs, saved) : runForward(call, inputs, saved);
        if (step.needsBackward && m_mode != Mode::Predict) {
            m_records[&step] = {std::move(saved), seed};
        }
        return output;
    }

    StepGradients backward(const Step& step, const Buffer& gradient) override
    {
        const Record record = m_records.extract(&step).mapped();
        const StepCall call = callOf(step, record.seed);
        if (gradient.rows() < call.rows) {
            return runBackward(call, m_kernels.padded(gradient, call.rows), record.saved);
        }

        return runBackward(call, gradient, record.saved);
    }

    Kernels* kernels() override { return &m_kernels; }

    RegionSite siteOf(const Step& step, const Buffer& /*input*/) override { return m_graphs.siteOf(step); }

    std::uint32_t nextDropoutSeed() override
    {
        const std::optional<std::uint32_t> standIn =
            m_kernels.gpu != nullptr ? m_kernels.gpu->nextSeedOfReplay() : std::nullopt;
        return standIn ? *standIn : static_cast<std::uint32_t>(m_dropoutSeeds.next());
    }

    void seedDropout(std::uint64_t seed) override { m_dropoutSeeds = {seed, "dropout"}; }

    Random* dropoutSeeds() override { return &m_dropoutSeeds; }
    void describe(Run& run) const override { m_graphs.describe(run); }

    void setPairs(const Pairs& pairs) override
    {
        m_linkLoss.emplace(m_kernels, m_problem, pairs, m_problem.dataset->graph.nodeCount());
    }

    void setDecoder(std::span<const Buffer> parameters) override
    {
        m_decoder.assign(parameters.begin(), parameters.end());
    }

    Loss loss(const Buffer& output) override
    {
        return m_linkLoss ? m_linkLoss->of(output, m_decoder) : m_labelLoss.of(output);
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        adamStep(m_kernels, m_problem, state, gradients);
    }

private:
    /// What a step's forward pass leaves.
    struct Record {
        Saved saved;
        std::uint32_t seed = 0;
    };

    /// The steps of a fused layer so far, with the buffers that they point into.
    struct PendingLayer {
        Adjacency graph;
        std::vector<LayerStage> stages;
        std::vector<StepInputs> inputs;
        Buffers outputs;
    };

    StepCall callOf(const Step& step, std::uint32_t seed)
    {
        return {.step = step,
                .kernels = m_kernels,
                .mode = m_mode,
                .seed = seed,
                .rows = m_problem.rowsOf(step),
                .inputRows = m_problem.inputRowsOf(step),
                .block = m_graphs.blockOf(step),
                .inputNeedsGradient = step.inputNeedsGradient};
    }

    /// The layer runs when its last step is added. Backward, each of its steps runs on its own.
    Buffer addToLayer(const StepCall& call, const StepInputs& inputs, Saved& saved)
    {
        const Step& step = call.step;
        const Epilogue epilogue = call.epilogue(inputs);
        Buffer output = m_device.allocateAs(step.format, call.rows, step.transient ? 0 : step.width);
        if (step.fusedBefore) {
            saved = {.input = inputs.input, .weight = inputs.weight};
        }
        if (step.relu) {
            saved.output = output;
        }

        const auto stageGiving = [this](const Buffer& value) {
            const auto found = std::ranges::find_if(
                m_layer.outputs, [&](const Buffer& each) { return each.storage() == value.storage(); });
            return found == m_layer.outputs.end() ? none : static_cast<int>(found - m_layer.outputs.begin());
        };
        if (!step.fusedBefore) {
            m_layer.graph = m_graphs.sumOf(step).plainMatrix();
        }
        LayerStage stage{
            .input = {inputs.input.data(), output.rows(), step.inputWidth, inputs.input.format()},
            .weights = in(inputs.weight),
            .epilogue = epilogue,
            .output = {(step.transient ? inputs.witness : output).data(), output.rows(), step.width, step.format},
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
        return output;
    }

    const Problem& m_problem;
    Device& m_device;
    Kernels m_kernels;
    Mode m_mode = Mode::Predict;
    KernelGraphs m_graphs;
    std::map<Aggregation, Buffer> m_edgeInputs;
    LabelLoss m_labelLoss;
    std::optional<LinkLoss> m_linkLoss;
    Buffers m_decoder;
    Random m_dropoutSeeds;
    std::map<const Step*, Record> m_records;
    PendingLayer m_layer;
};

} // namespace

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs)
{
    return std::make_unique<KernelRunner>(inputs);
}

} // namespace gnnscope
