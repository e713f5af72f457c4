// A stream's operations on our own kernels, on either processor.
#include "engine/runtime/streams/stream_kernels.h"
#include "support/random.h"

#include "engine/operators/rules.h"
#include <cmath>
#include <deque>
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
    KernelStreamOps(Device& device, const Problem& problem, const Tuning& tuning)
        : m_problem(problem), m_kernels(device, problem, tuning), m_dropoutSeeds(problem.seed, "dropout")
    {
    }

    void beginBatch(const PassTools& tools, Mode mode, const Buffers& parameters) override
    {
        m_kernels.beginBatch(tools, parameters);
        m_steps.clear();
        m_mode = mode;
        m_parameters = parameters;
    }

    void setRecording(bool recording) override { m_tape.recording = recording; }

    void beforeBackward(const Buffer& result, std::function<void()> action) override
    {
        if (m_tape.follows(result)) {
            m_tape.mark(std::move(action));
        }
    }

    Buffer rowStep(const Step& step, const StepInputs& inputs) override
    {
        return run(step, inputs, inputs.input.rows(), {});
    }

    Buffer column(const std::vector<double>& numbers) override
    {
        Buffer result = m_calls.device.allocate(std::ssize(numbers), 1);
        m_calls->pointwise({m_kernels.kept(std::vector<float>(numbers.begin(), numbers.end())), result.rows(), 1}, {},
                           out(result));
        return result;
    }

    Buffer gather(const Buffer& rows, std::span<const NodeId> index) override
    {
        Buffer result = m_calls.device.allocate(std::ssize(index), rows.columns());
        m_calls->moveRows(rows.data(), m_kernels.placed(index), out(result), nullptr);
        m_tape.record(result, {rows}, [=, this](const Buffer& gradient) {
            m_tape.give(rows, m_kernels.summedBy(gradient, index, rows.rows()));
        });
        return result;
    }

    Buffer slice(const Buffer& rows, std::int64_t first, std::int64_t count) override
    {
        Buffer result = rows.slice(first, count);
        m_tape.record(result, {rows}, [=, this](const Buffer& gradient) {
            const Buffer whole = m_calls.zeros(rows.rows(), rows.columns());
            m_calls->pointwise(in(gradient), {}, out(whole.slice(first, count)));
            m_tape.give(rows, whole);
        });
        return result;
    }

    Buffer reduce(Reduction reduction, const Buffer& rows, const BlockRows& block) override
    {
        std::vector<float> shares(reduction == Reduction::Mean ? block.targets.size() : 0);
        for (std::size_t edge = 0; edge < shares.size(); ++edge) {
            shares[edge] =
                1 / static_cast<float>(block.offsets[block.targets[edge] + 1] - block.offsets[block.targets[edge]]);
        }
        const float* weights = shares.empty() ? nullptr : m_kernels.kept(std::move(shares));
        // Each edge has a row of its own, so the block's sources are its edges.
        Block edges{
            .targets = std::ssize(block.offsets) - 1,
            .edges = rows.rows(),
            .incoming = {m_kernels.placed(block.offsets), m_kernels.kept(countingUp<NodeId>(rows.rows())), weights}};
        if (m_tape.follows(rows)) {
            edges.outgoing = {m_kernels.kept(countingUp<EdgeIndex>(rows.rows() + 1)), m_kernels.placed(block.targets),
                              weights};
        }
        Step& step = newStep(OperatorKind::Aggregate, rows);
        step.aggregation.reduction = reduction;
        return run(step, {.input = rows}, edges.targets, edges);
    }

    Buffer softmax(const Buffer& scores, const BlockRows& block) override
    {
        const Block edges{.targets = std::ssize(block.offsets) - 1,
                          .edges = scores.rows(),
                          .incoming = {m_kernels.placed(block.offsets)}};
        return run(newStep(OperatorKind::Softmax, scores), {.input = scores}, scores.rows(), edges);
    }

    Buffer encode(std::vector<double> ages, const EncoderBuffers& buffers) override
    {
        const TimeEncoder encoder = m_kernels.encoderOf(buffers);
        Buffer result = m_calls.device.allocate(std::ssize(ages), encoder.width);
        const double* placed = m_kernels.kept(std::move(ages));
        m_calls->encodeTimes(placed, encoder, out(result));
        m_tape.record(result, {buffers.phases}, [=, this](const Buffer& gradient) {
            const Buffer terms = m_calls.device.allocate(gradient.rows(), 2 * encoder.width);
            m_calls->encodeTimesBackward(placed, encoder, in(gradient), out(terms));
            m_kernels.giveEncoderGradients(buffers, terms);
        });
        return result;
    }

    Buffer attend(const Folding& folding, const FoldedBuffers& inputs, const BlockRows& block) override
    {
        return attendFolded(m_kernels, folding, inputs, block);
    }

    Buffer zeros(std::int64_t rows, std::int64_t width) override { return m_calls.zeros(rows, width); }

    Buffer followedBy(const Buffer& upper, const Buffer& table, std::span<const NodeId> index) override
    {
        Buffer result = m_calls.device.allocate(upper.rows() + std::ssize(index), upper.columns());
        m_calls->pointwise(in(upper), {}, {result.data(), upper.rows(), upper.columns()});
        m_calls->moveRows(table.data(), m_kernels.placed(index),
                          {out(result).row(upper.rows()), std::ssize(index), upper.columns()}, nullptr);
        return result;
    }

    void write(const Buffer& rows, std::span<const NodeId> from, const Buffer& table,
               std::span<const NodeId> to) override
    {
        m_calls->moveRows(rows.data(), m_kernels.placed(from), {table.data(), std::ssize(from), table.columns()},
                          m_kernels.placed(to));
    }

    double learn(const Buffer& scores, const std::vector<float>& labels, Buffers& gradients) override
    {
        const Buffer ofScores = m_calls.device.allocateLike(scores);
        const double loss = m_calls->targetLoss(
            TargetLoss::Binary, in(scores), m_kernels.placed(labels),
            std::ranges::count_if(labels, [](float label) { return !std::isnan(label); }), out(ofScores), nullptr);
        m_tape.give(scores, ofScores);
        m_tape.runBackward();
        gradients.clear();
        for (const Buffer& parameter : m_parameters) {
            const Buffer gradient = m_tape.takeGradient(parameter);
            gradients.push_back(gradient.defined() ? gradient : zeros(1, parameter.count()));
        }
        return loss;
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        adamStep(m_calls, m_problem, state, gradients);
    }

