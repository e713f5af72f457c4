// The products on either side of the folded attention kernel, head by head, and their backward pass.
#include "engine/kernels/cpu/tasks.h"
#include "engine/runtime/streams/stream_kernels.h"

namespace gnnscope {
namespace {

static_assert(Folding::mostParts == FoldedAttention::mostParts);

ConstMatrix constant(Matrix matrix)
{
    return {matrix.data, matrix.rows, matrix.columns};
}

class FoldedStep {
public:
    FoldedStep(StreamKernels& kernels, const Step& step, const Folding& folding, const StepInputs& inputs,
               std::vector<IndexedRows> parts, const EncoderBuffers& encoder, const BlockRows& block)
        : m_kernels(kernels),
          m_step(step),
          m_folding(folding),
          m_query(inputs.input),
          m_parts(std::move(parts)),
          m_block(block),
          m_inputs{.offsets = kernels.placed(block.offsets),
                   .targets = std::ssize(block.offsets) - 1,
                   .depth = folding.depth,
                   .heads = folding.heads,
                   .scale = static_cast<float>(folding.scale),
                   .slope = static_cast<float>(folding.slope)},
          m_keys(byHead(inputs.moreParameters[Folding::KeyWeight], inputs.moreParameters[Folding::KeyBias])),
          m_values(byHead(inputs.moreParameters[Folding::ValueWeight], inputs.moreParameters[Folding::ValueBias])),
          m_queries(m_kernels.calls.device.allocate(folding.heads * m_inputs.targets, m_keys.front().rows())),
          m_mixed(m_kernels.calls.device.allocateLike(m_queries))
    {
        for (std::int64_t target = 0; target < m_inputs.targets; ++target) {
            m_inputs.mostEdges = std::max(m_inputs.mostEdges, block.offsets[target + 1] - block.offsets[target]);
        }
        std::int64_t column = 0;
        for (std::size_t index = 0; index < m_parts.size(); ++index) {
            const auto& [rows, rowOf] = m_parts[index];
            if (rows.defined()) {
                m_inputs.parts.at(index) = {rows.data(), rowOf != nullptr ? kernels.placed(*rowOf) : nullptr,
                                            rows.columns(), column};
            } else {
                m_inputs.ages = kernels.placed(block.ages);
                m_inputs.encoder = kernels.encoderOf(encoder);
                m_inputs.timeColumn = column;
            }
            column += rows.defined() ? rows.columns() : m_inputs.encoder.width;
        }
        m_inputs.queries = in(m_queries);
    }

    Buffer forward()
    {
        Kernels& calls = m_kernels.calls;
        for (int head = 0; head < m_folding.heads; ++head) {
            calls->transformBackward(in(columnsOf(m_query, head)), in(m_keys[head]), rowsOf(m_queries, head));
        }
        calls->attendFolded(m_inputs, out(m_mixed));
        return joinedProducts(m_mixed, m_values);
    }

    StepGradients backward(const Buffer& gradient)
    {
        Kernels& calls = m_kernels.calls;
        StepGradients found{.moreParameters = Buffers(Folding::ParameterCount), .parts = Buffers(m_parts.size())};
        Buffers& ofParameters = found.moreParameters;
        const Buffer ofMixed = calls.device.allocateLike(m_mixed);
        for (int head = 0; head < m_folding.heads; ++head) {
            calls->transformBackward(in(columnsOf(gradient, head)), in(m_values[head]), rowsOf(ofMixed, head));
        }
        std::tie(ofParameters[Folding::ValueWeight], ofParameters[Folding::ValueBias]) =
            weightGradients(m_mixed, gradient);

        const Buffer ofQueries = m_kernels.calls.device.allocateLike(m_queries);
        const Buffer terms = m_kernels.calls.device.allocate(m_inputs.targets, 2 * m_inputs.encoder.width);
        FoldedGradients result{.queries = out(ofQueries), .encoder = out(terms)};
        for (std::size_t index = 0; index < m_parts.size(); ++index) {
            if (m_step.parts[index].needsGradient) {
                found.parts[index] = calls.device.allocate(m_block.offsets.back(), m_parts[index].rows.columns());
                result.parts.at(index) = found.parts[index].data();
            }
        }
        calls->attendFoldedBackward(m_inputs, in(ofMixed), result);
        for (std::size_t index = 0; index < m_parts.size(); ++index) {
            if (const auto& [rows, rowOf] = m_parts[index]; found.parts[index].defined() && rowOf != nullptr) {
                found.parts[index] = m_kernels.summedBy(found.parts[index], *rowOf, rows.rows());
            }
        }
        if (m_inputs.encoder.width > 0) {
            std::tie(ofParameters[Folding::Frequencies], ofParameters[Folding::Phases]) =
                m_kernels.encoderGradients(terms);
        }
        std::tie(ofParameters[Folding::KeyWeight], ofParameters[Folding::KeyBias]) =
            weightGradients(ofQueries, m_query);
        found.input = joinedProducts(ofQueries, m_keys);
        return found;
    }

private:
    Matrix rowsOf(const Buffer& stacked, int head) const
    {
        return {out(stacked).row(head * m_inputs.targets), m_inputs.targets, stacked.columns()};
    }

