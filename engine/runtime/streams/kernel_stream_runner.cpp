// A stream's operations on our own kernels, on either processor.
#include "engine/runtime/streams/stream_kernels.h"
#include "support/random.h"

#include "engine/operators/rules.h"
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

class KernelStreamRunner final : public StreamRunner {
public:
    KernelStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan, const Tuning& tuning)
        : StreamRunner(device, problem, plan),
          m_kernels(device, problem, tuning),
          m_dropoutSeeds(problem.seed, "dropout")
    {
    }

    void beginPass(const PassTools& tools, Mode mode) override
    {
        m_kernels.beginBatch(tools);
        m_records.clear();
        m_mode = mode;
    }

    Buffer run(const Step& step, const StepInputs& inputs) override
    {
        Buffer result = StreamRunner::run(step, inputs);
        WayBack wayBack = std::exchange(m_wayBack, {});
        if (step.needsBackward && m_mode != Mode::Predict) {
            m_records[&step] = {std::move(wayBack), result.rows()};
        }
        return result;
    }

    StepGradients backward(const Step& step, const Buffer& gradient) override
    {
        const Record record = m_records.extract(&step).mapped();
        if (gradient.rows() < record.rows) {
            return record.wayBack(m_calls.padded(gradient, record.rows));
        }
        return record.wayBack(gradient);
    }

    Kernels* kernels() override { return &m_calls; }

    RegionSite siteOf(const Step& /*step*/, const Buffer& input) override { return {.rows = input.rows()}; }

    std::uint32_t nextDropoutSeed() override { return static_cast<std::uint32_t>(m_dropoutSeeds.next()); }

    Loss loss(const Buffer& scores) override
    {
        const Buffer ofScores = m_calls.device.allocateLike(scores);
        const std::int64_t known = std::ranges::count_if(labels(), [](float label) { return !std::isnan(label); });
        const Buffer value = m_calls.device.allocate(1, 1);
        m_calls->targetLoss(TargetLoss::Binary, in(scores), m_kernels.placed(labels()), known, out(ofScores), nullptr,
                            value.data());
        return {.value = value, .ofOutput = ofScores};
    }

    void update(const TrainingState& state, const Buffers& gradients) override
    {
        adamStep(m_calls, problem(), state, gradients);
    }

protected:
    Buffer rowStep(const Step& step, const StepInputs& inputs) override
    {
        return runOperator(step, inputs, inputs.input.rows(), {});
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
        m_wayBack = [this, index, count = rows.rows()](const Buffer& gradient) {
            return StepGradients{.input = m_kernels.summedBy(gradient, index, count)};
        };
        return result;
    }

    Buffer slice(const Buffer& rows, std::int64_t first, std::int64_t count) override
    {
        m_wayBack = [this, first, count](const Buffer& gradient) {
            if (first == 0) {
                return StepGradients{.input = gradient};
            }
            const Buffer moved = m_calls.zeros(first + count, gradient.columns());
            m_calls->pointwise(in(gradient), {}, out(moved.slice(first, count)));
            return StepGradients{.input = moved};
        };
        return rows.slice(first, count);
    }

    Buffer reduce(const Step& step, const Buffer& rows, const BlockRows& block) override
    {
        std::vector<float> shares(step.aggregation.reduction == Reduction::Mean ? block.targets.size() : 0);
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
        if (step.needsBackward && m_mode != Mode::Predict) {
            edges.outgoing = {m_kernels.kept(countingUp<EdgeIndex>(rows.rows() + 1)), m_kernels.placed(block.targets),
                              weights};
        }
        return runOperator(step, {.input = rows}, edges.targets, edges);
    }

    Buffer softmax(const Step& step, const Buffer& scores, const BlockRows& block) override
    {
        const Block edges{.targets = std::ssize(block.offsets) - 1,
                          .edges = scores.rows(),
                          .incoming = {m_kernels.placed(block.offsets)}};
        return runOperator(step, {.input = scores}, scores.rows(), edges);
    }

    Buffer encode(std::vector<double> ages, const EncoderBuffers& buffers) override
    {
        const TimeEncoder encoder = m_kernels.encoderOf(buffers);
        Buffer result = m_calls.device.allocate(std::ssize(ages), encoder.width);
        const double* placed = m_kernels.kept(std::move(ages));
        m_calls->encodeTimes(placed, encoder, out(result));
        m_wayBack = [this, placed, encoder](const Buffer& gradient) {
            const Buffer terms = m_calls.device.allocate(gradient.rows(), 2 * encoder.width);
            m_calls->encodeTimesBackward(placed, encoder, in(gradient), out(terms));
            const auto [ofFrequencies, ofPhases] = m_kernels.encoderGradients(terms);
            return StepGradients{.weight = ofFrequencies, .moreParameters = {ofPhases}};
        };
        return result;
    }

    Buffer attend(const Step& step, const StepInputs& inputs, std::vector<IndexedRows> parts,
                  const EncoderBuffers& encoder, const BlockRows& block) override
    {
        Buffer result;
        std::tie(result, m_wayBack) = attendFolded(m_kernels, step, inputs, std::move(parts), encoder, block);
        return result;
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

private:
    /// What a step's forward pass leaves.
    struct Record {
        WayBack wayBack;
        std::int64_t rows = 0;
    };

    Buffer runOperator(const Step& step, const StepInputs& inputs, std::int64_t rows, const Block& block)
    {
        const StepCall call{.step = step,
                            .kernels = m_calls,
                            .mode = m_mode,

                            .rows = rows,
                            .inputRows = inputs.input.rows(),
                            .block = block,
                            .inputNeedsGradient = step.inputNeedsGradient};
        Saved saved;
        Buffer result = runForward(call, inputs, saved);
        m_wayBack = [call, saved](const Buffer& gradient) { return runBackward(call, gradient, saved); };
        return result;
    }

    StreamKernels m_kernels;
    Kernels& m_calls = m_kernels.calls;
    Random m_dropoutSeeds;
    Mode m_mode = Mode::Predict;
    WayBack m_wayBack; ///< of the operation that ran last
    std::map<const Step*, Record> m_records;
};

} // namespace

std::unique_ptr<StreamRunner> makeKernelStreamRunner(Device& device, const Problem& problem, const StreamPlan& plan,
                                                     const Tuning& tuning)
{
    return std::make_unique<KernelStreamRunner>(device, problem, plan, tuning);
}

} // namespace gnnscope
