// The baseline on a stream, in libtorch's own operators, as TGL and TGOpt use them.
#include "engine/baselines/autograd.h"
#include "engine/baselines/tensors.h"
#include "engine/baselines/torch_steps.h"
#include "engine/runtime/streams/stream_ops.h"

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

class TorchStreamOps final : public StreamOps {
public:
    explicit TorchStreamOps(const Problem& problem) : m_problem(problem) { seedTorchDropout(problem.seed); }

    void beginBatch(const PassTools& /*tools*/, Mode mode, const Buffers& parameters) override
    {
        useTorchThreads(m_problem.threads);
        m_mode = mode;
        m_parameters = parameters;
    }

    void setRecording(bool recording) override { c10::GradMode::set_enabled(recording); }

    void beforeBackward(const Buffer& result, std::function<void()> action) override
    {
        if (tensorOf(result).requires_grad()) {
            tensorOf(result).register_hook([action = std::move(action)](const at::Tensor&) { action(); });
        }
    }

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

    Buffer reduce(Reduction reduction, const Buffer& rows, const BlockRows& block) override
    {
        const at::Tensor result = scattered(tensorOf(rows), toTensor<std::int64_t>(block.targets),
                                            std::ssize(block.offsets) - 1, reduction == Reduction::Max);
        return bufferOf(reduction == Reduction::Mean
                            ? result.div(toTensor<float>(block.offsets).diff().clamp_min(1).unsqueeze(1))
                            : result);
    }

    Buffer softmax(const Buffer& scores, const BlockRows& block) override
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

    Buffer attend(const Folding& /*folding*/, const FoldedBuffers& /*inputs*/, const BlockRows& /*block*/) override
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
        tensorOf(table).index_copy_(0, toTensor<std::int64_t>(to), rowsAt(tensorOf(rows), from));
    }

    double learn(const Buffer& scores, const std::vector<float>& labels, Buffers& gradients) override
    {
        std::vector<NodeId> known;
        for (NodeId link = 0; link < std::ssize(labels); ++link) {
            if (!std::isnan(labels[link])) {
                known.push_back(link);
            }
        }
        const at::Tensor loss = at::binary_cross_entropy_with_logits(rowsAt(tensorOf(scores).flatten(), known),
                                                                     rowsAt(toTensor<float>(labels), known));
        gradients = backpropagate(loss, m_parameters);
        return loss.item<double>();
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        torchAdamStep(m_problem, state, gradients);
    }

private:
    const Problem& m_problem;
    Mode m_mode = Mode::Predict;
    Buffers m_parameters;
};

} // namespace

std::unique_ptr<StreamOps> makeTorchStreamOps(const Problem& problem)
{
    return std::make_unique<TorchStreamOps>(problem);
}

} // namespace gnnscope
