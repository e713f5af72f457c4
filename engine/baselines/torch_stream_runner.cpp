// The baseline on a stream, in libtorch's own operators, as TGL and TGOpt use them.
#include "engine/baselines/autograd.h"
#include "engine/baselines/tensors.h"
#include "engine/baselines/torch_steps.h"

#include <ATen/ops/addcmul.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <c10/core/GradMode.h>

#include "engine/baselines/baselines.h"
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace gnnscope {
namespace {

at::Tensor encoded(const at::Tensor& ages, const EncoderBuffers& encoder)
{
    constexpr double turn = 2 * std::numbers::pi;
    const at::Tensor turns = at::addcmul(tensorOf(encoder.phases).to(at::kDouble).div(turn), ages.unsqueeze(1),
                                         tensorOf(encoder.frequencies).to(at::kDouble).div(turn));
    return turns.frac_().to(at::kFloat).mul_(turn).cos();
}

at::Tensor rowsAt(const at::Tensor& rows, std::span<const NodeId> index)
{
    return rows.index_select(0, toTensor<std::int64_t>(index));
}

class TorchStreamRunner final : public StreamRunner {
public:
    TorchStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan)
        : StreamRunner(device, problem, plan)
    {
        seedTorchDropout(problem.seed, device.isGpu());
    }

    void beginPass(const PassTools& /*tools*/, Mode mode) override
    {
        m_mode = mode;
        c10::GradMode::set_enabled(mode != Mode::Predict);
        useTorchThreads(problem().threads);
    }

    Loss loss(const Buffer& scores) override
    {
        std::vector<NodeId> known;
        for (NodeId link = 0; link < std::ssize(labels()); ++link) {
            if (!std::isnan(labels()[link])) {
                known.push_back(link);
            }
        }
        return {.value = bufferOf(at::binary_cross_entropy_with_logits(rowsAt(tensorOf(scores).flatten(), known),
                                                                       rowsAt(toTensor<float>(labels()), known)))};
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        torchAdamStep(problem(), state, gradients);
    }

    Autograd* autograd() override { return &torchAutograd(); }

protected:
    Buffer rowStep(const Step& step, const StepInputs& inputs) override
    {
        return bufferOf(torchRowStep(step, inputs, m_mode));
    }
    Buffer column(const std::vector<double>& numbers) override
    {
        return bufferOf(toTensor<float>(numbers).unsqueeze(1));
    }

    Buffer gather(const Buffer& rows, std::span<const NodeId> index) override
    {
        return bufferOf(rowsAt(tensorOf(rows), index));
    }

    Buffer slice(const Buffer& rows, std::int64_t first, std::int64_t count) override
    {
        return rows.slice(first, count);
    }

    Buffer reduce(const Step& step, const Buffer& rows, const BlockRows& block) override
    {
        const Reduction reduction = step.aggregation.reduction;
        const at::Tensor result =
            scattered(tensorOf(rows), toTensor<std::int64_t>(block.targets), std::ssize(block.offsets) - 1, reduction);
        return bufferOf(reduction == Reduction::Mean
                            ? result.div(toTensor<float>(block.offsets).diff().clamp_min(1).unsqueeze(1))
                            : result);
    }

    Buffer softmax(const Step& /*step*/, const Buffer& scores, const BlockRows& block) override
    {
        return bufferOf(
            softmaxByTarget(tensorOf(scores), toTensor<std::int64_t>(block.targets), std::ssize(block.offsets) - 1));
    }

    Buffer encode(std::vector<double> ages, const EncoderBuffers& encoder) override
    {
        if (encoder.table == nullptr) {
            return bufferOf(encoded(toTensor<double>(ages), encoder));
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
            if (isNew) {
                others.push_back(age);
            }
            index.push_back(entry->second);
        }
        at::Tensor table = tensorOf(*encoder.table);
        if (!table.defined()) {
            table = encoded(at::arange(tabled, tensorOf(encoder.phases).options().dtype(at::kDouble)), encoder);
        }
        if (table.size(0) < tabled + std::ssize(others)) {
            table = at::cat({table, table.new_empty({2 * std::ssize(others), table.size(1)})});
        }
        table.narrow(0, tabled, std::ssize(others)).copy_(encoded(toTensor<double>(others), encoder));
        *encoder.table = bufferOf(table);
        return bufferOf(table.index_select(0, toTensor<std::int64_t>(index)));
    }

    Buffer attend(const Step& /*step*/, const StepInputs& /*inputs*/, std::vector<IndexedRows> /*parts*/,
                  const EncoderBuffers& /*encoder*/, const BlockRows& /*block*/) override
    {
        throw std::logic_error("fold-projections does not apply to libtorch");
    }

    Buffer zeros(std::int64_t rows, std::int64_t width) override
    {
        return bufferOf(toTensor<float>(std::array{0}).new_zeros({rows, width}));
    }

    Buffer followedBy(const Buffer& upper, const Buffer& table, std::span<const NodeId> index) override
    {
        return bufferOf(at::cat({tensorOf(upper), rowsAt(tensorOf(table), index)}));
    }

    void write(const Buffer& rows, std::span<const NodeId> from, const Buffer& table,
               std::span<const NodeId> to) override
    {
        const c10::AutoGradMode unrecorded(false);
        tensorOf(table).index_copy_(0, toTensor<std::int64_t>(to), rowsAt(tensorOf(rows), from));
    }

private:
    Mode m_mode = Mode::Predict;
};

} // namespace

std::unique_ptr<StreamRunner> makeTorchStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan)
{
    return std::make_unique<TorchStreamRunner>(device, problem, plan);
}

} // namespace gnnscope
