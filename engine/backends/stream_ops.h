#pragma once

#include "engine/backends/step_runner.h"
#include "engine/temporal/batch.h"
#include "engine/temporal/stream_plan.h"

namespace gnnscope {

struct EncoderTensors {
    at::Tensor frequencies;
    at::Tensor phases;
    /// The time table, which the first encoding of a pass fills. Null without one.
    at::Tensor* table = nullptr;
};

/// The inputs of one Folding.
struct FoldedTensors {
    struct Part {
        at::Tensor rows;                    ///< undefined for the encoded ages
        const std::vector<NodeId>* index{}; ///< null if there is a row for each edge
    };

    at::Tensor query;
    std::vector<Part> parts;
    EncoderTensors encoder;
    at::Tensor keyWeight;
    at::Tensor keyBias;
    at::Tensor valueWeight;
    at::Tensor valueBias;
};

/// What back ends differ in on a stream: the operations on a batch's rows. While it records, each remembers the way
/// back to the parameters. Indices and blocks must live until the batch ends.
class StreamOps {
public:
    virtual ~StreamOps() = default;

    virtual void beginBatch(const PassTools& tools, Mode mode, const Tensors& parameters) = 0;
    virtual void setRecording(bool recording) = 0;
    /// `action` runs just before the backward pass of what gave `result`.
    virtual void beforeBackward(const at::Tensor& result, std::function<void()> action) = 0;

    /// A step that needs no block.
    virtual at::Tensor rowStep(const Step& step, const StepInputs& inputs) = 0;
    virtual at::Tensor column(const std::vector<double>& numbers) = 0;
    virtual at::Tensor gather(const at::Tensor& rows, std::span<const NodeId> index) = 0;
    virtual at::Tensor slice(const at::Tensor& rows, std::int64_t first, std::int64_t count) = 0;
    /// Over the rows between the block's offsets.
    virtual at::Tensor reduce(Reduction reduction, const at::Tensor& rows, const BlockRows& block) = 0;
    virtual at::Tensor softmax(const at::Tensor& scores, const BlockRows& block) = 0;
    virtual at::Tensor encode(std::vector<double> ages, const EncoderTensors& encoder) = 0;
    virtual at::Tensor attend(const Folding& folding, const FoldedTensors& inputs, const BlockRows& block) = 0;

    // These have no gradient.
    virtual at::Tensor zeros(std::int64_t rows, std::int64_t width) = 0;
    /// The rows of `upper`, and then those rows of the table.
    virtual at::Tensor followedBy(const at::Tensor& upper, const at::Tensor& table, std::span<const NodeId> index) = 0;
    virtual void write(const at::Tensor& rows, std::span<const NodeId> from, const at::Tensor& table,
                       std::span<const NodeId> to) = 0;

    /// The mean binary cross-entropy of the links whose label is not NaN. Every parameter gets a gradient.
    virtual double learn(const at::Tensor& scores, const std::vector<float>& labels, Tensors& gradients) = 0;
    virtual void update(const TrainingState& state, const Tensors& gradients) = 0;
};

std::unique_ptr<StreamOps> makeKernelStreamOps(const Problem& problem, const Variant& variant);
std::unique_ptr<StreamOps> makeTorchStreamOps(const Problem& problem);

} // namespace gnnscope
