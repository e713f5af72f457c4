// The products on either side of the folded attention kernel, head by head, and their backward pass.
#include "engine/kernels/cpu/tasks.h"
#include "engine/runtime/streams/stream_kernels.h"

namespace gnnscope {
namespace {

ConstMatrix constant(Matrix matrix)
{
    return {matrix.data, matrix.rows, matrix.columns};
}

class FoldedStep {
public:
    FoldedStep(StreamKernels& kernels, const Folding& folding, FoldedBuffers buffers, const BlockRows& block)
        : m_kernels(kernels),
          m_folding(folding),
          m_buffers(std::move(buffers)),
          m_block(block),
          m_inputs{.offsets = kernels.placed(block.offsets),
                   .targets = std::ssize(block.offsets) - 1,
                   .depth = folding.depth,
                   .heads = folding.heads,
                   .scale = static_cast<float>(folding.scale),
                   .slope = static_cast<float>(folding.slope)},
          m_keys(byHead(m_buffers.keyWeight, m_buffers.keyBias)),
          m_values(byHead(m_buffers.valueWeight, m_buffers.valueBias)),
          m_queries(m_kernels.calls.device.allocate(folding.heads * m_inputs.targets, m_keys.front().rows())),
          m_mixed(m_kernels.calls.device.allocateLike(m_queries))
    {
        for (std::int64_t target = 0; target < m_inputs.targets; ++target) {
            m_inputs.mostEdges = std::max(m_inputs.mostEdges, block.offsets[target + 1] - block.offsets[target]);
        }
        std::int64_t column = 0;
        for (std::size_t index = 0; index < m_buffers.parts.size(); ++index) {
            const auto& [rows, rowOf] = m_buffers.parts[index];
            if (rows.defined()) {
                m_inputs.parts.at(index) = {rows.data(), rowOf != nullptr ? kernels.placed(*rowOf) : nullptr,
                                            rows.columns(), column};
            } else {
                m_inputs.ages = kernels.placed(block.ages);
                m_inputs.encoder = kernels.encoderOf(m_buffers.encoder);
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
            calls->transformBackward(in(columnsOf(m_buffers.query, head)), in(m_keys[head]), rowsOf(m_queries, head));
        }
        calls->attendFolded(m_inputs, out(m_mixed));
        return joinedProducts(m_mixed, m_values);
    }

    void backward(const Buffer& gradient)
    {
        Kernels& calls = m_kernels.calls;
        Tape& tape = m_kernels.tape;
        const Buffer ofMixed = m_kernels.calls.device.allocateLike(m_mixed);
        for (int head = 0; head < m_folding.heads; ++head) {
            calls->transformBackward(in(columnsOf(gradient, head)), in(m_values[head]), rowsOf(ofMixed, head));
        }
        giveWeightGradients(m_mixed, gradient, m_buffers.valueWeight, m_buffers.valueBias);

        const Buffer ofQueries = m_kernels.calls.device.allocateLike(m_queries);
        const Buffer terms = m_kernels.calls.device.allocate(m_inputs.targets, 2 * m_inputs.encoder.width);
        FoldedGradients result{.queries = out(ofQueries), .encoder = out(terms)};
        Buffers ofParts(m_buffers.parts.size());
        for (std::size_t index = 0; index < ofParts.size(); ++index) {
            if (const Buffer& rows = m_buffers.parts[index].rows; tape.follows(rows)) {
                ofParts[index] = m_kernels.calls.device.allocate(m_block.offsets.back(), rows.columns());
                result.parts.at(index) = ofParts[index].data();
            }
        }
        calls->attendFoldedBackward(m_inputs, in(ofMixed), result);
        for (std::size_t index = 0; index < ofParts.size(); ++index) {
            if (const auto& [rows, rowOf] = m_buffers.parts[index]; ofParts[index].defined()) {
                tape.give(rows,
                          rowOf != nullptr ? m_kernels.summedBy(ofParts[index], *rowOf, rows.rows()) : ofParts[index]);
            }
        }
        if (m_inputs.encoder.width > 0) {
            m_kernels.giveEncoderGradients(m_buffers.encoder, terms);
        }
        giveWeightGradients(ofQueries, m_buffers.query, m_buffers.keyWeight, m_buffers.keyBias);
        tape.give(m_buffers.query, joinedProducts(ofQueries, m_keys));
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
            m_kernels.calls->moveColumns(in(weight), move, {}, out(heads[head]));
            if (bias.defined()) {
                m_kernels.calls->moveColumns(in(bias), move, {}, {out(heads[head]).row(m_folding.depth), 1, width});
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
            m_kernels.calls->moveColumns(in(product), {.to = head * width, .count = width}, {}, out(joined));
        }
        return joined;
    }

    void giveWeightGradients(const Buffer& stacked, const Buffer& joined, const Buffer& weight, const Buffer& bias)
    {
        const std::int64_t width = weight.columns() / m_folding.heads;
        const Buffer ofHead = m_kernels.calls.device.allocate(stacked.columns(), width);
        const Buffer ofAll = m_kernels.calls.device.allocate(stacked.columns(), weight.columns());
        for (int head = 0; head < m_folding.heads; ++head) {
            m_kernels.calls->weightGradient(constant(rowsOf(stacked, head)), in(columnsOf(joined, head)), out(ofHead));
            m_kernels.calls->moveColumns(in(ofHead), {.to = head * width, .count = width}, {}, out(ofAll));
        }
        m_kernels.tape.give(weight, ofAll.slice(0, m_folding.depth));
        m_kernels.tape.give(bias, ofAll.slice(m_folding.depth, 1));
    }

    StreamKernels& m_kernels;
    const Folding& m_folding;
    FoldedBuffers m_buffers;
    const BlockRows& m_block;
    FoldedAttention m_inputs;
    Buffers m_keys;
    Buffers m_values;
    Buffer m_queries;
    Buffer m_mixed;
};

} // namespace

Buffer attendFolded(StreamKernels& kernels, const Folding& folding, const FoldedBuffers& inputs, const BlockRows& block)
{
    const auto step = std::make_shared<FoldedStep>(kernels, folding, inputs, block);
    Buffer result = step->forward();
    kernels.tape.record(result, {inputs.keyWeight}, [step](const Buffer& gradient) { step->backward(gradient); });
    return result;
}

} // namespace gnnscope
