// The baselines, in libtorch's own operators, as a careful PyTorch user would write them.
#include "engine/baselines/tensors.h"
#include "engine/baselines/torch_graphs.h"
#include "engine/baselines/torch_steps.h"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/mse_loss.h>

#include "engine/baselines/autograd.h"
#include "engine/baselines/baselines.h"
#include <cmath>

namespace gnnscope {
namespace {

class TorchRunner final : public StepRunner {
public:
    TorchRunner(const PreparedInputs& inputs, bool sparse)
        : m_problem(inputs.problem),
          m_graphs(inputs, sparse),
          m_edgeInputs(inputs.edgeInputs()),
          m_groups(inputs.rowGroups())
    {
        seedTorchDropout(inputs.dropoutSeed, inputs.device.isGpu());
        // The rows that have a class, or else the numbers that have a target.
        std::vector<std::int64_t> known;
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingClasses); ++index) {
            if (inputs.trainingClasses[index] != noLabel) {
                known.push_back(index);
            }
        }
        for (std::int64_t index = 0; index < std::ssize(inputs.trainingTargets.values); ++index) {
            if (!std::isnan(inputs.trainingTargets.values[index])) {
                known.push_back(index);
            }
        }
        m_known = toTensor<std::int64_t>(known);
        m_targets = (inputs.trainingClasses.empty() ? toTensor<float>(inputs.trainingTargets.values)
                                                    : toTensor<std::int64_t>(inputs.trainingClasses))
                        .index_select(0, m_known);
        if (const std::vector<float>& weights = m_problem.objective.rowWeights; !weights.empty()) {
            std::ranges::transform(known, known.begin(), [&](std::int64_t index) {
                return index / std::max(1, inputs.trainingTargets.width);
            });
            m_weights = toTensor<float>(weights).index_select(0, toTensor<std::int64_t>(known));
        }
    }

    void beginPass(const PassTools& /*tools*/, Mode mode) override
    {
        m_mode = mode;
        c10::GradMode::set_enabled(mode != Mode::Predict);
        useTorchThreads(m_problem.threads);
    }

    Buffer run(const Step& step, const StepInputs& inputs) override
    {
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        if (step.kind == OperatorKind::Aggregate) {
            return bufferOf(m_graphs.aggregate(step, tensorOf(inputs.input)));
        }
        if (step.isGrouped()) {
            return bufferOf(torchGroupedStep(step, inputs, m_mode, m_groups.at(step.domain),
                                             m_problem.model.sizes.typeCount(step.per)));
        }
        return bufferOf(step.kind == OperatorKind::Softmax ? m_graphs.softmax(step, tensorOf(inputs.input))
                                                           : torchRowStep(step, inputs, m_mode));
    }

    void setPairs(const Pairs& pairs) override
    {
        m_firsts = toTensor<std::int64_t>(pairs.firsts);
        m_seconds = toTensor<std::int64_t>(pairs.seconds);
        m_targets = toTensor<float>(pairs.linked);
        std::vector<int> relations = pairs.relations;
        relations.resize(pairs.count());
        m_relations = toTensor<std::int64_t>(relations);
    }

    void setDecoder(std::span<const Buffer> parameters) override
    {
        m_decoder = tensorsOf({parameters.begin(), parameters.end()});
    }

    Loss loss(const Buffer& result) override
    {
        const at::Tensor& output = tensorOf(result);
        const Objective::Kind kind = m_problem.objective.kind;
        const std::int64_t reduction = m_weights.defined() ? at::Reduction::None : at::Reduction::Mean;
        at::Tensor value;
        if (kind == Objective::Kind::Classes) {
            value = at::cross_entropy_loss(output.index_select(0, m_known), m_targets, {}, reduction);
        } else {
            const at::Tensor scores =
                kind == Objective::Kind::Links ? scoresOfPairs(output) : output.flatten().index_select(0, m_known);
            value = kind == Objective::Kind::Numbers
                        ? at::mse_loss(scores, m_targets, reduction)
                        : at::binary_cross_entropy_with_logits(scores, m_targets, {}, {}, reduction);
        }
        value = m_weights.defined() ? value.mul(m_weights).mean() : value;
        return {.value = bufferOf(value)};
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        torchAdamStep(m_problem, state, gradients);
    }

    Autograd* autograd() override { return &torchAutograd(); }

private:
    at::Tensor scoresOfPairs(const at::Tensor& output) const
    {
        const Decoder decoder = m_problem.objective.links.decoder;
        if (decoder == Decoder::Mlp) {
            // The first layer is linear in each end, so it runs once for each node.
            const at::Tensor ofFirsts =
                at::addmm(m_decoder[HiddenBias], output, m_decoder[OfFirst]).index_select(0, m_firsts);
            const at::Tensor hidden = ofFirsts.add(output.mm(m_decoder[OfSecond]).index_select(0, m_seconds)).relu();
            return at::addmm(m_decoder[ScoreBias], hidden, m_decoder[OfHidden]).flatten();
        }
        const at::Tensor products = output.index_select(0, m_firsts).mul(output.index_select(0, m_seconds));
        return (decoder == Decoder::Dot ? products : products.mul(m_decoder.front().index_select(0, m_relations)))
            .sum(1);
    }

    const Problem& m_problem;
    TorchGraphs m_graphs;
    std::map<Aggregation, Buffer> m_edgeInputs;
    std::map<Domain, std::vector<RowGroup>> m_groups;
    Mode m_mode = Mode::Predict;
    at::Tensor m_known;
    at::Tensor m_targets;
    at::Tensor m_weights;
    at::Tensor m_firsts;
    at::Tensor m_seconds;
    at::Tensor m_relations;
    Tensors m_decoder;
};

} // namespace

std::unique_ptr<StepRunner> makeTorchRunner(const PreparedInputs& inputs, bool sparse)
{
    return std::make_unique<TorchRunner>(inputs, sparse);
}

Buffer torchGather(const Buffer& rows, std::span<const NodeId> index)
{
    return bufferOf(tensorOf(rows).index_select(0, toTensor<NodeId>(index)));
}

} // namespace gnnscope
