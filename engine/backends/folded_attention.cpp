// The products on either side of the folded attention kernel, head by head, and their backward pass.
#include "engine/backends/stream_kernels.h"
#include "engine/kernels/cpu/tasks.h"

namespace gnnscope {
namespace {

ConstMatrix constant(Matrix matrix)
{
    return {matrix.data, matrix.rows, matrix.columns};
}

class FoldedStep {
public:
    FoldedStep(StreamKernels& kernels, const Folding& folding, FoldedTensors tensors, const BlockRows& block)
        : m_kernels(kernels),
          m_folding(folding),
          m_tensors(std::move(tensors)),
          m_block(block),
          m_inputs{.offsets = kernels.placed(block.offsets),
                   .targets = std::ssize(block.offsets) - 1,
                   .depth = folding.depth,
                   .heads = folding.heads,
                   .scale = static_cast<float>(folding.scale),
                   .slope = static_cast<float>(folding.slope)},
          m_keys(byHead(m_tensors.keyWeight, m_tensors.keyBias)),
          m_values(byHead(m_tensors.valueWeight, m_tensors.valueBias)),
          m_queries(newMatrix(folding.heads * m_inputs.targets, m_keys.front().size(0))),
          m_mixed(newLike(m_queries))
    {
        for (std::int64_t target = 0; target < m_inputs.targets; ++target) {
            m_inputs.mostEdges = std::max(m_inputs.mostEdges, block.offsets[target + 1] - block.offsets[target]);
        }
        std::int64_t column = 0;
        for (std::size_t index = 0; index < m_tensors.parts.size(); ++index) {
            const auto& [rows, rowOf] = m_tensors.parts[index];
            if (rows.defined()) {
                m_inputs.parts.at(index) = {numbersOf(rows), rowOf != nullptr ? kernels.placed(*rowOf) : nullptr,
                                            rows.size(1), column};
            } else {
                m_inputs.ages = kernels.placed(block.ages);
                m_inputs.encoder = kernels.encoderOf(m_tensors.encoder);
                m_inputs.timeColumn = column;
            }
            column += rows.defined() ? rows.size(1) : m_inputs.encoder.width;
        }
        m_inputs.queries = in(m_queries);
    }

    at::Tensor forward()
    {
        Kernels& calls = m_kernels.calls;
        for (int head = 0; head < m_folding.heads; ++head) {
            calls->transformBackward(in(columnsOf(m_tensors.query, head)), in(m_keys[head]), rowsOf(m_queries, head));
        }
        calls->attendFolded(m_inputs, out(m_mixed));
        return joinedProducts(m_mixed, m_values);
    }

    void backward(const at::Tensor& gradient)
    {
        Kernels& calls = m_kernels.calls;
        Tape& tape = m_kernels.tape;
        const at::Tensor ofMixed = newLike(m_mixed);
        for (int head = 0; head < m_folding.heads; ++head) {
            calls->transformBackward(in(columnsOf(gradient, head)), in(m_values[head]), rowsOf(ofMixed, head));
        }
        giveWeightGradients(m_mixed, gradient, m_tensors.valueWeight, m_tensors.valueBias);

        const at::Tensor ofQueries = newLike(m_queries);
        const at::Tensor terms = newMatrix(m_inputs.targets, 2 * m_inputs.encoder.width);
        FoldedGradients result{.queries = out(ofQueries), .encoder = out(terms)};
        Tensors ofParts(m_tensors.parts.size());
        for (std::size_t index = 0; index < ofParts.size(); ++index) {
            if (const at::Tensor& rows = m_tensors.parts[index].rows; tape.follows(rows)) {
                ofParts[index] = newMatrix(m_block.offsets.back(), rows.size(1));
                result.parts.at(index) = numbersOf(ofParts[index]);
            }
        }
        calls->attendFoldedBackward(m_inputs, in(ofMixed), result);
        for (std::size_t index = 0; index < ofParts.size(); ++index) {
            if (const auto& [rows, rowOf] = m_tensors.parts[index]; ofParts[index].defined()) {
                tape.give(rows,
                          rowOf != nullptr ? m_kernels.summedBy(ofParts[index], *rowOf, rows.size(0)) : ofParts[index]);
            }
        }
        if (m_inputs.encoder.width > 0) {
            m_kernels.giveEncoderGradients(m_tensors.encoder, terms);
        }
        giveWeightGradients(ofQueries, m_tensors.query, m_tensors.keyWeight, m_tensors.keyBias);
        tape.give(m_tensors.query, joinedProducts(ofQueries, m_keys));
    }

private:
    Matrix rowsOf(const at::Tensor& stacked, int head) const
    {
        return {out(stacked).row(head * m_inputs.targets), m_inputs.targets, stacked.size(1)};
    }