    Buffer columnsOf(const Buffer& rows, int head)
    {
        const std::int64_t width = rows.columns() / m_folding.heads;
        return m_kernels.calls.columnsOf(rows, head * width, width);
    }

    /// Each head's columns of the weights, with its bias as one more row, and rows of zeros up to the queries' width.
    Buffers byHead(const Buffer& weight, const Buffer& bias)
    {
        const std::int64_t width = weight.columns() / m_folding.heads;
        Buffers heads(m_folding.heads);
        for (int head = 0; head < m_folding.heads; ++head) {
            heads[head] = m_kernels.calls.zeros(paddedToLine(m_folding.depth + 1), width);
            const ColumnMove move{.from = head * width, .count = width};
            m_kernels.calls->moveColumns(in(weight), move, out(heads[head]));
            if (bias.defined()) {
                m_kernels.calls->moveColumns(in(bias), move, {out(heads[head]).row(m_folding.depth), 1, width});
            }
        }
        return heads;
    }

    /// Each head's rows times its weights, side by side.
    Buffer joinedProducts(const Buffer& stacked, const Buffers& weights)
    {
        const std::int64_t width = weights.front().columns();
        const Buffer product = m_kernels.calls.device.allocate(m_inputs.targets, width);
        Buffer joined = m_kernels.calls.device.allocate(m_inputs.targets, m_folding.heads * width);
        for (int head = 0; head < m_folding.heads; ++head) {
            m_kernels.calls->transform(constant(rowsOf(stacked, head)), in(weights[head]), {}, out(product));
            m_kernels.calls->moveColumns(in(product), {.to = head * width, .count = width}, out(joined));
        }
        return joined;
    }

    /// Of a projection's weights and of its bias.
    std::pair<Buffer, Buffer> weightGradients(const Buffer& stacked, const Buffer& joined)
    {
        const std::int64_t width = joined.columns() / m_folding.heads;
        const Buffer ofHead = m_kernels.calls.device.allocate(stacked.columns(), width);
        const Buffer ofAll = m_kernels.calls.device.allocate(stacked.columns(), joined.columns());
        for (int head = 0; head < m_folding.heads; ++head) {
            m_kernels.calls->weightGradient(constant(rowsOf(stacked, head)), in(columnsOf(joined, head)), out(ofHead));
            m_kernels.calls->moveColumns(in(ofHead), {.to = head * width, .count = width}, out(ofAll));
        }
        return {ofAll.slice(0, m_folding.depth), ofAll.slice(m_folding.depth, 1)};
    }

    StreamKernels& m_kernels;
    const Step& m_step;
    const Folding& m_folding;
    Buffer m_query;
    std::vector<IndexedRows> m_parts;
    const BlockRows& m_block;
    FoldedAttention m_inputs;
    Buffers m_keys;
    Buffers m_values;
    Buffer m_queries;
    Buffer m_mixed;
};

} // namespace

std::pair<Buffer, WayBack> attendFolded(StreamKernels& kernels, const Step& step, const StepInputs& inputs,
                                        std::vector<IndexedRows> parts, const EncoderBuffers& encoder,
                                        const BlockRows& block)
{
    if (!step.folding) {
        throw std::logic_error("the step has no folding");
    }
    const auto folded =
        std::make_shared<FoldedStep>(kernels, step, *step.folding, inputs, std::move(parts), encoder, block);
    return {folded->forward(), [folded](const Buffer& gradient) { return folded->backward(gradient); }};
}

} // namespace gnnscope