private:
    /// It lasts for the batch.
    Step& newStep(OperatorKind kind, const Buffer& input)
    {
        const int width = static_cast<int>(input.columns());
        return m_steps.emplace_back(Step{.kind = kind, .inputWidth = width, .width = width});
    }

    Buffer run(const Step& step, const StepInputs& inputs, std::int64_t rows, const Block& block)
    {
        const auto seed = static_cast<std::uint32_t>(step.kind == OperatorKind::Dropout ? m_dropoutSeeds.next() : 0);
        const StepCall call{.step = step,
                            .kernels = m_calls,
                            .mode = m_mode,
                            .seed = seed,
                            .rows = rows,
                            .inputRows = inputs.input.rows(),
                            .block = block,
                            .inputNeedsGradient = m_tape.follows(inputs.input)};
        Saved saved;
        Buffer result = runForward(call, inputs, saved);
        m_tape.record(result, {inputs.input, inputs.other, inputs.weight, inputs.bias, inputs.addend},
                      [=, this](const Buffer& gradient) {
                          const StepGradients found = runBackward(call, gradient, saved);
                          m_tape.give(inputs.bias, found.bias);
                          m_tape.give(inputs.addend, found.addend);
                          m_tape.give(inputs.input, found.input);
                          m_tape.give(inputs.other, found.other);
                          m_tape.give(inputs.weight, found.weight);
                      });
        return result;
    }

    const Problem& m_problem;
    StreamKernels m_kernels;
    Kernels& m_calls = m_kernels.calls;
    Tape& m_tape = m_kernels.tape;
    Random m_dropoutSeeds;
    Mode m_mode = Mode::Predict;
    Buffers m_parameters;
    std::deque<Step> m_steps;
};

} // namespace

std::unique_ptr<StreamOps> makeKernelStreamOps(Device& device, const Problem& problem, const Tuning& tuning)
{
    return std::make_unique<KernelStreamOps>(device, problem, tuning);
}

} // namespace gnnscope
