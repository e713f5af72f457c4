#pragma once

#include "engine/ir/step.h"
#include "engine/operators/block.h"
#include "engine/operators/kernels.h"

namespace gnnscope {

/// How dropout and batch norm behave.
enum class Mode : std::uint8_t {
    Predict, ///< no dropout, and the running statistics
    Check,   ///< no dropout, and the batch's statistics, which are not remembered
    Learn,
};

inline constexpr double normMomentum = 0.1;
// Places among batch norm's further parameters.
inline constexpr int runningMean = 0;
inline constexpr int runningVariance = 1;

/// Those that the step lacks are not defined.
struct StepInputs {
    Buffer input;
    Buffer other;
    Buffer third;
    Buffer weight;
    Buffer bias;
    Buffer addend;
    Buffers moreParameters;
    Buffers parts;
    Buffer witness;  ///< for the check: where a transient step also writes its result
    Buffer edgeKeys; ///< on a rank: what attention's dropout knows each edge by
};

/// Of a step's inputs. One that nothing needs may be left out.
struct StepGradients {
    Buffer input;
    Buffer other;
    Buffer third;
    Buffer weight;
    Buffer bias;
    Buffer addend;
    Buffers moreParameters;
    Buffers parts;
};

/// What a step's forward pass leaves for its backward pass. It should be little, since it all stays in memory.
struct Saved {
    Buffer input;
    Buffer other;
    Buffer third;
    Buffer weight;
    Buffer extra; ///< attention's shares, a norm's factors, or the columns of kept numbers
    Buffer output;
    Buffer edgeKeys;
};

/// One step in one pass, on a static graph, a sampled batch or a stream.
struct StepCall {
    const Step& step;
    Kernels& kernels;
    Mode mode = Mode::Predict;
    std::uint32_t seed = 0; ///< of its dropout
    std::int64_t rows = 0;  ///< of its result
    std::int64_t inputRows = 0;
    Block block;
    bool inputNeedsGradient = false;

    Buffer newResult() const { return kernels.device.allocateAs(step.format, rows, step.width); }
    Buffer newInputGradient() const { return kernels.device.allocateAs(step.inputFormat, inputRows, step.inputWidth); }
    Epilogue epilogue(const StepInputs& inputs) const
    {
        return {inputs.bias.data(), inputs.addend.data(), step.relu, inputs.addend.format()};
    }
};

} // namespace gnnscope
