// The baseline on a stream, in libtorch's own operators, as TGL and TGOpt use them.
#include "engine/backends/autograd.h"
#include "engine/backends/stream_ops.h"
#include "engine/backends/tensors.h"
#include "engine/backends/torch_steps.h"

#include <ATen/ops/addcmul.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <numbers>
#include <unordered_map>

namespace gnnscope {
namespace {

at::Tensor encoded(const at::Tensor& ages, const EncoderTensors& encoder)
{
    constexpr double turn = 2 * std::numbers::pi;
    const at::Tensor turns = at::addcmul(encoder.phases.to(at::kDouble).div(turn), ages.unsqueeze(1),
                                         encoder.frequencies.to(at::kDouble).div(turn));
    return turns.frac_().to(at::kFloat).mul_(turn).cos();
}

class TorchStreamOps final : public StreamOps {
public:
    explicit TorchStreamOps(const Problem& problem) : m_problem(problem) { seedTorchDropout(problem.seed); }

    void beginBatch(const PassTools& /*tools*/, Mode mode, const Tensors& parameters) override
    {
        useTorchThreads(m_problem.threads);
        m_mode = mode;
        m_parameters = parameters;
    }

    void setRecording(bool recording) override { c10::GradMode::set_enabled(recording); }

    void beforeBackward(const at::Tensor& result, std::function<void()> action) override
    {
        if (result.requires_grad()) {
            result.register_hook([action = std::move(action)](const at::Tensor&) { action(); });
        }
    }

    at::Tensor rowStep(const Step& step, const StepInputs& inputs) override
    {
        return torchRowStep(step, inputs, m_mode);
    }
    at::Tensor column(const std::vector<double>& numbers) override { return toTensor<float>(numbers).unsqueeze(1); }

    at::Tensor gather(const at::Tensor& rows, std::span<const NodeId> index) override
    {
        return rows.index_select(0, toTensor<std::int64_t>(index));
    }

    at::Tensor slice(const at::Tensor& rows, std::int64_t first, std::int64_t count) override
    {
        return rows.narrow(0, first, count);
    }

    at::Tensor reduce(Reduction reduction, const at::Tensor& rows, const BlockRows& block) override
    {
        const at::Tensor result = scattered(rows, toTensor<std::int64_t>(block.targets), std::ssize(block.offsets) - 1,
                                            reduction == Reduction::Max);
        return reduction == Reduction::Mean
                   ? result.div(toTensor<float>(block.offsets).diff().clamp_min(1).unsqueeze(1))
                   : result;
    }

    at::Tensor softmax(const at::Tensor& scores, const BlockRows& block) override
    {
        return softmaxByTarget(scores, toTensor<std::int64_t>(block.targets), std::ssize(block.offsets) - 1);
    }

    at::Tensor encode(std::vector<double> ages, const EncoderTensors& encoder) override
    {
        if (encoder.table == nullptr) {
            return encoded(toTensor<double>(ages), encoder);
        }
        // The other distinct ages get rows behind the table's own, so that one gather serves all.
        constexpr std::int64_t tabled = timeTableRange + 1;
        std::unordered_map<double, std::int64_t> rowOf;
        std::vector<double> others;
        std::vector<std::int64_t> index;
        index.reserve(ages.size());
        for (const double age : ages) {
            if (age >= 0 && age < tabled && age == std::floor(age)) {
                index.push_back(static_cast<std::int64_t>(age));
                continue;
            }
            const auto [entry, isNew] = rowOf.try_emplace(age, tabled + std::ssize(others));
            others.resize(others.size() + (isNew ? 1 : 0), age);
            index.push_back(entry->second);
        }
        at::Tensor& table = *encoder.table;
        if (!table.defined()) {
            table = encoded(at::arange(tabled, encoder.phases.options().dtype(at::kDouble)), encoder);
        }
        if (table.size(0) < tabled + std::ssize(others)) {
            table = at::cat({table, table.new_empty({2 * std::ssize(others), table.size(1)})});
        }
        table.narrow(0, tabled, std::ssize(others)).copy_(encoded(toTensor<double>(others), encoder));
        return table.index_select(0, toTensor<std::int64_t>(index));
    }

    at::Tensor attend(const Folding& /*folding*/, const FoldedTensors& /*inputs*/, const BlockRows& /*block*/) override
    {
        throw std::logic_error("fold-projections does not apply to libtorch");
    }

    at::Tensor zeros(std::int64_t rows, std::int64_t width) override
    {
        return toTensor<float>(std::array{0}).new_zeros({rows, width});
    }

    at::Tensor followedBy(const at::Tensor& upper, const at::Tensor& table, std::span<const NodeId> index) override
    {
        return at::cat({upper, gather(table, index)});
    }

    void write(const at::Tensor& rows, std::span<const NodeId> from, const at::Tensor& table,
               std::span<const NodeId> to) override
    {
        table.index_copy_(0, toTensor<std::int64_t>(to), gather(rows, from));
    }

    double learn(const at::Tensor& scores, const std::vector<float>& labels, Tensors& gradients) override
    {
        std::vector<NodeId> known;
        for (NodeId link = 0; link < std::ssize(labels); ++link) {
            known.resize(known.size() + (std::isnan(labels[link]) ? 0 : 1), link);
        }
        const at::Tensor loss = at::binary_cross_entropy_with_logits(gather(scores.flatten(), known),
                                                                     gather(toTensor<float>(labels), known));
        gradients = backpropagate(loss, m_parameters);
        return loss.item<double>();
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        torchAdamStep(m_problem, state, gradients);
    }

private:
    const Problem& m_problem;
    Mode m_mode = Mode::Predict;
    Tensors m_parameters;
};

} // namespace

std::unique_ptr<StreamOps> makeTorchStreamOps(const Problem& problem)
{
    return std::make_unique<TorchStreamOps>(problem);
}

} // namespace gnnscope
