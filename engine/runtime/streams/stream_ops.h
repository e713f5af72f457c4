#pragma once

#include "engine/runtime/step_runner.h"
#include "engine/temporal/batch.h"
#include "engine/temporal/stream_plan.h"

namespace gnnscope {

struct EncoderBuffers {
    Buffer frequencies;
    Buffer phases;
    /// The time table, which the first encoding of a pass fills. Null without one.
    Buffer* table = nullptr;
};

/// The inputs of one Folding.
struct FoldedBuffers {
    struct Part {
        Buffer rows;                        ///< undefined for the encoded ages
        const std::vector<NodeId>* index{}; ///< null if there is a row for each edge
    };

    Buffer query;
    std::vector<Part> parts;
    EncoderBuffers encoder;
    Buffer keyWeight;
    Buffer keyBias;
    Buffer valueWeight;
    Buffer valueBias;
};

/// What back ends differ in on a stream: the operations on a batch's rows. While it records, each remembers the way
/// back to the parameters. Indices and blocks must live until the batch ends.
class StreamOps {
public:
    virtual ~StreamOps() = default;

    virtual void beginBatch(const PassTools& tools, Mode mode, const Buffers& parameters) = 0;
    virtual void setRecording(bool recording) = 0;
    /// `action` runs just before the backward pass of what gave `result`.
    virtual void beforeBackward(const Buffer& result, std::function<void()> action) = 0;

    /// A step that needs no block.
    virtual Buffer rowStep(const Step& step, const StepInputs& inputs) = 0;
    virtual Buffer column(const std::vector<double>& numbers) = 0;
    virtual Buffer gather(const Buffer& rows, std::span<const NodeId> index) = 0;
    virtual Buffer slice(const Buffer& rows, std::int64_t first, std::int64_t count) = 0;
    /// Over the rows between the block's offsets.
    virtual Buffer reduce(Reduction reduction, const Buffer& rows, const BlockRows& block) = 0;
    virtual Buffer softmax(const Buffer& scores, const BlockRows& block) = 0;
    virtual Buffer encode(std::vector<double> ages, const EncoderBuffers& encoder) = 0;
    virtual Buffer attend(const Folding& folding, const FoldedBuffers& inputs, const BlockRows& block) = 0;

    // These have no gradient.
    virtual Buffer zeros(std::int64_t rows, std::int64_t width) = 0;
    /// The rows of `upper`, and then those rows of the table.
    virtual Buffer followedBy(const Buffer& upper, const Buffer& table, std::span<const NodeId> index) = 0;
    virtual void write(const Buffer& rows, std::span<const NodeId> from, const Buffer& table,
                       std::span<const NodeId> to) = 0;

    /// The mean binary cross-entropy of the links whose label is not NaN. Every parameter gets a gradient.
    virtual double learn(const Buffer& scores, const std::vector<float>& labels, Buffers& gradients) = 0;
    virtual void update(const TrainingState& state, const Buffers& gradients) = 0;
};

std::unique_ptr<StreamOps> makeKernelStreamOps(Device& device, const Problem& problem, const Tuning& tuning);

} // namespace gnnscope