    at::Tensor columnsOf(const at::Tensor& rows, int head)
    {
        const std::int64_t width = rows.size(1) / m_folding.heads;
        at::Tensor part = newMatrix(rows.size(0), width);
        m_kernels.calls->moveColumns(in(rows), {.from = head * width, .count = width}, {}, out(part));
        return part;
    }

    /// Each head's columns of the weights, with its bias as one more row, and rows of zeros up to the queries' width.
    Tensors byHead(const at::Tensor& weight, const at::Tensor& bias)
    {
        const std::int64_t width = weight.size(1) / m_folding.heads;
        Tensors heads(m_folding.heads);
        for (int head = 0; head < m_folding.heads; ++head) {
            heads[head] = m_kernels.zeros(paddedToLine(m_folding.depth + 1), width);
            const ColumnMove move{.from = head * width, .count = width};
            m_kernels.calls->moveColumns(in(weight), move, {}, out(heads[head]));
            if (bias.defined()) {
                m_kernels.calls->moveColumns(in(bias), move, {}, {out(heads[head]).row(m_folding.depth), 1, width});
            }
        }
        return heads;
    }

    /// Each head's rows times its weights, side by side.
    at::Tensor joinedProducts(const at::Tensor& stacked, const Tensors& weights)
    {
        const std::int64_t width = weights.front().size(1);
        const at::Tensor product = newMatrix(m_inputs.targets, width);
        at::Tensor joined = newMatrix(m_inputs.targets, m_folding.heads * width);
        for (int head = 0; head < m_folding.heads; ++head) {
            m_kernels.calls->transform(constant(rowsOf(stacked, head)), in(weights[head]), {}, out(product));
            m_kernels.calls->moveColumns(in(product), {.to = head * width, .count = width}, {}, out(joined));
        }
        return joined;
    }

    void giveWeightGradients(const at::Tensor& stacked, const at::Tensor& joined, const at::Tensor& weight,
                             const at::Tensor& bias)
    {
        const std::int64_t width = weight.size(1) / m_folding.heads;
        const at::Tensor ofHead = newMatrix(stacked.size(1), width);
        const at::Tensor ofAll = newMatrix(stacked.size(1), weight.size(1));
        for (int head = 0; head < m_folding.heads; ++head) {
            m_kernels.calls->weightGradient(constant(rowsOf(stacked, head)), in(columnsOf(joined, head)), out(ofHead));
            m_kernels.calls->moveColumns(in(ofHead), {.to = head * width, .count = width}, {}, out(ofAll));
        }
        m_kernels.tape.give(weight, ofAll.narrow(0, 0, m_folding.depth));
        m_kernels.tape.give(bias, ofAll.select(0, m_folding.depth));
    }

    StreamKernels& m_kernels;
    const Folding& m_folding;
    FoldedTensors m_tensors;
    const BlockRows& m_block;
    FoldedAttention m_inputs;
    Tensors m_keys;
    Tensors m_values;
    at::Tensor m_queries;
    at::Tensor m_mixed;
};

} // namespace

at::Tensor attendFolded(StreamKernels& kernels, const Folding& folding, const FoldedTensors& inputs,
                        const BlockRows& block)
{
    const auto step = std::make_shared<FoldedStep>(kernels, folding, inputs, block);
    at::Tensor result = step->forward();
    kernels.tape.record(result, {inputs.keyWeight}, [step](const at::Tensor& gradient) { step->backward(gradient); });
    return result;
}

} // namespace gnnscope
