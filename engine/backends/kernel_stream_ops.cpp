// A stream's operations on our own kernels, on either processor.
#include "engine/backends/stream_kernels.h"
#include "support/random.h"

#include <cmath>
#include <numeric>

namespace gnnscope {
namespace {

template <class Number>
std::vector<Number> countingUp(std::int64_t count, Number first = 0)
{
    std::vector<Number> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

class KernelStreamOps final : public StreamOps {
public:
    KernelStreamOps(const Problem& problem, const Variant& variant)
        : m_problem(problem), m_kernels(problem, variant), m_dropoutSeeds(problem.seed, "dropout")
    {
    }

    void beginBatch(const PassTools& tools, Mode mode, const Tensors& parameters) override
    {
        m_kernels.beginBatch(tools, parameters);
        m_mode = mode;
        m_parameters = parameters;
    }

    void setRecording(bool recording) override { m_tape.recording = recording; }

    void beforeBackward(const at::Tensor& result, std::function<void()> action) override
    {
        if (m_tape.follows(result)) {
            m_tape.mark(std::move(action));
        }
    }

    at::Tensor rowStep(const Step& step, const StepInputs& inputs) override
    {
        const Epilogue epilogue{.bias = numbersOf(inputs.bias), .addend = numbersOf(inputs.addend), .relu = step.relu};
        const auto seed = static_cast<std::uint32_t>(step.kind == OperatorKind::Dropout ? m_dropoutSeeds.next() : 0);
        Saved saved;
        at::Tensor result = hasOwnCall(step) ? newMatrix(inputs.input.size(0), step.width)
                                             : rowStepForward(m_calls, step, inputs, epilogue, m_mode, saved);
        if (step.kind == OperatorKind::Transform) {
            m_calls->transform(in(inputs.input), in(inputs.weight), epilogue, out(result));
        } else if (step.kind == OperatorKind::Dropout) {
            m_calls->dropout(in(inputs.input), step.dropRate, seed, out(result));
        } else if (step.isEpilogueAlone()) {
            m_calls->pointwise(in(inputs.input), epilogue, out(result));
        }
        m_tape.record(result, {inputs.input, inputs.other, inputs.weight, inputs.bias, inputs.addend},
                      [=, this, &step](const at::Tensor& gradient) {
                          backward(step, inputs, saved, seed, beforeEpilogue(step, inputs, result, gradient));
                      });
        return result;
    }

    at::Tensor column(const std::vector<double>& numbers) override
    {
        at::Tensor result = newMatrix(std::ssize(numbers), 1);
        m_calls->pointwise({m_kernels.kept(std::vector<float>(numbers.begin(), numbers.end())), result.size(0), 1}, {},
                           out(result));
        return result;
    }

    at::Tensor gather(const at::Tensor& rows, std::span<const NodeId> index) override
    {
        at::Tensor result = newMatrix(std::ssize(index), rows.size(1));
        m_calls->moveRows(numbersOf(rows), m_kernels.placed(index), out(result), nullptr);
        m_tape.record(result, {rows}, [=, this](const at::Tensor& gradient) {
            m_tape.give(rows, m_kernels.summedBy(gradient, index, rows.size(0)));
        });
        return result;
    }

    at::Tensor slice(const at::Tensor& rows, std::int64_t first, std::int64_t count) override
    {
        at::Tensor result = rows.narrow(0, first, count);
        m_tape.record(result, {rows}, [=, this](const at::Tensor& gradient) {
            const at::Tensor whole = m_kernels.zeros(rows.size(0), rows.size(1));
            m_calls->pointwise(in(gradient), {}, out(whole.narrow(0, first, count)));
            m_tape.give(rows, whole);
        });
        return result;
    }

    at::Tensor reduce(Reduction reduction, const at::Tensor& rows, const BlockRows& block) override
    {
        std::vector<float> shares(reduction == Reduction::Mean ? block.targets.size() : 0);
        for (std::size_t edge = 0; edge < shares.size(); ++edge) {
            shares[edge] =
                1 / static_cast<float>(block.offsets[block.targets[edge] + 1] - block.offsets[block.targets[edge]]);
        }
        const float* weights = shares.empty() ? nullptr : m_kernels.kept(std::move(shares));
        const Adjacency incoming{m_kernels.placed(block.offsets), m_kernels.kept(countingUp<NodeId>(rows.size(0))),
                                 weights};
        at::Tensor result = newMatrix(std::ssize(block.offsets) - 1, rows.size(1));
        reduction == Reduction::Max ? m_calls->aggregateMax(incoming, in(rows), out(result))
                                    : m_calls->aggregateSum(incoming, in(rows), {}, out(result));
        m_tape.record(result, {rows}, [=, this, &block](const at::Tensor& gradient) {
            const Adjacency outgoing{m_kernels.kept(countingUp<EdgeIndex>(rows.size(0) + 1)),
                                     m_kernels.placed(block.targets), weights};
            const at::Tensor ofRows = newLike(rows);
            reduction == Reduction::Max ? m_calls->maxBackward(incoming, outgoing, in(rows), in(result), in(gradient),
                                                               out(newLike(gradient)), out(ofRows))
                                        : m_calls->aggregateSum(outgoing, in(gradient), {}, out(ofRows));
            m_tape.give(rows, ofRows);
        });
        return result;
    }

    at::Tensor softmax(const at::Tensor& scores, const BlockRows& block) override
    {
        const Adjacency incoming{m_kernels.placed(block.offsets)};
        const std::int64_t targets = std::ssize(block.offsets) - 1;
        at::Tensor shares = newLike(scores);
        m_calls->edgeSoftmax(incoming, targets, in(scores), out(shares));
        m_tape.record(shares, {scores}, [=, this](const at::Tensor& gradient) {
            const at::Tensor ofScores = newLike(scores);
            m_calls->edgeSoftmaxBackward(incoming, targets, in(shares), in(gradient), out(ofScores));
            m_tape.give(scores, ofScores);
        });
        return shares;
    }

    at::Tensor encode(std::vector<double> ages, const EncoderTensors& tensors) override
    {
        const TimeEncoder encoder = m_kernels.encoderOf(tensors);
        at::Tensor result = newMatrix(std::ssize(ages), encoder.width);
        const double* placed = m_kernels.kept(std::move(ages));
        m_calls->encodeTimes(placed, encoder, out(result));
        m_tape.record(result, {tensors.phases}, [=, this](const at::Tensor& gradient) {
            const at::Tensor terms = newMatrix(gradient.size(0), 2 * encoder.width);
            m_calls->encodeTimesBackward(placed, encoder, in(gradient), out(terms));
            m_kernels.giveEncoderGradients(tensors, terms);
        });
        return result;
    }

    at::Tensor attend(const Folding& folding, const FoldedTensors& inputs, const BlockRows& block) override
    {
        return attendFolded(m_kernels, folding, inputs, block);
    }

    at::Tensor zeros(std::int64_t rows, std::int64_t width) override { return m_kernels.zeros(rows, width); }

    at::Tensor followedBy(const at::Tensor& upper, const at::Tensor& table, std::span<const NodeId> index) override
    {
        at::Tensor result = newMatrix(upper.size(0) + std::ssize(index), upper.size(1));
        m_calls->pointwise(in(upper), {}, {numbersOf(result), upper.size(0), upper.size(1)});
        m_calls->moveRows(numbersOf(table), m_kernels.placed(index),
                          {out(result).row(upper.size(0)), std::ssize(index), upper.size(1)}, nullptr);
        return result;
    }

    void write(const at::Tensor& rows, std::span<const NodeId> from, const at::Tensor& table,
               std::span<const NodeId> to) override
    {
        m_calls->moveRows(numbersOf(rows), m_kernels.placed(from), {numbersOf(table), std::ssize(from), table.size(1)},
                          m_kernels.placed(to));
    }

    double learn(const at::Tensor& scores, const std::vector<float>& labels, Tensors& gradients) override
    {
        const at::Tensor ofScores = newLike(scores);
        const double loss = m_calls->targetLoss(
            TargetLoss::Binary, in(scores), m_kernels.placed(labels),
            std::ranges::count_if(labels, [](float label) { return !std::isnan(label); }), out(ofScores), nullptr);
        m_tape.give(scores, ofScores);
        m_tape.runBackward();
        gradients.clear();
        for (const at::Tensor& parameter : m_parameters) {
            const at::Tensor gradient = m_tape.takeGradient(parameter);
            gradients.push_back(gradient.defined() ? gradient : zeros(1, parameter.numel()));
        }
        return loss;
    }

    void update(const TrainingState& state, const Tensors& gradients) override
    {
        m_calls.adamStep(m_problem, state, gradients);
    }

private:
    static bool hasOwnCall(const Step& step)
    {
        return step.kind == OperatorKind::Transform || step.kind == OperatorKind::Dropout || step.isEpilogueAlone();
    }

    at::Tensor beforeEpilogue(const Step& step, const StepInputs& inputs, const at::Tensor& result,
                              const at::Tensor& arriving)
    {
        at::Tensor gradient = step.relu ? newLike(arriving) : arriving;
        const at::Tensor ofBias = newLike(inputs.bias);
        if (step.relu || ofBias.defined()) {
            m_calls->epilogueBackward(in(arriving), step.relu ? numbersOf(result) : nullptr, numbersOf(gradient),
                                      numbersOf(ofBias));
        }
        m_tape.give(inputs.bias, ofBias);
        m_tape.give(inputs.addend, gradient);
        return gradient;
    }

    void backward(const Step& step, const StepInputs& inputs, const Saved& saved, std::uint32_t seed,
                  const at::Tensor& gradient)
    {
        StepGradients found{.input = gradient};
        if (!hasOwnCall(step)) {
            found = rowStepBackward(m_calls, step, gradient, saved);
        } else if (!step.isEpilogueAlone() && m_tape.follows(inputs.input)) {
            found.input = newLike(inputs.input);
            step.kind == OperatorKind::Dropout
                ? m_calls->dropout(in(gradient), step.dropRate, seed, out(found.input))
                : m_calls->transformBackward(in(gradient), in(inputs.weight), out(found.input));
        }
        if (step.kind == OperatorKind::Transform) {
            found.weight = newLike(inputs.weight);
            m_calls->weightGradient(in(inputs.input), in(gradient), out(found.weight));
        }
        m_tape.give(inputs.input, found.input);
        m_tape.give(inputs.other, found.other);
        m_tape.give(inputs.weight, found.weight);
    }

    const Problem& m_problem;
    StreamKernels m_kernels;
    Kernels& m_calls = m_kernels.calls;
    Tape& m_tape = m_kernels.tape;
    Random m_dropoutSeeds;
    Mode m_mode = Mode::Predict;
    Tensors m_parameters;
};

} // namespace

std::unique_ptr<StreamOps> makeKernelStreamOps(const Problem& problem, const Variant& variant)
{
    return std::make_unique<KernelStreamOps>(problem, variant);
}

} // namespace gnnscope
